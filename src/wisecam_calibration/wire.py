"""Calibrates a VISCA or Pelco-D head. It only moves the head; no setting on it is changed."""

import math
from collections.abc import Callable
from functools import partial
from math import degrees
from typing import Any

import numpy as np

from wisecam_calibration.capture import Capture, HeldUp
from wisecam_calibration.steering import AXES, DoesNotWork, MoveKind
from wisecam_calibration.survey import Measured, Survey, around_home
from wisecam_calibration.views import Lost
from wisecam_calibration.zoom import go_wide, measure_zoom
from wisecam_core import WiseCamError
from wisecam_ptz_driver.wire.line import HALT, START, Line
from wisecam_ptz_driver.wire.protocol import Codec, Packet
from wisecam_ptz_driver.wire.settings import WireSettings

_TABLE = 7  # speeds of each axis
_PROBED_AT = 2  # the entry at which the view and the delay are measured
_SHORTEST_DRIVE = 0.3  # s; in less, a head does not reach its speed
_PELCO_TURN = 36000  # counts


class WireCalibration:
    def __init__(
        self, codec: Codec, line: Line, capture: Capture, say: Callable[[str], None], serve: Callable[[float], None]
    ) -> None:
        """`serve` runs an emulated head."""
        self._codec, self._line, self._capture, self._say, self._serve = codec, line, capture, say, serve
        self._counts: dict[str, int] = {}
        capture.on_tick = self._tend

    def run(self, given: WireSettings, zoom_cap: float) -> tuple[Measured, dict[str, Any]]:
        capture = self._capture

        def zoom_to(position: float) -> None:
            self._send(self._codec.zoom_to(round(position * given.zoom_counts)))

        capture.next_shot()
        if zoom_cap > 1:
            go_wide(capture, zoom_to)
        self._tells = self._ask() is not None
        seam = _PELCO_TURN if given.kind == "pelco" else 2**20
        with Survey(capture, given, self._say, self._halt, self._position, seam) as survey:
            try:
                measured = survey.measure(MoveKind(self._drive, 0.1, 6.0, timed=True))
            except DoesNotWork as error:
                raise WiseCamError(f"{error}. Check driver.kind, driver.address and the link's settings.") from None
            survey.put_back()
            self._say("Measuring the speeds")
            tables = [self._speeds(survey, axis, measured) for axis in (0, 1)]
            survey.put_back()
            found = self._place(given, survey, measured) | {"speed_deg": min(top for _, top in tables)}
        for name, scale, (table, _) in zip(AXES, measured.scales, tables, strict=True):
            found |= {f"{name}_inverted": scale < 0, f"{name}_speeds_deg": table}
        found |= measure_zoom(capture, zoom_to, zoom_cap, measured.delay) if zoom_cap > 1 else {"zooms": [1.0]}
        found["acceleration_deg"] = max(degrees(measured.acceleration), 3 * found["speed_deg"], 10.0)
        return measured, found | {"command_delay": min(given.spacing, measured.delay)}

    def _tend(self) -> None:
        if self._line.heed_guard():
            raise HeldUp
        self._counts |= {reply.kind: reply.counts for reply in self._line.tend(self._capture.now())}
        self._serve(self._capture.now())

    def _send(self, packets: list[Packet], subject: str = "motion") -> None:
        for _ in range(300):
            if self._line.is_open and not self._line.is_busy_with(START):
                break
            self._capture.wait(0.02)
        else:
            raise WiseCamError("the head does not answer. Check driver.kind, driver.address and the link's settings.")
        self._line.order(subject, packets)
        self._tend()

    def _ask(self) -> tuple[int, int] | None:
        self._counts = {}
        self._send([packet._replace(optional=True) for packet in self._codec.ask_pose])
        self._capture.wait(1.0)
        return (self._counts["pan"], self._counts["tilt"]) if {"pan", "tilt"} <= self._counts.keys() else None

    def _position(self) -> tuple[int, int] | None:
        return self._ask() if self._tells else None

    def _step(self, axis: int, entry: int) -> int:
        return 1 + round((self._codec.top_steps[axis] - 1) * entry / (_TABLE - 1))

    def _drive(self, axis: int, seconds: float, entry: int = _PROBED_AT) -> None:
        step = round(math.copysign(self._step(axis, entry), seconds))
        self._send(self._codec.drive((0, step) if axis else (step, 0)))
        self._capture.wait(abs(seconds))
        self._halt()

    def _halt(self) -> None:
        self._line.cancel("motion")
        self._send(self._codec.drive((0, 0)) * 2, HALT)

    def _speeds(self, survey: Survey, axis: int, measured: Measured) -> tuple[list[float], float]:
        """The table, and the highest speed in it that was measured and not just guessed."""
        speeds = {_PROBED_AT: abs(measured.scales[axis])}
        farthest = max((survey.within_span(axis, share) for share in (0, 1)), key=abs)
        way = math.copysign(1, farthest * measured.scales[axis])
        most = min(0.8 * survey.room(axis)[farthest > 0] * math.copysign(1, farthest), 0.44 * measured.camera.view[0])
        for entry in (*reversed(range(_PROBED_AT)), *range(_PROBED_AT + 1, _TABLE)):
            expected = speeds[entry + 1] if entry < _PROBED_AT else 1.7 * speeds[entry - 1]
            if expected * _SHORTEST_DRIVE > most:
                break
            seconds = min(max(abs(farthest) / expected, _SHORTEST_DRIVE), 4.0)
            steering = survey.steer(MoveKind(partial(self._drive, entry=entry), seconds, seconds, timed=True))
            try:
                speeds[entry] = max(abs(steering.move(axis, way * seconds)) / seconds, 1e-3)
            except Lost:  # it is faster than its lower steps let one think
                steering.move(axis, -way * seconds)
                break
            steering.move(axis, -way * seconds)
        steps, known = zip(*((self._step(axis, entry), speeds[entry]) for entry in sorted(speeds)), strict=True)
        evenly = np.linspace(1, self._codec.top_steps[axis], _TABLE)
        table = np.interp(evenly, steps, np.maximum.accumulate(known)) * np.maximum(evenly / steps[-1], 1) ** 2
        return np.degrees(table).round(2).tolist(), degrees(max(known))

    def _place(self, given: WireSettings, survey: Survey, measured: Measured) -> dict[str, Any]:
        """What its positions mean, and where home is."""
        pan, tilt = given.home_pan_deg, degrees(measured.tilt)
        found = dict[str, Any](reports_position=False, absolute_moves=False)
        pan_unit, tilt_unit, home = survey.position_unit(0), survey.position_unit(1), survey.home_position
        if home and pan_unit and tilt_unit and max(abs(pan_unit), abs(tilt_unit)) < math.radians(10):
            pan, zero = degrees(home[0] * pan_unit), tilt - degrees(home[1] * tilt_unit)
            found = {"pan_counts_per_deg": 1 / degrees(pan_unit), "tilt_counts_per_deg": 1 / degrees(tilt_unit)}
            aside = max((survey.within_span(0, share) for share in (0.2, 0.8)), key=abs)
            turn = survey.steer(MoveKind(self._go_by, 1.0, math.inf)).move(0, aside / pan_unit)
            found |= {"tilt_zero_deg": zero, "reports_position": True, "absolute_moves": 0.7 < turn / aside < 1.3}
        # A Pelco head's zero is wherever it was mounted, so its travel is counted from home.
        shift = pan - given.home_pan_deg if given.kind == "pelco" else 0.0
        pans, tilts = [given.pan_min_deg + shift, given.pan_max_deg + shift], [given.tilt_min_deg, given.tilt_max_deg]
        return found | around_home((pan, tilt), pans, tilts)

    def _go_by(self, axis: int, counts: float) -> None:
        if here := self._position():
            pan, tilt = np.round(here + np.eye(2)[axis] * counts).astype(int).tolist()
            steps = self._step(0, _PROBED_AT), self._step(1, _PROBED_AT)
            self._send([one._replace(optional=True) for one in self._codec.go_to((pan, tilt), steps)])
