"""Calibrates a VISCA or Pelco-D head. It only moves the head; no setting on it is changed."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from math import degrees
from typing import Any

import numpy as np

from wisecam_calibration.film import Film
from wisecam_calibration.probe import AXES, DoesNotWork, Measured, first_view, probe, return_to
from wisecam_calibration.trial import latest_frame, try_move
from wisecam_calibration.zoom import go_wide, measure_zoom
from wisecam_core import WiseCamError
from wisecam_ptz_driver.wire.line import HALT, START, Line
from wisecam_ptz_driver.wire.protocol import Codec, Packet
from wisecam_ptz_driver.wire.settings import WireSettings

_TABLE = 7  # speeds of each axis
_PROBED_AT = 2  # the entry at which the view and the delay are measured
_SHORTEST_DRIVE = 0.3  # s; in less, a head does not reach its speed


class WireCalibration:
    def __init__(
        self, codec: Codec, line: Line, film: Film, say: Callable[[str], None], serve: Callable[[float], None]
    ) -> None:
        """`serve` runs an emulated head."""
        self._codec, self._line, self._film, self._say, self._serve = codec, line, film, say, serve
        self._counts: dict[str, int] = {}
        self._positions: list[tuple[int, int] | None] = []
        film.on_tick = self._tend

    def run(self, given: WireSettings, zoom_cap: float) -> tuple[Measured, dict[str, Any]]:
        film = self._film

        def zoom_to(position: float) -> None:
            self._send(self._codec.zoom_to(round(position * given.zoom_counts)))

        latest_frame(film)
        if zoom_cap > 1:
            go_wide(film, zoom_to)
        self._tells = self._ask() is not None
        start = first_view(film)
        self._say("Measuring the view and the delay")
        try:
            measured = probe(film, self._drive, 0.1, 6.0, lambda: self._positions.append(self._position()))
        except DoesNotWork as error:
            raise WiseCamError(f"{error}. Check driver.kind, driver.address and the link's settings.") from None
        self._say("Measuring the speeds")
        tables = [self._speeds(axis, measured) for axis in (0, 1)]
        return_to(film, start, self._drive, measured)
        found = self._place(given, measured) | {"speed_deg": min(top for _, top in tables)}
        for name, scale, (table, _) in zip(AXES, measured.scales, tables, strict=True):
            found |= {f"{name}_inverted": scale < 0, f"{name}_speeds_deg": table}
        return_to(film, start, self._drive, measured)
        found |= measure_zoom(film, zoom_to, zoom_cap, measured.delay) if zoom_cap > 1 else {"zooms": [1.0]}
        found["acceleration_deg"] = max(degrees(measured.acceleration), 3 * found["speed_deg"], 10.0)
        return measured, found | {"command_delay": min(given.spacing, measured.delay)}

    def _tend(self) -> None:
        self._counts |= {reply.kind: reply.counts for reply in self._line.tend(self._film.now())}
        self._serve(self._film.now())

    def _send(self, packets: list[Packet], subject: str = "motion") -> None:
        for _ in range(300):
            if self._line.is_open and not self._line.is_busy_with(START):
                break
            self._film.wait(0.02)
        else:
            raise WiseCamError("the head does not answer. Check driver.kind, driver.address and the link's settings.")
        self._line.order(subject, packets)
        self._tend()

    def _ask(self) -> tuple[int, int] | None:
        self._counts = {}
        self._send([packet._replace(optional=True) for packet in self._codec.ask_pose])
        self._film.wait(1.0)
        return (self._counts["pan"], self._counts["tilt"]) if {"pan", "tilt"} <= self._counts.keys() else None

    def _position(self) -> tuple[int, int] | None:
        return self._ask() if self._tells else None

    def _step(self, axis: int, entry: int) -> int:
        return 1 + round((self._codec.top_steps[axis] - 1) * entry / (_TABLE - 1))

    def _drive(self, axis: int, seconds: float, entry: int = _PROBED_AT) -> None:
        step = round(math.copysign(self._step(axis, entry), seconds))
        self._send(self._codec.drive((0, step) if axis else (step, 0)))
        self._film.wait(abs(seconds))
        self._line.cancel("motion")
        self._send(self._codec.drive((0, 0)) * 2, HALT)

    def _speeds(self, axis: int, measured: Measured) -> tuple[list[float], float]:
        """The table, and the highest speed in it that was measured and not just guessed."""
        speeds, room = {_PROBED_AT: abs(measured.scales[axis])}, 0.2 * measured.hfov
        for entry in (*reversed(range(_PROBED_AT)), *range(_PROBED_AT + 1, _TABLE)):
            expected = speeds[entry + 1] if entry < _PROBED_AT else 1.7 * speeds[entry - 1]
            if expected * _SHORTEST_DRIVE > 2.2 * room:
                break
            seconds = min(max(room / expected, _SHORTEST_DRIVE), 4.0)
            there, _ = (
                try_move(self._film, partial(self._drive, axis, way * seconds, entry), seconds + measured.delay)
                for way in (1, -1)
            )
            if there.pair is None and entry > _PROBED_AT:
                break
            speeds[entry] = max(abs(there.angle(axis, measured.hfov)) / seconds, 1e-3) if there.pair else expected / 3
        steps, known = zip(*((self._step(axis, entry), speeds[entry]) for entry in sorted(speeds)), strict=True)
        evenly = np.linspace(1, self._codec.top_steps[axis], _TABLE)
        table = np.interp(evenly, steps, np.maximum.accumulate(known)) * np.maximum(evenly / steps[-1], 1) ** 2
        return np.degrees(table).round(2).tolist(), degrees(max(known))

    def _place(self, given: WireSettings, measured: Measured) -> dict[str, Any]:
        """What its positions mean, and where home is."""
        home, found = [0.0, degrees(measured.tilt)], dict[str, Any](reports_position=False, absolute_moves=False)
        if None not in self._positions and (here := self._position()):
            before_pan, after_pan, before_tilt, after_tilt = np.array(self._positions)
            changes = (np.array([after_pan[0] - before_pan[0], after_tilt[1] - before_tilt[1]]) + 18000) % 36000 - 18000
            pan_unit, tilt_unit = (changes / np.degrees(measured.angles)).tolist()
            if min(abs(pan_unit), abs(tilt_unit)) > 0.1:
                home[0], zero = here[0] / pan_unit, home[1] - here[1] / tilt_unit
                found |= {"pan_counts_per_deg": pan_unit, "tilt_counts_per_deg": tilt_unit, "tilt_zero_deg": zero}
                aside = here[0] + round(pan_unit * degrees(0.1 * measured.hfov)), here[1]
                steps = self._step(0, _PROBED_AT), self._step(1, _PROBED_AT)
                trial = try_move(
                    self._film,
                    lambda: self._send([one._replace(optional=True) for one in self._codec.go_to(aside, steps)]),
                )
                found |= {"reports_position": True, "absolute_moves": 0.05 < trial.shift(0) < 0.15}
        for axis, angle in zip(AXES, home, strict=True):
            # A Pelco head's zero is wherever it was mounted, so its travel is counted from home.
            shift = (angle - given.home_pan_deg) * (axis == "pan" and given.kind == "pelco")
            low, high = (getattr(given, f"{axis}_{end}_deg") + shift for end in ("min", "max"))
            found |= {
                f"home_{axis}_deg": angle,
                f"{axis}_min_deg": min(low, angle),
                f"{axis}_max_deg": max(high, angle),
            }
        return found
