"""One test move, filmed until the camera is at rest again; and what such films say of the motor."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from wisecam_calibration.capture import Capture, Shot
from wisecam_core import Lens, motor
from wisecam_core.arrays import Array, Picture
from wisecam_vision.alignment import STILL, Aligner
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, shrink, take_in

_LONGEST_DELAY, _LONGEST_MOVE, _AT_REST_FOR = 3.0, 8.0, 0.5  # s
_SIDE = 320  # pixels


class Probe(NamedTuple):
    began: float
    shots: list[Shot]  # small and grey, from one before the move
    picture: Picture  # at rest after it


class Timing(NamedTuple):
    delays: list[float]  # from each command until it showed in a frame
    speed: float
    acceleration: float


def probe_move(capture: Capture, move: Callable[[], None]) -> Probe:
    capture.before_move()
    shots, aligner = [_small(latest := capture.next_shot())], Aligner()
    lens = Lens.from_view(shots[0].picture.shape[1], shots[0].picture.shape[0], 1.0)  # any tells rest from motion
    aligner.turn(shots[0].picture, lens)
    began, moved_at = capture.now(), None
    move()
    sent = capture.now()
    while capture.now() - sent < _LONGEST_DELAY + _LONGEST_MOVE:
        capture.next_shot()
        for latest in capture.since(shots[-1].stamp):
            shots.append(_small(latest))
            moved_at = moved_at if aligner.turn(shots[-1].picture, lens) is STILL else latest.stamp
        if latest.stamp > (began + _LONGEST_DELAY if moved_at is None else max(moved_at, sent) + _AT_REST_FOR):
            break
    return Probe(began, shots, latest.picture)


def timing(moves: Sequence[tuple[Probe, float]], camera: CameraModel) -> Timing:
    """With which the motor model best repeats these moves of one axis, each given with its whole angle."""
    courses = [(*_course(probe, whole, camera), whole) for probe, whole in moves]
    onsets = [times[np.argmax(seen > 0.05 * whole)] for times, seen, whole in courses]
    fastest = np.median([(np.diff(seen) / np.diff(times)).max() for times, seen, _ in courses])

    def misses(values: Array) -> Array:
        (speed, ramp), start = np.exp(values[:2]), np.zeros(1)
        errors = [
            motor.advance(start, start, start + whole, speed, speed / ramp, np.maximum(times - delay, 0)).angle - seen
            for (times, seen, whole), delay in zip(courses, values[2:], strict=True)
        ]
        # Of models that fit alike, the slowest: a short move cannot show a speed that it never reached.
        return np.append(np.concatenate(errors), 0.005 * (values[0] - math.log(fastest)))

    start = np.array([math.log(fastest), math.log(0.2), *np.maximum(np.subtract(onsets, 0.1), 0.01)])
    least = [math.log(fastest / 5), math.log(0.03), *[0.0] * len(onsets)]
    most = [math.log(fastest * 5), math.log(1.5), *[math.inf] * len(onsets)]
    found = least_squares(misses, start, bounds=(least, most), loss="soft_l1", f_scale=0.01).x
    return Timing(found[2:].tolist(), math.exp(found[0]), math.exp(found[0] - found[1]))


def briskness(probe: Probe, whole: float, camera: CameraModel) -> float:
    """The move's top speed in its own whole angles a second, which a better lens does not change."""
    times, seen = _course(probe, whole, camera)
    return float((np.diff(seen) / np.diff(times)).max()) / max(whole, 1e-9)


def _course(probe: Probe, whole: float, camera: CameraModel) -> tuple[Array, Array]:
    """Times from the command, and how far the camera had turned."""
    aligner, steps = Aligner(), np.full(len(probe.shots), math.nan)
    for index, shot in enumerate(probe.shots):
        frame = take_in(RawFrame(shot.picture, shot.stamp, camera))
        if (turn := aligner.turn(frame.picture, frame.lens, border=frame.border)) is not None:
            steps[index] = np.linalg.norm(cv2.Rodrigues(frame.lens.to_rays @ turn @ frame.lens.matrix)[0])
    steps[0] = 0.0
    if (blurred := np.isnan(steps)).any():  # frames that moved too far to align share what is missing
        steps[blurred] = max(whole - np.nansum(steps), 0.0) / blurred.sum()
    times = np.array([shot.stamp for shot in probe.shots]) - probe.began
    return times, np.cumsum(steps) * whole / max(steps.sum(), 1e-9)


def _small(shot: Shot) -> Shot:
    grey = cv2.cvtColor(shrink(shot.picture, _SIDE), cv2.COLOR_BGR2GRAY)
    return Shot(cv2.GaussianBlur(grey, (3, 3), 0), shot.stamp)
