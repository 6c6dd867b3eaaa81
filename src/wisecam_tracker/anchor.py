"""A saved view of home, from which a head that cannot report its pose learns where it really points."""

import math

import cv2

from wisecam_core import Angles, Frame, WiseCamError
from wisecam_core.arrays import Picture
from wisecam_core.files import user_path
from wisecam_vision.alignment import gaze_after
from wisecam_vision.intake import shrink
from wisecam_vision.registration import Landmarks, landmarks, matches, register

_SIDE, _EVERY = 480, 10.0  # pixels; s between tries while the camera rests
_CLOSE, _WIDE = math.radians(3), 0.98  # to home; of the widest view so far


def read_view(path: str) -> Picture:
    file = user_path(path)
    if not file.is_file() or (picture := cv2.imread(str(file))) is None:
        raise WiseCamError(f"cannot read tracker.home_view, {file}, as a picture")
    return picture


class Anchor:
    """Besides the saved view it keeps a recent one, which carries on when the light has changed."""

    def __init__(self, saved: Picture | None, home: Angles) -> None:
        self._home, self._tried_at, self._widest = home, -math.inf, 0.0  # its views are all from the wide end
        self._saved = None if saved is None else (landmarks(shrink(saved, _SIDE)), home)
        self._recent: tuple[Landmarks, Angles] | None = None
        self.misses = 0  # times that home was not where the head believed it to be

    def turned(self) -> None:
        self._tried_at = -math.inf

    def locate(self, frame: Frame, believed: Angles) -> Angles | None:
        """The true gaze, if it is time to look and home is in the picture."""
        self._widest = max(self._widest, frame.lens.view[0])
        if frame.stamp - self._tried_at < _EVERY or frame.lens.view[0] < _WIDE * self._widest:
            return None
        self._tried_at, picture = frame.stamp, shrink(frame.picture, _SIDE)
        lens, seen = frame.lens.resized(*picture.shape[1::-1]), landmarks(picture, frame.border)
        for view, gaze in filter(None, (self._saved, self._recent)):
            if (turn := register(view, seen, lens)) is not None:
                found = gaze_after(gaze, turn, lens)
                if math.dist(found, self._home) < _CLOSE:
                    self._recent = seen, found
                elif math.dist(found, believed) > _CLOSE and self._saved and view is self._saved[0]:
                    self._recent = None  # it was taken under the wrong belief
                return found
        if math.dist(believed, self._home) < _CLOSE and matches(seen, seen):
            self.misses += bool(self._saved or self._recent)
            self._recent = seen, believed
        return None
