"""A saved view of home, from which a head that cannot report its pose learns where it really points."""

from __future__ import annotations

import math
from pathlib import Path

import cv2

from wisecam_core import Angles, Frame, WiseCamError
from wisecam_core.arrays import Picture
from wisecam_core.intake import shrink
from wisecam_detector.alignment import gaze_after
from wisecam_detector.registration import Landmarks, fit_turn, landmarks, matches

_SIDE = 480
_EVERY = 10.0  # s between tries while the camera rests
_CLOSE = math.radians(3)


def read_view(path: str) -> Picture:
    file = Path(path).expanduser()
    if not file.is_file() or (picture := cv2.imread(str(file))) is None:
        raise WiseCamError(f"cannot read tracker.home_view, {file}, as a picture")
    return picture


class Anchor:
    """Without a saved view it keeps the first one, so the pose at least cannot drift from that."""

    def __init__(self, saved: Picture | None, home: Angles) -> None:
        self._views: list[tuple[Landmarks, Angles]] = [] if saved is None else [(landmarks(shrink(saved, _SIDE)), home)]
        self._tried_at = -math.inf

    def turned(self) -> None:
        self._tried_at = -math.inf

    def locate(self, frame: Frame, believed: Angles) -> Angles | None:
        """The true gaze, if it is time to look and home is in the picture."""
        if abs(frame.stamp - self._tried_at) < _EVERY:
            return None
        self._tried_at, picture = frame.stamp, shrink(frame.picture, _SIDE)
        lens, seen = frame.lens.resized(*picture.shape[1::-1]), landmarks(picture)
        if not self._views:
            self._views = [(seen, believed)] if matches(seen, seen) else []
            return None
        for view, gaze in self._views:
            if not (pair := matches(view, seen)):
                continue
            turn, miss = fit_turn(pair, lens)
            if miss < 2.0:
                found = gaze_after(gaze, turn, lens)
                # A second, recent view carries on through dusk, when the saved one stops matching.
                if math.dist(found, self._views[0][1]) < _CLOSE:
                    self._views[1:] = [(seen, found)]
                return found
        return None
