"""One test move, and what the picture says of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from wisecam_calibration.film import Film
from wisecam_core import Frame, Lens, WiseCamError, motor
from wisecam_core.arrays import Array
from wisecam_core.intake import shrink
from wisecam_detector.alignment import STILL, Aligner
from wisecam_detector.differencing import SIDE
from wisecam_detector.registration import fit_turn, landmarks, matches

_LONGEST_DELAY, _LONGEST_MOVE, _AT_REST_FOR = 3.0, 8.0, 0.5  # s
_FIRST_FRAME_WITHIN = 10.0


@dataclass
class Trial:
    began: float
    frames: list[Frame]  # from one before the move until the camera is at rest again
    pair: tuple[Array, Array] | None  # the same points before and after; None if it turned beyond recognition

    def shift(self, axis: int) -> float:
        """Roughly how far the camera turned left or up, in views; NaN if it turned beyond recognition."""
        if self.pair is None:
            return math.nan
        return float(np.median((self.pair[1] - self.pair[0])[:, axis])) / self.frames[0].picture.shape[1 - axis]

    def rotation(self, hfov: float) -> Array:
        """The camera's turn as a rotation vector, in its axes right, down and forward."""
        assert self.pair is not None
        lens = self.lens(hfov)
        return _rotation_vector(fit_turn(self.pair, lens)[0], lens)

    def angle(self, axis: int, hfov: float) -> float:
        """Leftward for the pan axis, upward for the tilt axis."""
        right, down, _ = rotation = self.rotation(hfov)
        return math.copysign(float(np.linalg.norm(rotation)), right if axis else -down)

    def tilt(self, hfov: float) -> float:
        """Of a pan move: it turns about the vertical, which shows how the camera is tilted."""
        _, down, forward = self.rotation(hfov)
        return math.atan2(-forward * math.copysign(1, down), abs(down))

    def lens(self, hfov: float) -> Lens:
        return Lens.from_view(self.frames[0].lens.width, self.frames[0].lens.height, hfov)


def latest_frame(film: Film) -> Frame:
    asked_at = film.now()
    while not film.since(asked_at):
        if film.now() - asked_at > _FIRST_FRAME_WITHIN:
            raise WiseCamError(f"the camera has sent no video for {_FIRST_FRAME_WITHIN:g} s")
        film.wait(0.05)
    return film.frames[-1]


def try_move(film: Film, move: Callable[[], None], patience: float = _LONGEST_DELAY) -> Trial:
    """`patience` is how long to wait for the picture to begin moving."""
    film.before_move()
    frames, aligner, began = [latest_frame(film)], Aligner(), film.now()
    _turn(aligner, frames[0], frames[0].lens)
    move()
    moved_at = None
    while film.now() - began < patience + _LONGEST_MOVE:
        latest_frame(film)
        for frame in film.since(frames[-1].stamp):
            frames.append(frame)
            moved_at = moved_at if _turn(aligner, frame, frame.lens)[0] is STILL else frame.stamp
        if frames[-1].stamp > (began + patience if moved_at is None else moved_at + _AT_REST_FOR):
            break
    return Trial(began, frames, matches(landmarks(frames[0].picture), landmarks(frames[-1].picture)))


def field_of_view(trials: list[Trial]) -> float:
    """The horizontal view at which the matched points are best explained by pure turns."""

    def misfit(hfov: float) -> float:
        total = 0.0
        for trial in trials:
            assert trial.pair is not None
            mapped = cv2.perspectiveTransform(trial.pair[0][None], fit_turn(trial.pair, trial.lens(hfov))[0])[0]
            total += float(np.hypot(*(mapped - trial.pair[1]).T).mean())
        return total

    rough = min(np.radians(np.arange(8.0, 148.0, 2.0)), key=misfit)
    return float(min(rough + np.radians(np.arange(-2, 2, 0.1)), key=misfit))


def timing(trial: Trial, hfov: float) -> tuple[float, float, float]:
    """The delay, speed and acceleration with which the motor model best repeats the move."""
    aligner, angles = Aligner(), []
    for frame in trial.frames:
        turn, lens = _turn(aligner, frame, trial.lens(hfov))
        angles.append(math.nan if turn is None else float(np.linalg.norm(_rotation_vector(turn, lens))))
    steps, whole = np.array([0.0, *angles[1:]]), float(np.linalg.norm(trial.rotation(hfov)))
    if (blurred := np.isnan(steps)).any():  # frames that moved too far to align share what is missing
        steps[blurred] = max(whole - np.nansum(steps), 0.0) / blurred.sum()
    seen = np.cumsum(steps) * whole / max(steps.sum(), 1e-9)
    times = np.array([frame.stamp for frame in trial.frames]) - trial.began
    first = times[np.argmax(seen > 0.03 * whole)]
    delay, speed, ramp = np.meshgrid(
        np.maximum(first - np.arange(0, 0.35, 0.01), 0),
        np.radians(np.geomspace(5, 600, 120)),
        np.geomspace(0.03, 0.8, 14),
    )
    delay, speed, ramp = (values.reshape(-1, 1) for values in (delay, speed, ramp))
    start = np.zeros(1)
    expected = motor.advance(start, start, start + whole, speed, speed / ramp, np.maximum(times - delay, 0)).angle
    # Of models that fit alike, the slowest: a short move cannot show a speed that it never reached.
    best = (np.abs(expected - seen).mean(axis=1) + 2e-5 * speed[:, 0]).argmin()
    return float(delay[best, 0]), float(speed[best, 0]), float(speed[best, 0] / ramp[best, 0])


def _turn(aligner: Aligner, frame: Frame, lens: Lens) -> tuple[Array | None, Lens]:
    grey = cv2.GaussianBlur(cv2.cvtColor(shrink(frame.picture, SIDE), cv2.COLOR_BGR2GRAY), (3, 3), 0)
    lens = lens.resized(*grey.shape[::-1])
    return aligner.turn(grey, lens), lens


def _rotation_vector(turn: Array, lens: Lens) -> Array:
    return cv2.Rodrigues((lens.to_rays @ turn @ lens.matrix).T)[0].ravel()
