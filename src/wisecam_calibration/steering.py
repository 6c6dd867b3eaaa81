"""Steers a head by the picture with one kind of move, learning as it goes what an amount of that does."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from wisecam_calibration.capture import Capture
from wisecam_calibration.probe import Probe, briskness, probe_move
from wisecam_calibration.views import Lost, View, Views
from wisecam_core import Angles, WiseCamError

AXES = ("pan", "tilt")
Position = tuple[float, float]  # as the head tells it, in its own units

# Shares of the view.
_VISIBLE, _TELLING, _FAR = 0.008, 0.06, 0.15
_GROWTH, _TIMED_GROWTH = (
    2.5,
    1.6,
)  # from the largest amount so far to the next, since a small one says little of the scale
_PATIENCE, _TIMED_PATIENCE = 10, 4  # tiny amounts sent with nothing to see; the video may be frozen, and not the motor
_MOST_PLAY = math.radians(3)


class DoesNotWork(WiseCamError):
    """This kind of move; another may."""


@dataclass(frozen=True)
class MoveKind:
    nudge: Callable[[int, float], None]  # turns an axis by an amount
    tiny: float  # an amount that turns any camera only a little
    largest: float
    timed: bool = False  # amounts are seconds, so an uneven delay makes the turn uneven
    slower: MoveKind | None = None  # a timed kind at a low speed, if the head heeds that, to come home with
    usual_signs: Angles = (1.0, 1.0)  # of the scales, by the protocol; so that the first move is away from a limit


class Step(NamedTuple):
    amount: float
    probe: Probe
    before: View
    after: View
    briskness: float  # of a timed move


class Gearing(NamedTuple):
    scale: float  # leftward or upward turn for an amount of 1
    play: float  # lost at each reversal
    error: float  # the median miss


def fit_gearing(amounts: Sequence[float], turns: Sequence[float]) -> Gearing:
    """Of consecutive moves of one axis. One that met an end stop counts for little."""
    sent, turned = np.array(amounts), np.array(turns)
    rough = float(np.sign(sent) @ turned / max(np.abs(sent).sum(), 1e-9))
    reversals = np.sign(rough) * np.diff(np.sign(sent), prepend=0) / 2
    found = least_squares(
        lambda values: values[0] * rough * sent - values[1] * reversals - turned,
        (1.0, _MOST_PLAY / 10),
        bounds=((0.0, 0.0), (np.inf, _MOST_PLAY)),
        loss="cauchy",
        f_scale=0.03 * np.abs(turned).max() + 1e-6,
    )
    return Gearing(float(found.x[0]) * rough, float(found.x[1]), float(np.median(np.abs(found.fun))))


class Steering:
    def __init__(
        self,
        kind: MoveKind,
        capture: Capture,
        views: Views,
        say: Callable[[str], None],
        at_rest: Callable[[View], None],
    ) -> None:
        self.kind, self._capture, self._views, self._say, self._at_rest = kind, capture, views, say, at_rest
        self.steps: tuple[list[Step], list[Step]] = [], []
        self.net = [0.0, 0.0]  # the sum of all amounts sent
        self._under_way: tuple[int, float] | None = None

    def move(self, axis: int, amount: float) -> float:
        """Returns how far the axis turned."""
        self._under_way = axis, amount
        return self._finish(partial(self._send, axis, amount))

    def settle(self, halt: Callable[[], None]) -> None:
        """After a move that was broken off."""
        if self._under_way:
            self._finish(halt)

    def has_turned(self, axis: int) -> bool:
        return max(map(abs, self.turns(axis)), default=0.0) > _VISIBLE * self._views.camera.view[axis]

    def turns(self, axis: int) -> list[float]:
        return [float(self._views.turn(step.before, step.after)[axis]) for step in self.steps[axis]]

    def gearing(self, axis: int) -> Gearing:
        steps, turns = self.steps[axis], self.turns(axis)
        gearing = fit_gearing([step.amount for step in steps], turns)
        # An uneven delay swamps a short pulse's length, but not the speed that the picture shows during it.
        fastest = max(abs(turn) * step.briskness for step, turn in zip(steps, turns, strict=True))
        return gearing._replace(scale=math.copysign(max(abs(gearing.scale), fastest), gearing.scale))

    def away(self, axis: int) -> float:
        return self._views.offset(self._views.latest)[axis]

    def go(self, axis: int, offset: float) -> None:
        """Toward this angle from home, in one move."""
        (scale, play, _), steps = self.gearing(axis), self.steps[axis]
        turn = offset - self.away(axis)
        if turn * scale * steps[-1].amount < 0:
            turn += math.copysign(play, turn)
        most = min(
            (_TIMED_GROWTH if self.kind.timed else _GROWTH) * max(abs(step.amount) for step in steps),
            2 * self.kind.largest,
        )
        self.move(axis, min(max(turn / scale, -most), most))

    def find(self, axis: int, room: Callable[[], Angles]) -> None:
        """Grows a move until the picture shows it clearly. `room` is the least and the most angle from home."""
        view, start = self._views.camera.view[axis], self._views.latest
        amount, way, tried_both = self.kind.tiny, math.copysign(1, sum(room())) * self.kind.usual_signs[axis], False
        if abs(turn := self.move(axis, way * amount)) > _FAR * view and not self.kind.timed:
            if abs(self.move(axis, -way * amount / 4)) > 0.6 * abs(turn):
                self.steps[axis].clear()
                raise DoesNotWork(f"the {AXES[axis]} goes on turning until it is stopped")
            return
        patience = _TIMED_PATIENCE if self.kind.timed else _PATIENCE
        while abs((gone := self._views.turn(start, self._views.latest))[axis]) < _TELLING * view:
            if abs(gone[1 - axis]) > max(1.5 * abs(gone[axis]), _TELLING * self._views.camera.view[1 - axis]):
                self.steps[axis].clear()
                self.move(axis, -self.net[axis])
                self.steps[axis].clear()
                raise WiseCamError(
                    f"the {AXES[axis]} motor turns the other axis: are they swapped, or the camera on its side?"
                )
            sent, is_seen = way * self.net[axis], abs(gone[axis]) > _VISIBLE * view
            ahead, behind = np.abs(room())[:: -1 if gone[axis] > 0 else 1]
            stuck = sent >= self.kind.largest or (not is_seen and sent > patience * self.kind.tiny)
            cramped = is_seen and ahead < min(_FAR * view, behind)
            if (stuck or cramped) and not tried_both:
                self.move(axis, -self.net[axis])
                amount, way, tried_both = self.kind.tiny, -way, True
            elif stuck and is_seen:
                return
            elif stuck:
                self.move(axis, -self.net[axis])
                raise DoesNotWork(f"the {AXES[axis]} does not move")
            else:
                wanted = sent * (1.25 * _TELLING * view / abs(gone[axis]) - 1) if is_seen else math.inf
                amount = min(
                    (_TIMED_GROWTH if self.kind.timed else 2) * amount,
                    max(wanted, self.kind.tiny),
                    self.kind.largest - sent + 1e-9,
                )
            self.move(axis, way * amount)

    def _send(self, axis: int, amount: float) -> None:
        self.net[axis] += amount
        self.kind.nudge(axis, amount)

    def _finish(self, move: Callable[[], None]) -> float:
        assert self._under_way is not None
        (axis, amount), before = self._under_way, self._views.latest
        probe = probe_move(self._capture, move)
        try:
            after = self._views.add(probe.picture)
        except Lost:  # someone may have walked past the lens
            after = self._views.add(probe_move(self._capture, lambda: None).picture)
        self._under_way = None
        turn = float(self._views.turn(before, after)[axis])
        brisk = briskness(probe, abs(turn), self._views.camera) if self.kind.timed else 0.0
        self.steps[axis].append(Step(amount, probe, before, after, brisk))
        self._at_rest(after)
        self._say(f"  {AXES[axis]:4} {math.degrees(self.away(axis)):+4.0f}°")
        return turn
