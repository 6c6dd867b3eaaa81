"""Finds what is fixed to the sensor, such as a burnt-in clock or a logo: edges that stay put while the scene turns."""

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import box_slices

_LEAST_SHIFT = 2.0  # pixels of a turn that tells anything
_LEAST_EDGE = 48.0  # of Sobel's, so about 5 grey levels a pixel
_SAME, _OTHER = 0.4, 0.8  # the difference between two edges, as a share of the stronger
_RATE = 0.3  # of the belief, for each telling frame
_NEIGHBOURHOOD, _DENSITY = (7, 5), 0.12  # letters come in rows, and a chance likeness alone
_MARGIN = 2  # pixels
_LARGEST_LOGO = 0.04  # of the picture
_EAGER_FOR, _THEN_EVERY = 20, 3  # telling frames; an overlay seldom changes


class OverlayMask:
    def __init__(self) -> None:
        self.mask: Picture | None = None  # while nothing has been found
        self._belief: Array = np.zeros((0, 0), np.float32)
        self._frames = 0

    def learn(self, previous: Picture, current: Picture, turn: Array, person: Box | None) -> None:
        """Of two pictures, in colour or grey. The `person` may be turning with the camera."""
        height, width = current.shape[:2]
        if self._belief.shape != (height, width):
            self._belief, self.mask, self._frames = np.zeros((height, width), np.float32), None, 0
        middle = np.array([[[width / 2, height / 2]]])
        if np.abs(cv2.perspectiveTransform(middle, turn) - middle).max() < _LEAST_SHIFT:
            return
        self._frames += 1
        if self._frames > _EAGER_FOR and self._frames % _THEN_EVERY:
            return
        turned = cv2.warpPerspective(previous, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        now, before, expected = map(_edges, (current, previous, turned))
        strength = _size(now)
        stayed = (strength > _LEAST_EDGE) & (_size(now - before) < _SAME * strength)
        # An edge that lies along the turn stays put whatever it belongs to, and says nothing.
        fixed = stayed & (_size(now - expected) > _OTHER * strength)
        if person:
            fixed[box_slices(person, margin=0.3)] = False
        cv2.accumulateWeighted(fixed.view(np.uint8), self._belief, _RATE, (fixed | ~stayed).view(np.uint8))
        sure = cv2.blur((self._belief > 0.5).astype(np.float32), _NEIGHBOURHOOD)
        mask = cv2.dilate(cv2.compare(sure, _DENSITY, cv2.CMP_GT), None, iterations=_MARGIN)
        # A plain logo has edges only at its rim.
        hulls = map(cv2.convexHull, cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
        for hull in (hull for hull in hulls if cv2.contourArea(hull) < _LARGEST_LOGO * mask.size):
            cv2.fillConvexPoly(mask, hull, 255)
        self.mask = mask if cv2.countNonZero(mask) else None


def _edges(picture: Picture) -> Array:
    """Across and down, in each channel: a red logo may be just as bright as the scene."""
    planes = cv2.split(picture)
    return np.array([edges for plane in planes for edges in cv2.spatialGradient(plane)])


def _size(edges: Array) -> Array:
    sizes = np.abs(edges)
    return (sizes[0::2] + sizes[1::2]).max(axis=0).astype(np.float32)
