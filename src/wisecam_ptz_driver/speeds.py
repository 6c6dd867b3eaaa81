"""Speeds never run on by themselves: they expire, and they fade out before the travel limits."""

import math

from wisecam_core import Angles
from wisecam_ptz_driver.settings import DriverSettings

_REACTS_WITHIN = 0.25  # s for a pose to be known and a packet to be sent
_ZOOM_STEP = 0.015  # of the magnification's logarithm; smaller changes are not worth a packet


class TurnSpeeds:
    def __init__(self, settings: DriverSettings) -> None:
        self._settings, self._top = settings, math.radians(settings.speed_deg)
        self._stopping = settings.command_delay + _REACTS_WITHIN + settings.speed_deg / settings.acceleration_deg
        self.cancel()

    @property
    def in_force(self) -> bool:
        return self._sent is not None

    def cancel(self) -> None:
        self._wanted: Angles | None = None
        self._sent: Angles | None = None

    def set(self, speeds: Angles, now: float) -> None:
        self._wanted, self._expires = speeds, now + self._settings.speeds_last

    def change(self, pose: Angles, now: float) -> Angles | None:
        """The speeds to send now, if they are others than before."""
        if self._wanted is None:
            return None
        wanted = self._wanted if now <= self._expires else (0.0, 0.0)
        ranges = self._settings.pan_range, self._settings.tilt_range
        pan, tilt = (self._allowed(*axis) for axis in zip(wanted, pose, ranges, strict=True))
        before, self._sent = self._sent, (pan, tilt)
        return None if self._sent == before else self._sent

    def _allowed(self, speed: float, angle: float, limits: Angles) -> float:
        room = limits[1] - angle if speed > 0 else angle - limits[0]
        return math.copysign(min(abs(speed), self._top, room / self._stopping), speed) if room > 0.005 else 0.0


class ZoomSpeed:
    """Is carried out as a run of positions, which every lens takes, and which ends by itself."""

    def __init__(self, settings: DriverSettings) -> None:
        self._settings = settings
        self.cancel()

    def cancel(self) -> None:
        self._speed = 0.0

    def set(self, speed: float, zoom: float, now: float) -> None:
        if not self._speed or speed * self._speed < 0:
            self._goal = self._sent = math.log(zoom)
            self._time = now
        self._speed = min(max(speed, -self._settings.zoom_rate), self._settings.zoom_rate)
        self._expires = now + self._settings.speeds_last

    def change(self, now: float) -> float | None:
        """The magnification to go to now, if it is another than before."""
        self._speed = self._speed if self._speed and now <= self._expires else 0.0
        if not self._speed:
            return None
        longest = math.log(self._settings.zoom_max)
        self._goal, self._time = min(max(self._goal + self._speed * (now - self._time), 0.0), longest), now
        if self._goal == self._sent or (abs(self._goal - self._sent) < _ZOOM_STEP and 0 < self._goal < longest):
            return None
        self._sent = self._goal
        return math.exp(self._goal)
