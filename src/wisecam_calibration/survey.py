"""What every calibration does: measure the lens and both axes, check the result on new moves, and put the aim back."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import degrees
from types import TracebackType
from typing import Self

import numpy as np

from wisecam_calibration.capture import Capture
from wisecam_calibration.probe import Probe, timing
from wisecam_calibration.steering import AXES, DoesNotWork, MoveKind, Position, Steering, fit_gearing
from wisecam_calibration.views import View, Views
from wisecam_camera.settings import WIDEST_DEG
from wisecam_core import Angles, WiseCamError
from wisecam_core.arrays import Picture
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_vision.camera_model import CameraModel

# Shares of the view.
_EXCURSION, _FARTHEST, _LEAST_SPAN = 0.23, 0.38, 0.08
_LENS_ERROR, _AIM_ERROR, _TIMED_AIM_ERROR, _VIEW_ERROR = 0.003, 0.06, 0.2, 0.03  # the most that is passed

_ROOM_USED = 0.8  # of the way to a travel limit; angles are rough at first
_TIMED_SCATTER = 0.15  # s by which an uneven delay may lengthen a timed move
_ROUTE = 1.0, 0.5, 0.0, 1.0, 0.0  # across the span; two moves one way, beside the reversals, show the gear's play
_CHECKED_ROUTE = (0, 0.85), (1, 0.15), (0, 0.2), (1, 0.8)
_NO_LENS = (
    "no lens explains",
    " Aim at a still scene with detail, some metres away, and switch any image stabiliser off. A very narrow or very "
    "wide lens may need a chessboard calibration, given as camera.camera_info.",
)
_NOTICEABLE = math.radians(3)
_NEAR_ENOUGH, _TIMED_NEAR_ENOUGH, _TRIES_FOR_HOME = math.radians(0.6), math.radians(1.2), 8


@dataclass
class Measured:
    camera: CameraModel
    picture: Picture  # from home
    tilt: float  # there
    scales: Angles  # leftward and upward turn for an amount of 1
    delay: float  # from a command until it shows in a frame, on average
    speeds: Angles
    acceleration: float
    lens_error: float  # this and the next on moves that were not fitted
    aim_error: float


class Survey:
    """In a `with`, which puts the aim back however it ends."""

    steering: Steering  # of the latest measuring

    def __init__(
        self,
        capture: Capture,
        given: DriverSettings,
        say: Callable[[str], None],
        halt: Callable[[], None] = lambda: None,
        position: Callable[[], Position | None] = lambda: None,
        seam: float = 2.0,
    ) -> None:
        """`position` asks the head where it points; the pan's leaps by `seam` after a whole turn."""
        self._capture, self._given, self._say, self.halt = capture, given, say, halt
        self._position, self._seam = position, seam
        pictures = [capture.next_shot().picture for _ in range(4)]
        self.views = Views(pictures[0], pictures[-1], capture.guessed_hfov, given.home[1], capture.known_lens)
        self.home_position = position()
        self._positions: dict[View, Position | None] = {self.views.latest: self.home_position}
        self._tried: list[Steering] = []
        self.room: Callable[[int], Angles] = self.room_within_limits

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._say("Putting the aim back")
        try:
            self.put_back()
        except Exception as fault:  # what ended the calibration matters more
            self._say(f"The aim may not be quite as it was: {fault}")

    def steer(self, kind: MoveKind) -> Steering:
        """Whatever is moved with it is put back too."""
        self._tried.append(Steering(kind, self._capture, self.views, self._say, self._note_position))
        return self._tried[-1]

    def measure(self, kind: MoveKind) -> Measured:
        """Raises DoesNotWork, also if the check fails."""
        self.steering = steering = self.steer(kind)
        self._say("Step 1 of 4: which way each axis turns")
        for axis in (0, 1):
            steering.find(axis, partial(self.room, axis))
            self._level()
            steering.go(axis, self._near_home(steering, axis))
        for axis in (0, 1):
            self._fit()
            self._say(f"Step {2 + axis} of 4: the lens and the {AXES[axis]}")
            for share in _ROUTE:
                steering.go(axis, self.within_span(axis, share))
            steering.go(axis, self._near_home(steering, axis))
        self._fit()
        timings = [timing(self._long_moves(axis), self.views.camera) for axis in (0, 1)]
        pan, tilt = (
            math.copysign(timings[axis].speed, scale) if kind.timed else scale
            for axis, scale in enumerate(steering.gearing(axis).scale for axis in (0, 1))
        )
        self._say("Step 4 of 4: checking the result on new moves")
        errors = self.check(kind, (pan, tilt))
        delay = float(np.mean(timings[0].delays + timings[1].delays))
        motors = delay, (timings[0].speed, timings[1].speed), timings[0].acceleration
        return Measured(self.views.camera, self.views.picture, self.views.tilt, (pan, tilt), *motors, *errors)

    def check(self, kind: MoveKind, scales: Angles) -> tuple[float, float]:
        """The lens's error and the aim's, on moves that nothing was fitted to. Raises DoesNotWork if one is large."""
        trying, misses = self.steer(kind), []
        for axis, share in _CHECKED_ROUTE:
            before, wanted = self.views.latest, self.within_span(axis, share) - trying.away(axis)
            trying.move(axis, wanted / scales[axis])
            misses.append(np.hypot(*(self.views.turn(before, self.views.latest) - np.eye(2)[axis] * wanted)))
        hfov, aim_error = self.views.camera.view[0], math.sqrt(np.mean(np.square(misses)))
        lens_error = self.views.lens_error([step.after for steps in trying.steps for step in steps])
        if not aim_error < (_TIMED_AIM_ERROR if kind.timed else _AIM_ERROR) * hfov + _NEAR_ENOUGH:
            raise DoesNotWork(
                f"the head lands {degrees(aim_error):.1f}° from where it is sent; does a motor slip, or meet its stop?"
            )
        if not (lens_error < _LENS_ERROR * hfov and self.views.view_error < _VIEW_ERROR):
            which, advice = ("the given camera_info does not explain", "") if self._capture.known_lens else _NO_LENS
            raise WiseCamError(
                f"{which} the pictures: points are {degrees(lens_error):.2f}° off, and the view may be "
                f"{degrees(self.views.view_error * hfov):.1f}° off.{advice}"
            )
        if max(self.views.camera.view) > math.radians(WIDEST_DEG):
            raise WiseCamError(f"the view is {degrees(hfov):.1f}° wide, and WiseCam takes at most {WIDEST_DEG:g}°")
        return lens_error, aim_error

    def position_unit(self, axis: int) -> float | None:
        """The turn for a position of 1, if the positions follow the moves."""
        told = [
            (self._positions.get(step.before), self._positions.get(step.after)) for step in self.steering.steps[axis]
        ]
        changes = np.array([after[axis] - before[axis] if before and after else math.nan for before, after in told])
        if not (self.home_position and changes.any() and np.isfinite(changes).all()):
            return None
        changes = (changes + self._seam / 2) % self._seam - self._seam / 2
        unit, _, error = fit_gearing(changes.tolist(), turns := self.steering.turns(axis))
        return unit if error < 0.05 * max(map(abs, turns)) + _NEAR_ENOUGH else None

    def room_within_limits(self, axis: int) -> Angles:
        """The least and the most angle from home. The pan's limits may count from home or from the head's zero."""
        homes = [self.views.tilt] if axis else [self._given.home[0]]
        if not axis and self.home_position and (unit := self.position_unit(0)):
            homes.append(self.home_position[0] * unit)
        low, high = (self._given.pan_range, self._given.tilt_range)[axis]
        return min(low - min(homes), 0.0), max(high - max(homes), 0.0)

    def within_span(self, axis: int, share: float) -> float:
        """An angle from home, from 0 for the least to 1 for the most that measuring uses."""
        view, (low, high) = self.views.camera.view[axis], self._safe_room(self.steering, axis)
        below, above = min(-low, _FARTHEST * view), min(high, _FARTHEST * view)
        if below + above < _LEAST_SPAN * view:
            raise WiseCamError(f"the {AXES[axis]}'s travel limits leave too little room to measure in; widen them")
        span = min(below + above, 2 * _EXCURSION * view)
        low = min(max(-span / 2, -below), above - span)
        return low + share * span

    def look(self) -> None:
        """After moves that no steering made."""
        self.views.add(self._capture.next_shot().picture)

    def put_back(self) -> None:
        try:
            for steering in self._tried:
                steering.settle(self.halt)
            for axis in (0, 1):
                if able := [one for one in self._tried if one.has_turned(axis)]:
                    self._return(self.steering if self.steering in able else able[-1], axis)
        except WiseCamError:  # there is no picture to steer by
            self.halt()
            for steering in self._tried:
                for axis in np.flatnonzero(steering.net).tolist():
                    if steering is self._tried[-1] or steering.has_turned(axis):
                        steering.kind.nudge(axis, -steering.net[axis])
                        self._capture.wait(2.0)
            self._tried = []
            raise
        if (astray := max(map(abs, self.views.offset(self.views.latest)))) > _NOTICEABLE:
            self._say(f"The camera points {degrees(astray):.0f}° from where it did.")

    def _return(self, steering: Steering, axis: int) -> None:
        near_enough, scatter = _TIMED_NEAR_ENOUGH if steering.kind.timed else _NEAR_ENOUGH, _scatter(steering, axis)
        for _ in range(_TRIES_FOR_HOME):
            if abs(away := steering.away(axis)) < near_enough:
                return
            if not (slower := steering.kind.slower):
                steering.go(axis, 0.0)
            elif abs(away - (safe := self._near_home(steering, axis))) > scatter:
                steering.go(axis, safe)
            else:
                amount, steering = -2 * away / steering.gearing(axis).scale, self.steer(slower)
                steering.move(axis, math.copysign(max(abs(amount), slower.tiny), amount))

    def _safe_room(self, steering: Steering, axis: int) -> Angles:
        (low, high), scatter = self.room(axis), _scatter(steering, axis)
        return _ROOM_USED * low + scatter, _ROOM_USED * high - scatter

    def _near_home(self, steering: Steering, axis: int) -> float:
        """As near as it can be sent without the risk of passing a limit."""
        low, high = self._safe_room(steering, axis)
        return min(max(low, 0.0), high) if low < high else (low + high) / 2

    def _note_position(self, view: View) -> None:
        self._positions[view] = self._position()

    def _fit(self) -> None:
        self.views.fit()
        self._level()

    def _level(self) -> None:
        self.views.level([(step.before, step.after) for step in self.steering.steps[0]])

    def _long_moves(self, axis: int) -> list[tuple[Probe, float]]:
        turns = np.abs(self.steering.turns(axis))
        steps = zip(self.steering.steps[axis], turns.tolist(), strict=True)
        return [(step.probe, turn) for step, turn in steps if turn > 0.3 * turns.max()]


def _scatter(steering: Steering, axis: int) -> float:
    return _TIMED_SCATTER * abs(steering.gearing(axis).scale) if steering.kind.timed else 0.0


def around_home(home: Angles, pans: list[float], tilts: list[float]) -> dict[str, float]:
    """The driver's parameters for these degrees, with the limits widened if home lies beyond one."""
    found: dict[str, float] = {}
    for axis, angle, (low, high) in zip(AXES, home, (pans, tilts), strict=True):
        found |= {f"home_{axis}_deg": angle, f"{axis}_min_deg": min(low, angle), f"{axis}_max_deg": max(high, angle)}
    return found
