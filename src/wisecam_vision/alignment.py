"""Measures from the picture how the camera turned between two frames."""

import math
from functools import reduce

import cv2
import numpy as np

from wisecam_core import Angles, Box, Lens
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import optical_axes
from wisecam_vision.overlay import OverlayMask

STILL = np.eye(3)  # returned as this very object, so that callers can skip their warps
_GRID = 8, 6  # one corner from each cell, so that no person outvotes the scene
_FEWEST_CORNERS = 6
_FRESH_CORNERS_EVERY = 20  # frames
_UNMOVED = 0.12  # pixels
_AROUND = np.mgrid[-3:4, -3:4].reshape(2, -1).T
_FLOW = {"winSize": (11, 11), "maxLevel": 3, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)}


class Aligner:
    grey: Picture  # of the latest picture

    def __init__(self) -> None:
        self.fixed: Picture | None = None  # mask of what does not turn with the scene: the border and any overlay
        self._overlay = OverlayMask()
        self._picture: Picture | None = None
        self._border: tuple[Picture, Picture] | None = None  # as given, and at the picture's size
        self._previous: Picture | None = None
        self._lens: Lens | None = None
        self._corners, self._corners_age = np.empty((0, 2), np.float32), _FRESH_CORNERS_EVERY

    def turn(
        self,
        picture: Picture,
        lens: Lens,
        hint: Array | None = None,
        ignore: Box | None = None,
        border: Picture | None = None,
    ) -> Array | None:
        """The homography from the previous picture to this one, or None if the pictures do not tell.

        `hint` is what the motors say; it only tells where to look. `ignore` is a person in the previous picture.
        """
        before, self._picture = self._picture, picture
        self.grey = grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        self._mask_what_is_fixed(grey, border)
        turn = self._zoom_and_rotation(grey, lens, hint, ignore)
        if turn is not None and turn is not STILL and before is not None:
            self._overlay.learn(before, picture, turn, ignore)
            self._mask_what_is_fixed(grey, border)
        return turn

    def _mask_what_is_fixed(self, grey: Picture, border: Picture | None) -> None:
        if border is None:
            self._border = None
        elif not self._border or self._border[0] is not border or self._border[1].shape != grey.shape:
            self._border = (
                border,
                cv2.dilate(cv2.resize(border, grey.shape[::-1], interpolation=cv2.INTER_NEAREST), None),
            )
        found = self._overlay.mask, self._border[1] if self._border else None
        masks = [mask for mask in found if mask is not None and mask.shape == grey.shape]
        self.fixed = reduce(cv2.bitwise_or, masks) if masks else None

    def _zoom_and_rotation(self, grey: Picture, lens: Lens, hint: Array | None, ignore: Box | None) -> Array | None:
        before, self._lens = self._lens or lens, lens
        if before == lens or self._previous is None or self._previous.shape != grey.shape:
            return self._rotation(grey, lens, hint, ignore)
        # The zoom is taken from the lenses, so that only a rotation is left to measure.
        zoom, self._corners_age = lens.matrix @ before.to_rays, _FRESH_CORNERS_EVERY
        self._previous = cv2.warpAffine(self._previous, zoom[:2], grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        turn = self._rotation(grey, lens, None if hint is None else hint @ np.linalg.inv(zoom), ignore)
        return None if turn is None else turn @ zoom

    def _rotation(self, grey: Picture, lens: Lens, hint: Array | None, ignore: Box | None) -> Array | None:
        level = cv2.convertScaleAbs(grey, alpha=110 / max(cv2.mean(grey)[0], 20))  # flow needs equal exposures
        previous, self._previous = self._previous, level
        if previous is None or previous.shape != level.shape:
            self._corners_age = _FRESH_CORNERS_EVERY
            return None
        if self._corners_age >= _FRESH_CORNERS_EVERY:
            self._corners, self._corners_age = _corners(previous, self.fixed), 0
        corners = self._corners
        if ignore is not None:
            corners = corners[((corners < ignore[:2]) | (corners > np.add(ignore[:2], ignore[2:]))).any(axis=1)]
        if len(corners) < _FEWEST_CORNERS:
            self._corners_age = _FRESH_CORNERS_EVERY
            return None
        turn = STILL if _unchanged(previous, level, corners) else None
        if turn is None and hint is not None:
            turn = _measure(previous, level, corners, lens, hint)
        if turn is None:
            turn = _measure(previous, level, corners, lens, STILL)
        if turn is None:
            turn = _measure(previous, level, corners, lens, _coarse_turn(previous, level, lens))
        self._corners_age += 1 if turn is STILL else _FRESH_CORNERS_EVERY
        return turn


def align(before: Picture, after: Picture, lens: Lens, hint: Array | None, fixed: Picture | None) -> Array | None:
    """`Aligner.turn`, of two pictures that are not of one run."""
    aligner = Aligner()
    aligner.turn(before, lens)
    return aligner.turn(after, lens, hint, border=fixed)


def _corners(grey: Picture, fixed: Picture | None) -> Array:
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(grey), 3)
    if fixed is not None:
        strength[cv2.dilate(fixed[::2, ::2], None, iterations=2) > 0] = 0
    strength = strength[3:-3, 3:-3]
    (columns, rows), (height, width) = _GRID, strength.shape
    tall, wide = height // rows, width // columns
    if not tall or not wide:
        return np.empty((0, 2), np.float32)
    cells = strength[: rows * tall, : columns * wide].reshape(rows, tall, columns, wide).swapaxes(1, 2)
    cells = cells.reshape(rows * columns, -1)
    (row, column), (y, x) = np.divmod(np.arange(len(cells)), columns), np.divmod(cells.argmax(axis=1), wide)
    corners = 2 * (np.column_stack([column * wide + x, row * tall + y]) + 3)
    return corners[cells.max(axis=1) > 6e-5].astype(np.float32)


