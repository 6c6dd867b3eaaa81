"""The gaze at exposure: what the head reports, corrected from the picture."""

from __future__ import annotations

import math

import numpy as np

from wisecam_core import Angles
from wisecam_core.geometry import nearest_turn
from wisecam_detector.alignment import STILL
from wisecam_tracker.surroundings import Surroundings

_SETTLES_IN = 0.7  # s
_FARTHEST = 0.6  # of the view; a larger disagreement means that the picture misled


class GazeFilter:
    """While the head turns, reports are early or late by the error in the delay, so the picture leads.

    At rest the reports are right, and the picture's summed errors fade.
    """

    def __init__(self) -> None:
        self._gaze: Angles | None = None
        self._reported: Angles = (0.0, 0.0)

    def update(self, reported: Angles, scene: Surroundings) -> Angles:
        lens, gaze = scene.frame.lens, self._gaze
        if gaze is None or not scene.turn_measured:
            gaze = reported
        elif scene.turn is not STILL:
            x, y, depth = np.linalg.solve(scene.turn, (lens.cx, lens.cy, 1.0))
            gaze = lens.to_angles(gaze, x / depth, y / depth)
        gaze = nearest_turn(gaze[0], reported[0]), gaze[1]
        resting = scene.turn is STILL and math.dist(reported, self._reported) < 2e-3
        keep = math.exp(-scene.elapsed / (_SETTLES_IN if resting else 5 * _SETTLES_IN))
        if not 1e-4 < math.dist(gaze, reported) < _FARTHEST * lens.view[0]:
            keep = 0.0
        self._gaze = reported[0] + keep * (gaze[0] - reported[0]), reported[1] + keep * (gaze[1] - reported[1])
        self._reported = reported
        return self._gaze
