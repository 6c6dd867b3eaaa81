"""Finds what is fixed to the sensor, such as a burnt-in clock or a logo: edges that stay put while the scene turns."""

from __future__ import annotations

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import box_slices

_LEAST_SHIFT = 2.0  # pixels of a turn that tells anything
_LEAST_EDGE = 40.0  # of Sobel's, so about 5 grey levels a pixel
_SAME, _OTHER = 0.4, 0.8  # the difference between two edges, as a share of the stronger
_RATE = 0.3  # of the belief, for each telling frame
_NEIGHBOURHOOD, _DENSITY = (7, 5), 0.12  # letters come in rows, and a chance likeness alone
_MARGIN = 2  # pixels


class OverlayMask:
    def __init__(self) -> None:
        self.mask: Picture | None = None  # while nothing has been found
        self._belief: Array = np.zeros((0, 0), np.float32)

    def learn(self, previous: Picture, current: Picture, turn: Array, person: Box | None) -> None:
        """Of two grey pictures. The `person` may be turning with the camera."""
        height, width = current.shape
        if self._belief.shape != current.shape:
            self._belief, self.mask = np.zeros(current.shape, np.float32), None
        middle = np.array([[[width / 2, height / 2]]])
        if np.abs(cv2.perspectiveTransform(middle, turn) - middle).max() < _LEAST_SHIFT:
            return
        turned = cv2.warpPerspective(previous, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        now, before, expected = map(_edges, (current, previous, turned))
        strength = cv2.magnitude(*now)
        stayed = (strength > _LEAST_EDGE) & (_distance(now, before) < _SAME * strength)
        # An edge that lies along the turn stays put whatever it belongs to, and says nothing.
        fixed = stayed & (_distance(now, expected) > _OTHER * strength)
        if person:
            fixed[box_slices(person, margin=0.3)] = False
        cv2.accumulateWeighted(fixed.view(np.uint8), self._belief, _RATE, (fixed | ~stayed).view(np.uint8))
        sure = cv2.blur((self._belief > 0.5).astype(np.float32), _NEIGHBOURHOOD)
        mask = cv2.dilate(cv2.compare(sure, _DENSITY, cv2.CMP_GT), None, iterations=_MARGIN)
        self.mask = mask if cv2.countNonZero(mask) else None


def _edges(grey: Picture) -> tuple[Array, Array]:
    return cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)


def _distance(first: tuple[Array, Array], second: tuple[Array, Array]) -> Array:
    return cv2.magnitude(first[0] - second[0], first[1] - second[1])
