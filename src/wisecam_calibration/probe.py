"""Finds out what one kind of move does, without ever turning more than half a view."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from wisecam_calibration.film import Film
from wisecam_calibration.trial import Trial, field_of_view, latest_frame, timing, try_move
from wisecam_core import Frame, WiseCamError
from wisecam_detector.alignment import gaze_after
from wisecam_detector.registration import fit_turn, landmarks, matches

Nudge = Callable[[int, float], None]  # turns an axis by an amount, in the move's own unit
AXES = ("pan", "tilt")
_EXCURSION = 0.23  # of the view, to each side
_TELLING = 0.05  # of the view: a shift that backlash cannot explain
_NEAR_ENOUGH = math.radians(1.0)


class DoesNotWork(Exception):
    """This kind of move; another may."""


@dataclass
class Measured:
    hfov: float
    tilt: float  # at which the camera started
    scales: tuple[float, float]  # leftward and upward turn for an amount of 1
    angles: tuple[float, float]  # of the two measured moves
    delay: float  # from a command until it shows in a frame
    speed: float
    acceleration: float


def first_view(film: Film) -> Frame:
    frame = latest_frame(film)
    if matches(seen := landmarks(frame.picture), seen) is None:
        raise WiseCamError("the picture has too little detail to measure from; add light, or aim at something else")
    return frame


def probe(
    film: Film, nudge: Nudge, tiny: float, largest: float, measuring: Callable[[], None] = lambda: None
) -> Measured:
    """`tiny` is an amount that turns any camera only a little. `measuring` is called around each measured move."""
    trials, amounts = [], []
    for axis in (0, 1):
        amount = _telling_amount(film, nudge, axis, tiny, largest)
        try_move(film, partial(nudge, axis, -amount))
        try_move(film, partial(nudge, axis, 0.3 * amount))  # takes up the backlash
        measuring()
        trial = try_move(film, partial(nudge, axis, 1.7 * amount))
        measuring()
        back = try_move(film, partial(nudge, axis, -amount))
        # Equal amounts must turn about equally far, or an end stop was in the way.
        if not 1.3 < trial.shift(axis) / (-back.shift(axis) or 1e-9) < 2.6:
            raise DoesNotWork(f"{AXES[axis]} does not turn evenly; is the camera near the end of its travel?")
        trials.append(trial)
        amounts.append(1.7 * amount)
    hfov = field_of_view(trials)
    pan, tilt = (trial.angle(axis, hfov) for axis, trial in enumerate(trials))
    return Measured(
        hfov, trials[0].tilt(hfov), (pan / amounts[0], tilt / amounts[1]), (pan, tilt), *timing(trials[0], hfov)
    )


def _telling_amount(film: Film, nudge: Nudge, axis: int, tiny: float, largest: float) -> float:
    """Grows a move there and back until the picture shows it clearly."""
    amount = tiny
    while True:
        there, back = (try_move(film, partial(nudge, axis, way * amount)) for way in (1, -1))
        shift = max(abs(there.shift(axis)), abs(back.shift(axis)))
        if not shift < (0.15 if amount == tiny else 0.5):
            raise DoesNotWork(f"{AXES[axis]} turns much too far")
        if max(abs(there.shift(1 - axis)), abs(back.shift(1 - axis))) > max(1.5 * shift, _TELLING):
            raise WiseCamError(
                f"the {AXES[axis]} motor turns the other axis: are they swapped, or the camera on its side?"
            )
        if shift > 2 * _TELLING:
            return min(amount * _EXCURSION / shift, largest)
        if amount >= largest or (shift < 0.004 and amount > 5 * tiny):
            raise DoesNotWork(f"{AXES[axis]} does not move")
        amount = min(amount * min(3 * _TELLING / max(shift, 1e-3), 2.5), largest)


def return_to(film: Film, start: Frame, nudge: Nudge, measured: Measured) -> None:
    """Undo what backlash and failed kinds of move have left over."""
    home = landmarks(start.picture)
    for _ in range(3):
        now = latest_frame(film)
        if (pair := matches(home, landmarks(now.picture))) is None:
            return
        lens = Trial(0.0, [now], pair).lens(measured.hfov)
        astray = np.subtract(gaze_after((0.0, measured.tilt), fit_turn(pair, lens)[0], lens), (0.0, measured.tilt))
        for axis in np.flatnonzero(np.abs(astray) > _NEAR_ENOUGH).tolist():
            try_move(film, partial(nudge, axis, -float(astray[axis]) / measured.scales[axis]))
