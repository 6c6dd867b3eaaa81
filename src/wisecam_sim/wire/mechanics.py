"""The emulated head's motors and lens."""

import math

import numpy as np

from wisecam_core import Angles
from wisecam_core.head import ModelledHead, ModelledZoom

ZOOM = 18.0

_SLOWEST, _FASTEST, _ACCELERATION = math.radians(1), math.radians(120), math.radians(600)
_DELAY = 0.02  # s


def magnification(position: float) -> float:
    """Of a zoom position from 0 to 1. As in real lenses, most of it comes near the long end."""
    return float(ZOOM ** (0.55 * position + 0.45 * position**3))


def speed(share: float) -> float:
    """Of a step, as a share of the way from the slowest to the fastest."""
    return float(_SLOWEST + (_FASTEST - _SLOWEST) * share**2.2)


class Mechanics:
    """Angles are the head's own: upside down, they are the world's with the other sign."""

    def __init__(self, pose: Angles, upside_down: bool) -> None:
        self._sign = -1 if upside_down else 1
        self.axes = [ModelledHead(_FASTEST, _ACCELERATION, _DELAY, (self._sign * angle, 0.0)) for angle in pose]
        self.lens = ModelledZoom(rate=1.2, delay=_DELAY)
        self._positions = np.linspace(0, 1, 400)
        self._magnifications = [magnification(position) for position in self._positions]

    def pose(self, now: float) -> Angles:
        return self._sign * self.angle(0, now), self._sign * self.angle(1, now)

    def angle(self, axis: int, now: float) -> float:
        return self.axes[axis].pose(now)[0]

    def zoom(self, now: float) -> float:
        return self.lens.zoom(now)

    def zoom_position(self, now: float) -> float:
        return float(np.interp(self.zoom(now), self._magnifications, self._positions))

    def drive(self, axis: int, speed: float, now: float) -> None:
        self.axes[axis].turn_at((speed, 0.0), now)

    def go(self, axis: int, angle: float, speed: float, now: float) -> None:
        self.axes[axis].speed = speed
        self.axes[axis].turn_to((angle, 0.0), now)
