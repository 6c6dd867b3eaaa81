"""The turn between two pictures that may be far apart in time and angle."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Lens
from wisecam_core.arrays import Array, Picture
from wisecam_detector.alignment import rotation

FEWEST_MATCHES = 20


class Landmarks(NamedTuple):
    points: Array
    descriptors: Array


def landmarks(picture: Picture) -> Landmarks:
    grey = cv2.createCLAHE(2.0, (4, 4)).apply(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    finder = cv2.ORB_create(1000, nlevels=3, edgeThreshold=16, fastThreshold=12)
    found, descriptors = finder.detectAndCompute(cv2.GaussianBlur(grey, (3, 3), 0), None)
    return Landmarks(np.array([one.pt for one in found], np.float32), descriptors)


def matches(before: Landmarks, after: Landmarks) -> tuple[Array, Array] | None:
    """The same points in both pictures, or None if too few agree on one turn."""
    if min(len(before.points), len(after.points)) < FEWEST_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(before.descriptors, after.descriptors, k=2)
    clear = [(best.queryIdx, best.trainIdx) for best, second in nearest if best.distance < 0.8 * second.distance]
    if len(clear) < FEWEST_MATCHES:
        return None
    first, second = (found.points[rows] for found, rows in zip((before, after), np.transpose(clear), strict=True))
    # A burnt-in clock matches itself in place, and may outnumber the scene; but the scene is spread wider.
    moved = np.hypot(*(first - second).T) > 2.5
    candidates = [_agreeing(first[rows], second[rows]) for rows in (moved, ~moved)]
    return max(filter(None, candidates), key=lambda pair: len(np.unique(pair[0] // 40, axis=0)), default=None)


def _agreeing(first: Array, second: Array) -> tuple[Array, Array] | None:
    if len(first) < FEWEST_MATCHES:
        return None
    agree = cv2.findHomography(first, second, cv2.RANSAC, 2.5)[1][:, 0] == 1
    return (first[agree], second[agree]) if agree.sum() >= FEWEST_MATCHES else None


def fit_turn(pair: tuple[Array, Array], lens: Lens) -> tuple[Array, float]:
    """The homography of the best pure turn, and its median miss in pixels."""
    turn = rotation(*pair, lens)
    return turn, float(np.median(np.hypot(*(cv2.perspectiveTransform(pair[0][None], turn)[0] - pair[1]).T)))
