"""The emulated camera's motors, and what ONVIF's numbers mean to them."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Collection

from wisecam_core import Angles, Rig
from wisecam_core.head import ModelledHead, ModelledZoom
from wisecam_sim.slack import Backlash

Vector = tuple[float, float]  # ONVIF's x and y: right and up, within ±1
ZOOM = 4.0

_PLAY = math.radians(0.8)


class Mechanics:
    def __init__(self, rig: Rig, quirks: Collection[str], clock: Callable[[], float], pose: Angles) -> None:
        self._rig, self._quirks, self._clock = rig, quirks, clock
        self._lock, self._backlash = threading.Lock(), Backlash(_PLAY)
        self._units = rig.pan_range[1] * (1 if "reversed_pan" in quirks else -1), rig.tilt_range[1]
        self._axes = [ModelledHead(rig.speed, rig.acceleration, rig.command_delay, (angle, 0.0)) for angle in pose]
        self._stops_at, self._lens = math.inf, ModelledZoom(rate=1.2, delay=rig.command_delay)

    def zoom(self, position: float) -> None:
        with self._lock:
            self._lens.zoom_to(ZOOM**position, self._clock())

    def true_zoom(self) -> float:
        with self._lock:
            return self._lens.zoom(self._clock())

    @property
    def moving(self) -> bool:
        with self._lock:
            self._motors()
            return not all(axis.at_rest for axis in self._axes)

    def true_pose(self) -> Angles:
        with self._lock:
            return self._backlash.follow(self._motors())

    def position(self) -> Vector:
        with self._lock:
            pan, tilt = self._motors()
        return pan / self._units[0], tilt / self._units[1]

    def absolute(self, x: float, y: float) -> None:
        self._go((x * self._units[0], y * self._units[1]))

    def relative(self, x: float, y: float) -> None:
        if "runaway_relative" in self._quirks and x:
            self.continuous(-math.copysign(1, x), 0.0, math.inf)
        else:
            here = self.position()
            self.absolute(here[0] + x, here[1] + y)

    def in_view(self, x: float, y: float) -> None:
        """Centre this point of the picture."""
        across, up = (
            math.atan(share * math.tan(view / 2) / self.true_zoom())
            for share, view in ((x, self._rig.hfov), (y, self._rig.vfov))
        )
        self.relative(across / abs(self._units[0]), up / self._units[1])

    def continuous(self, x: float, y: float, seconds: float) -> None:
        with self._lock:
            self._motors()
            now, ends = self._clock(), (self._rig.pan_range[1], self._rig.tilt_range[1])
            for axis, share, unit, end in zip(self._axes, (x, y), self._units, ends, strict=True):
                if share:
                    axis.speed = self._rig.speed * (1 if "ignores_speed" in self._quirks else abs(share))
                    axis.turn_to((math.copysign(end, share * unit), 0.0), now)
                else:
                    axis.stop(now)
            self._stops_at = now + seconds

    def _go(self, goal: Angles) -> None:
        with self._lock:
            self._motors()
            self._stops_at = math.inf
            for axis, angle in zip(self._axes, self._rig.clamp(goal), strict=True):
                axis.speed = self._rig.speed
                axis.turn_to((angle, 0.0), self._clock())

    def _motors(self) -> Angles:
        if (now := self._clock()) >= self._stops_at:
            for axis in self._axes:
                axis.stop(self._stops_at)
            self._stops_at = math.inf
        return self._axes[0].pose(now)[0], self._axes[1].pose(now)[0]
