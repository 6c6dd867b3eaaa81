"""The safety rules that stand between every command and every motor."""

import logging
import math

from wisecam_core import Angles, Command
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ptz_driver.speeds import TurnSpeeds, ZoomSpeed

_log = logging.getLogger(__name__)


class Driver:
    """Times are those of a monotonic clock, so that setting the date cannot fool the watchdog."""

    def __init__(self, gimbal: Gimbal, settings: DriverSettings, now: float) -> None:
        self.gimbal, self._settings = gimbal, settings
        self.meter = settings.model()  # the energy is modelled from the goals, for every kind of head alike
        self.goal: Angles | None = None  # the one in force
        self._halts = self._dropped = 0
        self._heard_at = math.inf
        self._refusing = False
        self._speeds, self._zoom_speed = TurnSpeeds(settings), ZoomSpeed(settings)
        gimbal.stop(now)
        self._pose = gimbal.poll(now)
        self.meter.place(self._pose)

    @property
    def halts(self) -> int:
        """How often a goal was dropped or refused, so that the policy can learn of it."""
        return self._halts + self._dropped

    def obey(self, command: Command, age: float, now: float) -> None:
        """`age` is that of the frame that the command answers."""
        numbers = *(command.angles or ()), *(command.speeds or ()), command.zoom or 0, command.zoom_speed or 0
        if command.stop:  # at any age
            self.stop(now)
        elif not abs(age) <= self._settings.stale_after:
            self._refuse(f"its frame is {age:.1f} s old (driver.stale_after)")
        elif not all(map(math.isfinite, numbers)):
            self._refuse(f"it is not finite: {command}")
        else:
            self._heard_at, self._refusing = now, False
            self._turn(command, now)
            if self._settings.zoom_max > 1:
                self._zoom(command, now)

    def poll(self, now: float) -> Angles:
        if now - self._heard_at > self._settings.watchdog:
            if not self.meter.at_rest:  # with frames skipped, any short stall of the video comes to this
                _log.warning("no command for %g s: stopping the head", self._settings.watchdog)
            self.stop(now)
        self.meter.pose(now)
        pose = self.gimbal.poll(now)
        if self.gimbal.dropped_goals != self._dropped:
            self._dropped, self.goal = self.gimbal.dropped_goals, None
            self.meter.place(pose)
            if self._speeds.in_force:
                self.gimbal.turn_at((0.0, 0.0), now)
            self._speeds.cancel()
        if speeds := self._speeds.change(pose, now):
            self.gimbal.turn_at(speeds, now)
            self.meter.turn_at(speeds, now)
        if zoom := self._zoom_speed.change(now):
            self.gimbal.zoom_to(zoom, now)
        self._pose = pose
        return pose

    def stop(self, now: float) -> None:
        self._heard_at, self.goal = math.inf, None
        self._halts += 1
        self._speeds.cancel()
        self._zoom_speed.cancel()
        self.gimbal.stop(now)
        self.meter.stop(now)

    def close(self, now: float) -> None:
        try:
            self.stop(now)
        finally:
            self.gimbal.close()

    def _turn(self, command: Command, now: float) -> None:
        if command.angles is not None:
            if self._speeds.in_force:  # the meter has only summed them, and has drifted from the head
                pan, tilt = self.meter.pose(now)
                self.meter.shift((self._pose[0] - pan, self._pose[1] - tilt))
            self._speeds.cancel()
            self.goal = self._settings.clamp(command.angles)
            self.gimbal.turn_to(self.goal, now)
            self.meter.turn_to(self.goal, now)
        elif command.speeds is not None:
            self.goal = None
            self._speeds.set(command.speeds, now)

    def _zoom(self, command: Command, now: float) -> None:
        self._zoom_speed.set(0.0 if command.zoom else command.zoom_speed or 0.0, self.gimbal.zoom(now), now)
        if command.zoom:
            self.gimbal.zoom_to(min(max(command.zoom, 1.0), self._settings.zoom_max), now)

    def _refuse(self, reason: str) -> None:
        if not self._refusing:
            _log.warning("refusing a command: %s", reason)
        self._refusing = True
        self._halts += 1