def _unchanged(previous: Picture, current: Picture, corners: Array) -> bool:
    """Most of the time the camera rests, and a glance at the corners shows that for a fifth of the flow's cost."""
    width = previous.shape[1]
    spots = (corners @ (1, width)).astype(int)[:, None] + _AROUND @ (1, width)
    before, after = (picture.take(spots).astype(np.float32) for picture in (previous, current))
    return bool((np.abs(after - before).mean(axis=1) < 0.07 * before.std(axis=1)).mean() > 0.5)


def _measure(previous: Picture, current: Picture, corners: Array, lens: Lens, guess: Array) -> Array | None:
    expected = corners
    if guess is not STILL:
        previous = cv2.warpPerspective(previous, guess, previous.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        expected = cv2.perspectiveTransform(corners[None], guess)[0]
        inside = ((expected > 3) & (expected < (lens.width - 4, lens.height - 4))).all(axis=1)
        corners, expected = corners[inside], expected[inside]
        if len(corners) < _FEWEST_CORNERS:
            return None
    found, followed, error = cv2.calcOpticalFlowPyrLK(previous, current, expected, None, **_FLOW)
    good = (followed[:, 0] == 1) & (error[:, 0] < 20)
    needed = max(_FEWEST_CORNERS, 0.35 * len(corners))
    if good.sum() < needed:
        return None
    corners, expected, found = corners[good], expected[good], found[good]
    shifts = np.hypot(*(found - corners).T)
    if (shifts < _UNMOVED).mean() > 0.45:
        return STILL
    slack = 0.7 + 0.08 * float(np.sort(np.hypot(*(found - expected).T))[len(found) // 2])
    agree = cv2.estimateAffinePartial2D(expected, found, ransacReprojThreshold=slack, maxIters=60)[1][:, 0] == 1
    for _ in range(2):
        if agree.sum() < _FEWEST_CORNERS:
            return None
        turn = rotation(corners[agree], found[agree], lens)
        mapped = cv2.perspectiveTransform(corners[None], turn)[0]
        agreed, agree = agree, np.hypot(*(mapped - found).T) < slack
        if (agree == agreed).all():
            break
    if agree.sum() < needed:
        return None
    return STILL if np.abs(mapped - corners).mean() < _UNMOVED else turn


def rotation(before: Array, after: Array, lens: Lens) -> Array:
    """The homography of the rotation that best carries one set of points onto the other."""
    to_ray = lens.to_rays
    rays = np.stack([before, after]) @ to_ray[:, :2].T + to_ray[:, 2]
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    return lens.matrix @ kabsch(*rays) @ to_ray


def kabsch(before: Array, after: Array) -> Array:
    """The rotation that best carries one set of unit rays onto the other."""
    left, _, right = np.linalg.svd(after.T @ before)
    return (left * (1, 1, np.linalg.det(left @ right))) @ right


def gaze_after(gaze: Angles, turn: Array, lens: Lens) -> Angles:
    """Also after more than a right angle, when the new middle lies behind the old picture."""
    ahead, left, up = optical_axes((0.0, gaze[1])) @ lens.to_rays @ np.linalg.solve(turn, (lens.cx, lens.cy, 1.0))
    return gaze[0] + math.atan2(left, ahead), math.atan2(up, math.hypot(ahead, left))


def _coarse_turn(previous: Picture, current: Picture, lens: Lens) -> Array:
    """A guess for turns too large for the flow."""
    tiny = [cv2.pyrDown(cv2.pyrDown(picture)).astype(np.float32) for picture in (previous, current)]
    shift = 4 * np.array(cv2.phaseCorrelate(*tiny, cv2.createHanningWindow(tiny[0].shape[::-1], cv2.CV_32F))[0])
    around_middle = (lens.cx, lens.cy) + np.array([(-20.0, 0.0), (20.0, 0.0), (0.0, -20.0), (0.0, 20.0)])
    return rotation(around_middle - shift / 2, around_middle + shift / 2, lens)
