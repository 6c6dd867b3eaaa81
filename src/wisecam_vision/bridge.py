"""Carries the camera's turn across frames that are too blurred to align."""

import numpy as np

from wisecam_core import Lens
from wisecam_core.arrays import Array, Picture
from wisecam_vision.alignment import STILL
from wisecam_vision.registration import landmarks, register

_LONGEST = 0.5  # s


class Bridge:
    """Such frames go by what the head reports, until one can be matched with the last that was sharp."""

    def __init__(self) -> None:
        self._sharp: tuple[float, Picture, Lens] | None = None
        self._assumed = STILL  # since then

    def turn(self, stamp: float, picture: Picture, lens: Lens, measured: Array | None, reported: Array) -> Array:
        """From the frame before, so that the turns since the sharp frame add up to what the pictures show."""
        if measured is None and self._sharp and self._assumed is not STILL:
            then, sharp, its_lens = self._sharp
            if stamp - then < _LONGEST and its_lens == lens:
                whole = register(landmarks(sharp), landmarks(picture), lens)
                measured = None if whole is None else whole @ np.linalg.inv(self._assumed)
        if measured is None:
            self._assumed = reported @ self._assumed
            return reported
        self._sharp, self._assumed = (stamp, picture, lens), STILL
        return measured
