"""Calibrates an ONVIF camera. It only moves the camera; no setting on it is changed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from math import degrees
from typing import Any

import numpy as np

from wisecam_calibration.film import Film
from wisecam_calibration.probe import DoesNotWork, Measured, Nudge, first_view, probe, return_to
from wisecam_calibration.zoom import go_wide, measure_zoom
from wisecam_core import WiseCamError
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.soap import Rejected, Unreachable
from wisecam_ptz_driver.stepper.settings import StepperSettings

# For each kind: an amount that turns any camera only a little, and the largest to try. Continuous ones are seconds.
_AMOUNTS = {"relative": (0.012, 0.55), "fov": (0.05, 0.55), "continuous": (0.05, 5.0), "absolute": (0.012, 0.5)}
_TRIES = 3
_PATIENCE = 50.0  # s for a camera that freezes to come back


class StepperCalibration:
    def __init__(self, camera: OnvifCamera, film: Film, say: Callable[[str], None]) -> None:
        self._camera, self._film, self._say = camera, film, say
        self._tells_position = True
        self._positions: list[tuple[float, float] | None] = []
        self._round_trip = 0.0
        film.before_move = self._await_camera

    def run(self, given: StepperSettings, zoom_cap: float = 1.0) -> tuple[Measured, dict[str, Any]]:
        """What was measured, and the driver's parameters. The zoom is left alone unless it is to be used."""
        try:
            zooms = zoom_cap > 1 and self._goes_wide()
            start, tried = first_view(self._film), []
            kinds = [kind for kind in _AMOUNTS if kind in self._camera.offered_moves()]
            # An absolute move from a false position could go anywhere, so it comes after one that tests the position.
            for kind in kinds:
                if isinstance(measured := self._probe(kind), Measured):
                    break
                tried.append(f"{kind}: {measured}")
            else:
                raise WiseCamError(f"no kind of move works on this camera ({'; '.join(tried)})")
            units = self._position_units(measured)
            if units and kind != "absolute" and "absolute" in kinds:
                return_to(self._film, start, self._nudge(kind), measured)
                if isinstance(better := self._probe("absolute"), Measured) and (exact := self._position_units(better)):
                    kind, measured, units = "absolute", better, exact
            return_to(self._film, start, self._nudge(kind), measured)
            zoom = (
                measure_zoom(self._film, self._camera.zoom_to, zoom_cap, measured.delay) if zooms else {"zooms": [1.0]}
            )
            return measured, self._parameters(given, kind, measured, units) | zoom
        except (Unreachable, Rejected) as error:
            raise WiseCamError(f"the camera at {self._camera.host} stopped answering ({error})") from None

    def _goes_wide(self) -> bool:
        try:
            go_wide(self._film, self._camera.zoom_to)
        except Rejected:
            self._say("The camera has no zoom that goes to a position, so none is used")
            return False
        return True

    def _probe(self, kind: str) -> Measured | str:
        """Or else why it does not work."""
        self._say(f"Trying {kind} moves")
        for _ in range(_TRIES):
            self._positions = []
            try:
                return probe(self._film, self._nudge(kind), *_AMOUNTS[kind], self._note_position)
            except (DoesNotWork, Rejected) as error:
                self._say(f"  They do not work: {error}")
                return str(error)
            except Unreachable:
                self._await_camera()
        return "the camera keeps falling silent in mid-move"

    def _note_position(self) -> None:
        self._positions.append(self._position())

    def _await_camera(self) -> None:
        """Some freeze every few minutes. A stop is a harmless way to ask whether it is there."""
        deadline = self._film.now() + _PATIENCE
        for attempt in itertools.count():
            try:
                return self._camera.stop()
            except Unreachable:
                if self._film.now() > deadline:
                    raise
                if not attempt:
                    self._say("  The camera has stopped answering; waiting for it")
                self._film.wait(5.0)
        return None

    def _nudge(self, kind: str) -> Nudge:
        camera, film = self._camera, self._film

        def nudge(axis: int, amount: float) -> None:
            vector = np.eye(2)[axis] * (math.copysign(1, amount) if kind == "continuous" else amount)
            if kind == "absolute":
                if (here := self._position()) is None:
                    raise DoesNotWork("the camera tells no position to start from")
                vector += here
            sent_at = film.now()
            camera.move(kind, *(np.clip(vector, -1, 1) + 0.0).tolist())
            self._round_trip = film.now() - sent_at
            if kind == "continuous":
                while (left := sent_at + abs(amount) - film.now()) > 1.0:  # before the move times out
                    film.wait(0.8)
                    camera.move(kind, *(vector + 0.0).tolist())
                film.wait(left)
                camera.stop()
            elif abs(amount) <= _AMOUNTS[kind][0]:  # on some cameras even a tiny move runs until it is stopped
                film.wait(0.35)
                camera.stop()

        return nudge

    def _position(self) -> tuple[float, float] | None:
        for _ in range(2 * self._tells_position):
            try:
                return self._camera.position()
            except (Unreachable, Rejected):
                self._await_camera()  # in case the whole camera is gone, and not just its status
        self._tells_position = False
        return None

    def _position_units(self, measured: Measured) -> tuple[float, float] | None:
        """The turn for a position of 1, if the positions followed the measured moves."""
        if None in self._positions:
            return None
        before_pan, after_pan, before_tilt, after_tilt = np.array(self._positions)
        changes = after_pan[0] - before_pan[0], after_tilt[1] - before_tilt[1]
        pan, tilt = (angle / (change or 1e-9) for angle, change in zip(measured.angles, changes, strict=True))
        return (float(pan), float(tilt)) if all(0.1 < abs(unit) < 7 for unit in (pan, tilt)) else None

    def _parameters(
        self, given: StepperSettings, kind: str, measured: Measured, units: tuple[float, float] | None
    ) -> dict[str, Any]:
        home, tilt = [0.0, degrees(measured.tilt)], degrees(measured.tilt)
        pans, tilts = [given.pan_min_deg, given.pan_max_deg], [given.tilt_min_deg, given.tilt_max_deg]
        found: dict[str, Any] = {"moves": kind, "reports_position": False}
        if units and (position := self._position()):
            pan_unit, tilt_unit = map(degrees, units)
            zero, home[0] = tilt - position[1] * tilt_unit, position[0] * pan_unit
            found |= {"reports_position": True, "tilt_zero_deg": zero}
            found |= {"pan_position_deg": pan_unit, "tilt_position_deg": tilt_unit}
            pans = [max(pans[0], -abs(pan_unit)), min(pans[1], abs(pan_unit))]
            tilts = [max(tilts[0], zero - abs(tilt_unit)), min(tilts[1], zero + abs(tilt_unit))]
        if kind != "absolute":
            found |= {"pan_step_deg": degrees(measured.scales[0]), "tilt_step_deg": degrees(measured.scales[1])}
        for axis, (low, high), angle in zip(("pan", "tilt"), (pans, tilts), home, strict=True):
            found |= {
                f"home_{axis}_deg": angle,
                f"{axis}_min_deg": min(low, angle),
                f"{axis}_max_deg": max(high, angle),
            }
        speed = abs(measured.scales[0]) if kind == "continuous" else measured.speed
        found |= {"speed_deg": degrees(speed), "acceleration_deg": max(degrees(measured.acceleration), 10.0)}
        # The picture shows only the sum of the two delays, and only that sum matters.
        return found | {"command_delay": min(self._round_trip, measured.delay)}
