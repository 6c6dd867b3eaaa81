"""The policy stage: people's controls, and one decision for each of the tracker's reports."""

import math
from dataclasses import replace
from typing import Any

from wisecam_core import EVERY_FRAME, Angles, Command, ControlState, Observation, Pace
from wisecam_core.clock import SteadyClock
from wisecam_core.controls import NO_VIDEO_AFTER, Arm, GoHome, LookAt, Nudge, Pause, Result, SetEconomy
from wisecam_core.messages import pair, to_rig
from wisecam_policy.controller import Controller
from wisecam_policy.model_file import LearnedActor
from wisecam_policy.path_memory import PathMemory
from wisecam_policy.settings import PolicySettings
from wisecam_policy.supervisor import Supervisor

_OLDEST = 10.0  # s; no driver takes a command for an older frame


class Policy:
    """It alone holds armed, pause and economy. `now` is always on a monotonic clock."""

    def __init__(self, settings: PolicySettings, controller: Controller | None = None) -> None:
        """A `controller` takes the place of the one that the settings name."""
        self._settings, self._controller = settings, controller
        self.controls = ControlState(settings.economy, settings.paused)  # for the next decision
        self.armed = settings.armed
        self.actor: LearnedActor | None = None
        self.memory = PathMemory() if settings.path_memory else None
        self.supervisor: Supervisor | None = None
        self._clock, self._decided_at = SteadyClock(), -math.inf
        self._age: float | None = None
        self._patience, self.paced = 0.0, EVERY_FRAME

    def has_video(self, now: float) -> bool:
        return now - self._decided_at < NO_VIDEO_AFTER + self.paced.silence

    def control(self, control: Arm | Pause | SetEconomy | GoHome | Nudge | LookAt, now: float) -> Result:
        match control:
            case Arm(armed):
                self.armed, self.controls = armed, self._standing()
            case Pause(paused):
                self.controls = replace(self._standing(), paused=paused)
            case SetEconomy(economy) if not 0 <= economy <= 1:
                return Result(False, "the economy is from 0 to 1")
            case SetEconomy(economy):
                self.controls = replace(self.controls, economy=economy)
            case Nudge(pan, tilt) | LookAt(pan, tilt) if not (abs(pan) <= math.tau and abs(tilt) <= math.pi):
                return Result(False, "the angles are more than one turn")
            case _ if not self.armed:
                return Result(False, "the camera is disarmed")
            case _ if not self.has_video(now):
                return Result(False, "there is no video, so the head is not being steered")
            case Nudge(pan, tilt):
                self.controls = replace(
                    self.controls, nudge=(self.controls.nudge[0] + pan, self.controls.nudge[1] + tilt)
                )
            case GoHome():
                self.controls = replace(self._standing(), go_home=True)
            case LookAt(pan, tilt):
                return self._look_at((pan, tilt))
        return Result()

    def _look_at(self, direction: Angles) -> Result:
        """A sensor asks for this, not a hand: so a pause holds, and whoever set the sensor off is kept."""
        if self.controls.paused or self.supervisor is None:
            return Result(False, "the camera is paused" if self.supervisor else "the camera is still starting")
        if self.supervisor.follows_someone_near(direction):
            return Result(True, "it follows someone there already")
        home = self.supervisor.home
        self.controls = replace(self.controls, go_home=True, nudge=(direction[0] - home[0], direction[1] - home[1]))
        return Result()

    def goal_dropped(self) -> None:
        self.controls = replace(self.controls, goal_dropped=True)

    def take_controls(self, now: float) -> ControlState:
        given_up = now - self._decided_at > 2 * NO_VIDEO_AFTER  # whoever asked for a move has long since
        taken, self._decided_at = self._standing() if given_up else self.controls, now
        self.controls = ControlState(taken.economy, taken.paused)
        return taken

    def decide(self, seen: Observation, target: int, home_misses: int, controls: ControlState, head: Any) -> Command:
        """`head` is head_state, or the driver's settings."""
        if seen.age is None or abs(seen.age) <= _OLDEST:  # or else it spans a jump of the clock
            self._age = seen.age
        seen = replace(seen, time=self._clock.steady(seen.time), age=self._age)
        if self._controller:
            self.supervisor = self.supervisor or Supervisor(
                self._controller, pair(head.home), self._settings.home_after
            )
        else:
            assert seen.view is not None
            rig = to_rig(head, seen.view)
            self.supervisor = self._settings.supervisor(rig, pair(head.home), head.zoom_max, self.supervisor)
        self.supervisor.controller.use(self.actor)
        self.supervisor.controller.memory = self.memory
        command = self.supervisor.obey(seen, target, home_misses, controls)
        self._patience = self.supervisor.patience(seen)
        return command

    def pace(self, trackers: Pace) -> Pace:
        """After a decision: what both it and the tracker can bear."""
        self.paced = trackers if trackers.seconds <= self._patience else Pace(self._patience)
        return self.paced

    @property
    def state(self) -> str:
        return self.supervisor.state if self.supervisor else ""

    def _standing(self) -> ControlState:
        return replace(self.controls, go_home=False, nudge=(0.0, 0.0))
