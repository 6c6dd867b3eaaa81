"""The safety rules that stand between every command and every motor."""

from __future__ import annotations

import logging
import math

from wisecam_core import Angles, Command
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.settings import DriverSettings

_log = logging.getLogger(__name__)


class Driver:
    """Times are those of a monotonic clock, so that setting the date cannot fool the watchdog."""

    def __init__(self, gimbal: Gimbal, settings: DriverSettings, now: float) -> None:
        self.gimbal, self._settings = gimbal, settings
        self.meter = settings.model()  # the energy is modelled from the goals, for every kind of head alike
        self._halts = self._dropped = 0
        self._heard_at = math.inf
        self._refusing = False
        gimbal.stop(now)
        self.meter.place(gimbal.poll(now))

    @property
    def halts(self) -> int:
        """How often a goal was dropped or refused, so that the policy can learn of it."""
        return self._halts + self._dropped

    def obey(self, command: Command, age: float, now: float) -> None:
        """`age` is that of the frame that the command answers."""
        if command.stop:  # at any age
            self.stop(now)
        elif not abs(age) <= self._settings.stale_after:
            self._refuse(f"its frame is {age:.1f} s old (driver.stale_after)")
        elif command.angles is not None and not all(map(math.isfinite, command.angles)):
            self._refuse(f"its angles are {command.angles}")
        else:
            self._heard_at, self._refusing = now, False
            if command.angles is not None:
                goal = self._settings.clamp(command.angles)
                self.gimbal.turn_to(goal, now)
                self.meter.turn_to(goal, now)

    def poll(self, now: float) -> Angles:
        if now - self._heard_at > self._settings.watchdog:
            _log.warning("no command for %g s: stopping the head", self._settings.watchdog)
            self.stop(now)
        self.meter.pose(now)
        pose = self.gimbal.poll(now)
        if self.gimbal.dropped_goals != self._dropped:
            self._dropped = self.gimbal.dropped_goals
            self.meter.place(pose)
        return pose

    def stop(self, now: float) -> None:
        self._heard_at = math.inf
        self._halts += 1
        self.gimbal.stop(now)
        self.meter.stop(now)

    def close(self, now: float) -> None:
        try:
            self.stop(now)
        finally:
            self.gimbal.close()

    def _refuse(self, reason: str) -> None:
        if not self._refusing:
            _log.warning("refusing a command: %s", reason)
        self._refusing = True
        self._halts += 1
