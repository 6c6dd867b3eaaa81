"""The interface of all controllers, and the bookkeeping of goals and travel that they share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sized
from dataclasses import replace

from wisecam_core import HOLD, Angles, Command, Observation, Rig, WiseCamError
from wisecam_core.geometry import nearest_turn
from wisecam_policy.auto_zoom import AutoZoom
from wisecam_policy.glimpse import USUAL_PERIOD, Glimpse
from wisecam_policy.model_file import LearnedActor
from wisecam_policy.path_memory import PathMemory
from wisecam_policy.travel import other_way_round

MEMORY = 2.5  # s without a sighting after which a person's past says nothing of their future
_PERIOD_RATE = 0.2  # of the usual time between frames, with each frame


class Controller(ABC):
    """Decides once a frame. A subclass gives `_steer`, and `_forget` if it keeps anything."""

    economy = 0.5  # from 0 to 1, for those controllers that can trade framing for moves
    moves_at_the_edge = False  # and only there, so that it needs few frames of someone who is far from it
    narrowest_view = 0.0  # that it can steer in, and so may zoom to

    def __init__(self, rig: Rig) -> None:
        self.rig, self.zoom = rig, AutoZoom(cap=1.0, size=0.5)
        self.memory: PathMemory | None = None
        self._goal: Angles | None = None
        self._pan: float | None = None
        self._period = USUAL_PERIOD
        self._time = self._seen_at = self._swing_ends = -math.inf
        self._forget()

    def step(self, observation: Observation) -> Angles | None:
        """None to hold, or the absolute pan and tilt to turn to."""
        return self._turn(self._take(observation), observation, may_use_speeds=False).angles

    def command(self, observation: Observation) -> Command:
        """In place of `step`, for a head that also takes speeds and has a zoom."""
        command = self._turn(glimpse := self._take(observation), observation, may_use_speeds=True)
        zoom_speed = self.zoom.speed(glimpse, observation, self.narrowest_view)
        return replace(command, zoom_speed=zoom_speed) if zoom_speed else command

    def _take(self, observation: Observation) -> Glimpse:
        if observation.time < self._time:
            self.reset()
        glimpse = self._complete(observation)
        self._time, self._goal, self._period = glimpse.time, glimpse.goal, glimpse.period
        if self.memory is not None and glimpse.centroid is not None:
            self.memory.see(glimpse.sighting)
        return glimpse

    def _turn(self, glimpse: Glimpse, observation: Observation, may_use_speeds: bool) -> Command:
        if glimpse.time < self._swing_ends:
            return HOLD
        if glimpse.time - self._seen_at > MEMORY:
            if glimpse.centroid is None:
                return HOLD
            self._forget()
            self.zoom.forget()
        if glimpse.centroid is not None:
            self._seen_at = glimpse.time
        wanted = self._swing(glimpse)
        if not wanted and may_use_speeds and (speeds := self._speeds(glimpse)):
            self._goal = None
            return Command(speeds=speeds)
        wanted = wanted or self._steer(glimpse)
        if wanted is None or (goal := self.rig.clamp(wanted)) == glimpse.goal:
            return HOLD
        self._goal = goal
        if self.rig.endless:  # its turns are counted here, but it is answered in the turn that it reports
            goal = goal[0] + observation.gaze[0] - glimpse.gaze[0], goal[1]
        return Command(goal)

    def reset(self, goal: Angles | None = None) -> None:
        """Forget the person. `goal` is the one in force; without it, the head is taken to be at rest."""
        self._goal = goal
        self._time = self._seen_at = self._swing_ends = -math.inf

    def use(self, learned: LearnedActor | None) -> None:  # noqa: B027
        """Decide with the learner's actor from now on, or with None the configured one. Others ignore it."""

    @abstractmethod
    def _steer(self, glimpse: Glimpse) -> Angles | None:
        """The new goal, if any. The first glimpse after `_forget` always shows the person."""

    def _speeds(self, glimpse: Glimpse) -> Angles | None:
        """In place of `_steer`, for a controller that would rather give speeds."""
        return None

    def _forget(self) -> None:  # noqa: B027
        pass

    def _complete(self, observation: Observation) -> Glimpse:
        rig, (pan, tilt), target = self.rig, observation.gaze, observation.target
        if not math.isfinite(observation.time + pan + tilt):
            raise WiseCamError(f"an observation's time and gaze must be finite: {observation}")
        goal = observation.goal or self._goal or observation.gaze
        if rig.endless:
            self._pan = pan = pan if self._pan is None else nearest_turn(pan, self._pan)
            goal = nearest_turn(goal[0], pan), goal[1]
        else:  # a head that travels from 0° to 350° may report 200° as -160°
            right, left = rig.pan_range
            slack = min(max(math.pi - (left - right) / 2, 0.02), 0.2)
            if not right - slack <= pan <= left + slack:
                pan = nearest_turn(pan, (right + left) / 2)
            if not right - slack <= goal[0] <= left + slack:
                goal = nearest_turn(goal[0], (right + left) / 2), goal[1]
        view = observation.view or (rig.hfov, rig.vfov)
        if not (isinstance(view, Sized) and len(view) == 2 and 0 < min(view) <= max(view) < math.pi):
            raise WiseCamError(f"an observation's view must be (hfov, vfov), in radians, not {view}")
        if not 0 < observation.zoom < math.inf:
            raise WiseCamError(f"an observation's zoom must be a magnification, not {observation.zoom}")
        centroid, boundary, period = None, (pan, tilt), USUAL_PERIOD
        if target is not None and math.isfinite(sum(target)):
            centroid, boundary = (nearest_turn(target[0], pan), target[1]), (nearest_turn(target[2], pan), target[3])
        if observation.time - self._seen_at <= MEMORY:
            period = self._period + _PERIOD_RATE * (observation.time - self._time - self._period)
        delay = rig.delay_at(observation.age)
        return Glimpse(observation.time, (pan, tilt), centroid, boundary, view, goal, delay, period)

    def _swings_after(self, glimpse: Glimpse) -> Angles | None:
        """The centroid by which it may go the long way round now."""
        return glimpse.centroid

    def _swing(self, glimpse: Glimpse) -> Angles | None:
        (right, left), centroid = self.rig.pan_range, self._swings_after(glimpse)
        if centroid is None or right <= centroid[0] <= left:
            return None
        swings, pan = other_way_round(centroid, glimpse.goal[1], (right, left), glimpse.view)
        if not swings:
            return None
        goal = float(pan), glimpse.goal[1]
        self._swing_ends = glimpse.time + glimpse.delay + self.rig.move_time(glimpse.goal, goal)
        self._seen_at = -math.inf
        return goal
