"""A head that exists only as the motor model."""

from __future__ import annotations

from wisecam_core import Angles
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.settings import DriverSettings


class SimulatedGimbal(Gimbal):
    def __init__(self, settings: DriverSettings) -> None:
        self._head = settings.model(settings.command_delay)
        self._lens = settings.zoom_model(settings.command_delay)

    def turn_to(self, goal: Angles, now: float) -> None:
        self._head.turn_to(goal, now)

    def turn_at(self, speeds: Angles, now: float) -> None:
        self._head.turn_at(speeds, now)

    def zoom_to(self, zoom: float, now: float) -> None:
        self._lens.zoom_to(zoom, now)

    def zoom(self, now: float) -> float:
        return self._lens.zoom(now)

    def true_zoom(self, now: float) -> float:
        return self._lens.zoom(now)

    def stop(self, now: float) -> None:
        self._lens.stop(now)
        self._head.stop(now)

    def poll(self, now: float) -> Angles:
        return self._head.pose(now)

    def true_pose(self, now: float) -> Angles:
        return self._head.pose(now)
