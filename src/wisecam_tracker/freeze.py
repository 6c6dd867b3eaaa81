"""Tells a frozen stream from a still scene."""

import math

import numpy as np

from wisecam_core import Angles, Frame
from wisecam_core.arrays import Picture

_TURNED = math.radians(2)
_BLANK = 20  # grey levels; a picture with no more range looks the same from everywhere


class FreezeGuard:
    """A camera that repeats one picture shows a person who turns with the head, and would be chased to the stop.

    A still scene can be compressed to equal pictures too, so only those count across which the head has turned.
    """

    def __init__(self) -> None:
        self._sample: Picture | None = None
        self._gaze: Angles = (0.0, 0.0)

    def is_frozen(self, frame: Frame, reported: Angles) -> bool:
        sample = frame.pixels[3::8, 3::8][..., 1]
        if self._sample is not None and np.array_equal(sample, self._sample) and np.ptp(sample) > _BLANK:
            return math.dist(reported, self._gaze) > _TURNED
        self._sample, self._gaze = sample.copy(), reported
        return False
