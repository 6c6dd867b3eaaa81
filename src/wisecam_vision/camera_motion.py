"""The camera's own turn, measured once a frame for all the stages of one process."""

import cv2

from wisecam_core import Angles, Box, Frame, Lens
from wisecam_core.arrays import Array, Picture
from wisecam_vision.alignment import STILL, Aligner
from wisecam_vision.bridge import Bridge
from wisecam_vision.intake import reduced

_SIDE = 256  # pixels along the small picture's longer side


class TurnSum:
    """The turns since one stage last looked, which may be several frames ago."""

    def __init__(self) -> None:
        self._turn, self._measured = STILL, True

    def add(self, turn: Array, measured: bool) -> None:
        if turn is not STILL:
            self._turn = turn if self._turn is STILL else turn @ self._turn
        self._measured &= measured

    def take(self) -> tuple[Array, bool]:
        """The homography in the small picture, and whether all of it was measured and not just reported."""
        taken, self._turn, self._measured = (self._turn, self._measured), STILL, True
        return taken


class CameraMotion:
    small: Picture  # of the latest frame
    lens: Lens  # of that small picture

    def __init__(self, averaged: bool = True) -> None:
        self.aligner, self.sums = Aligner(), list[TurnSum]()
        self._averaged, self._bridge = averaged, Bridge()
        self._frame: Frame | None = None
        self._gaze: Angles | None = None

    def new_sum(self) -> TurnSum:
        self.sums.append(TurnSum())
        return self.sums[-1]

    def see(self, frame: Frame, gaze: Angles | None = None, person: Box | None = None) -> None:
        """The reported `gaze` only tells where to look. `person` is in the small picture before, and may turn along."""
        if frame is self._frame:
            return
        self.small = cv2.GaussianBlur(reduced(frame, _SIDE, self._averaged), (3, 3), 0)
        self.lens = lens = frame.lens.resized(*self.small.shape[1::-1])
        before = self._frame.lens.resized(lens.width, lens.height) if self._frame else lens
        gazes = (self._gaze, gaze) if gaze and self._gaze else ((0.0, 0.0), (0.0, 0.0))
        hint = before.homography(gazes[0], lens, gazes[1]) if gazes[0] != gazes[1] or before != lens else None
        self._frame, self._gaze = frame, gaze or self._gaze
        measured = self.aligner.turn(self.small, lens, hint, person, frame.border)
        turn = self._bridge.turn(frame.stamp, self.small, lens, measured, STILL if hint is None else hint)
        for one in self.sums:
            one.add(turn, measured is not None)

    def for_lens(self, turn: Array, lens: Lens) -> Array:
        """A turn of the small picture, for the same picture at another size."""
        return STILL if turn is STILL else lens.matrix @ self.lens.to_rays @ turn @ self.lens.matrix @ lens.to_rays
