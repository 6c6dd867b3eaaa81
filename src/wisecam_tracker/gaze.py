"""The gaze at exposure: what the head reports, corrected from the picture."""

import math

from wisecam_core import Angles
from wisecam_core.geometry import nearest_turn
from wisecam_tracker.anchor import Anchor
from wisecam_vision.alignment import gaze_after
from wisecam_vision.background import BackgroundModel

_SETTLES_IN, _SETTLES_TURNING = 0.7, 3.5  # s
_AT_REST = 2e-3  # rad a frame
_FARTHEST = 0.6  # of the view; a larger disagreement means that the picture misled


class GazeFilter:
    """While the head turns, reports are early or late by the error in the delay, so the picture leads.

    At rest the reports are right, and the picture's summed errors fade. With an `anchor`, the head only guesses its
    pose: then the picture leads throughout, and the anchor takes out its errors.
    """

    def __init__(self) -> None:
        self.anchor: Anchor | None = None
        self._gaze: Angles | None = None
        self._reported: Angles = (0.0, 0.0)

    def update(self, reported: Angles, scene: BackgroundModel) -> Angles:
        lens, gaze = scene.frame.lens, self._gaze
        if gaze is None or not scene.turn_measured:
            gaze = reported
        elif scene.is_turning:
            gaze = gaze_after(gaze, scene.turn, lens)
        gaze = nearest_turn(gaze[0], reported[0]), gaze[1]
        resting = not scene.is_turning and math.dist(reported, self._reported) < _AT_REST
        if self.anchor is None:
            believable = 1e-4 < math.dist(gaze, reported) < _FARTHEST * lens.view[0]
            keep = math.exp(-scene.elapsed / (_SETTLES_IN if resting else _SETTLES_TURNING)) if believable else 0.0
            gaze = reported[0] + keep * (gaze[0] - reported[0]), reported[1] + keep * (gaze[1] - reported[1])
        elif scene.is_turning:
            self.anchor.turned()
        elif resting:
            gaze = self.anchor.locate(scene.frame, gaze) or gaze
        self._gaze, self._reported = gaze, reported
        return gaze
