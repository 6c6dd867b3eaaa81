"""The turn between two pictures that may be far apart in time and angle."""

from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Lens
from wisecam_core.arrays import Array, Picture
from wisecam_vision.alignment import rotation

FEWEST_MATCHES = 20
_UNMOVED, _USUAL_MISS = 2.5, 2.0  # pixels
_CLEARLY_NEARER = 0.75  # than the second-best match
_GRID = 12  # cells along each side, for how widely matches are spread
_LEAST_SPREAD = 0.12  # of those cells; a clock and a logo cover less

Pair = tuple[Array, Array]  # the same points in two pictures


class Landmarks(NamedTuple):
    points: Array
    descriptors: Array
    size: tuple[int, int]  # of their picture


def landmarks(picture: Picture, border: Picture | None = None) -> Landmarks:
    grey = cv2.createCLAHE(2.0, (4, 4)).apply(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    inside = None if border is None else cv2.erode(~cv2.resize(border, grey.shape[::-1]), None, iterations=3)
    found, descriptors = cv2.SIFT_create(2000, contrastThreshold=0.02).detectAndCompute(grey, inside)
    return Landmarks(np.array([one.pt for one in found], np.float32), descriptors, (grey.shape[1], grey.shape[0]))


def matches(before: Landmarks, after: Landmarks, slack: float = 2.5) -> Pair | None:
    """None if too few agree on one turn, to within `slack` pixels of what a pinhole would show."""
    if min(len(before.points), len(after.points)) < FEWEST_MATCHES:
        return None
    rows, partners = _clear_matches(before.descriptors, after.descriptors)
    if len(rows) < FEWEST_MATCHES:
        return None
    first, second = before.points[rows], after.points[partners]
    # A burnt-in clock matches itself in place, and may outnumber the scene; but the scene is spread wider.
    moved = np.hypot(*(first - second).T) > _UNMOVED
    turned, unturned = (_agreeing(first[rows], second[rows], slack) for rows in (moved, ~moved))
    if unturned and _spread(unturned, before.size) > max(_spread(turned, before.size), _LEAST_SPREAD):
        return unturned
    return turned if _spread(turned, before.size) > _LEAST_SPREAD / 2 else None


def _clear_matches(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """Lowe's ratio test. As one matrix product it is several times faster than OpenCV's matcher."""
    squares = ours @ (-2 * theirs.T)
    squares += np.square(theirs).sum(axis=1)
    rows, partners, own = np.arange(len(ours)), squares.argmin(axis=1), np.square(ours).sum(axis=1)
    nearest, squares[rows, partners] = squares[rows, partners], np.inf
    clear = nearest + own < _CLEARLY_NEARER**2 * (squares.min(axis=1) + own)
    return rows[clear], partners[clear]


def _agreeing(first: Array, second: Array, slack: float) -> Pair | None:
    if len(first) < FEWEST_MATCHES:
        return None
    agree = cv2.findHomography(first, second, cv2.RANSAC, slack)[1][:, 0] == 1
    return (first[agree], second[agree]) if agree.sum() >= FEWEST_MATCHES else None


def _spread(pair: Pair | None, size: tuple[int, int]) -> float:
    return len(np.unique((pair[0] * _GRID // size), axis=0)) / _GRID**2 if pair else 0.0


def register(before: Landmarks, after: Landmarks, lens: Lens) -> Array | None:
    """The homography of the turn between two pinhole pictures; None if no turn explains them."""
    if (pair := matches(before, after)) is None:
        return None
    turn = rotation(*pair, lens)
    miss = np.median(np.hypot(*(cv2.perspectiveTransform(pair[0][None], turn)[0] - pair[1]).T))
    return turn if miss < _USUAL_MISS else None
