"""The target's outline against the known background."""

import math
from operator import itemgetter
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_middle, box_slices, scale_box, shared_area
from wisecam_tracker.appearance import Appearance, ColourOdds, colour_bins, describe
from wisecam_vision.background import BackgroundModel

_USUAL_CHANGE = np.array([0.45, 0.16, 0.22])  # of the logarithms of width, height and area, as a person walks
_SHRUNK, _LOOSENS = 1.5, 0.13  # times that change: too small to be all of them; more allowed a second unconfirmed
_SIZE_MEMORY, _LONGEST_LESSON, _CONFIRMED_FOR = 0.9, 0.2, 0.5  # s
_DOUBT_LEFT = 0.7  # the share of the time unconfirmed that outlasts a good silhouette
_KNOWN, _WELL_KNOWN, _ON_IT, _PARTLY_ON_IT, _LEAST_FILL, _USUAL_FILL = 0.6, 0.85, 0.3, 0.1, 0.08, 0.5  # shares of a box
_INSIDE, _COMPANY = 0.6, 0.25  # shares: of a loose part that is in the box, and of the target's area that another has
_THEIRS, _THEIRS_FROM_ABOVE, _ALIKE_FROM_ABOVE = 0.33, 0.08, 0.5  # a colour's likelihood, twice; and a likeness
_SPECK = 20  # small pixels
_LIKE_SIZE, _BEHIND_BY = 1.6, 2.5  # a ratio, and its own sizes
_OPENING, _CLOSING = np.ones((2, 2), np.uint8), np.ones((5, 3), np.uint8)


class Silhouette(NamedTuple):
    box: Box
    centroid: tuple[float, float]
    contour: Array
    area: float
    has_company: bool  # something else of a like size is near


def _outlines(mask: Array, offset: tuple[int, int] = (0, 0)) -> list[Array]:
    # An even kernel shifts what it keeps, so the dilation is anchored the other way.
    solid = cv2.dilate(cv2.erode(mask, _OPENING), _OPENING, anchor=(0, 0))
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _CLOSING)
    return list(cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=offset)[0])


def silhouette(scene: BackgroundModel, box: Box, odds: ColourOdds) -> Silhouette | None:
    """The foreground that fills most of the box, with loose heads and feet. It may be two people's."""
    small = scale_box(box, scene.scale)
    rows, columns = box_slices(small, margin=1.0)
    if not (mask := scene.foreground[rows, columns]).size:
        return None
    # Shadows, and places that someone has just left, differ from the background but have its colours.
    likelihood = odds.likelihood(colour_bins(scene.evenly_exposed(scene.small[rows, columns])))
    mask = mask * (likelihood > (_THEIRS_FROM_ABOVE if scene.is_below(box) else _THEIRS))
    outlines = _outlines(mask, (columns.start, rows.start))
    boxes = [cv2.boundingRect(outline) for outline in outlines]
    inside = [shared_area(part, small) for part in boxes]
    if not any(inside):
        return None
    left, _, width, _ = main = boxes[int(np.argmax(inside))]
    parts = [
        outline
        for outline, part, shared in zip(outlines, boxes, inside, strict=True)
        if part == main or (shared > _INSIDE * part[2] * part[3] and left - 2 < box_middle(part)[0] < left + width + 2)
    ]
    moments = np.sum([itemgetter("m00", "m10", "m01")(cv2.moments(part)) for part in parts], axis=0)
    if moments[0] < _LEAST_FILL * small[2] * small[3]:
        return None
    others = (outline for outline in outlines if not any(outline is part for part in parts))
    company = any(cv2.contourArea(outline) > _COMPANY * moments[0] for outline in others)
    contour = np.concatenate(parts).reshape(-1, 2)
    x, y = ((moments[1:] / moments[0] + 0.5) / scene.scale).tolist()
    left, top, width, height = cv2.boundingRect(contour)
    sharp = left + 0.5, top + 0.5, max(width - 1, 1), max(height - 1, 1)  # the small picture's blur adds a rim
    area = moments[0] / scene.scale**2
    return Silhouette(scale_box(sharp, 1 / scene.scale), (x, y), (contour + 0.5) / scene.scale, area, company)


class BodySize:
    """The target's usual width, height and area, which tell their own silhouette from one shared with another."""

    def __init__(self, box: Box) -> None:
        self._size = np.log([*box[2:], _USUAL_FILL * box[2] * box[3]])
        self.unconfirmed_for = 0.0
        self.alone_for = 0.0
        self.crowded = False  # the silhouette is too large to be theirs alone
        self.is_free = False  # to take any shape: under the camera, with nobody else about

    @property
    def is_confirmed(self) -> bool:
        return self.unconfirmed_for < _CONFIRMED_FOR

    def grow(self, factor: float) -> None:
        """Follow the scale filter while there are no silhouettes to follow."""
        if not self.is_confirmed:
            self.magnify(factor)

    def magnify(self, factor: float) -> None:
        self._size += math.log(factor) * np.array([1, 1, 2])

    def own_silhouette(
        self, scene: BackgroundModel, box: Box, odds: ColourOdds, appearance: Appearance
    ) -> Silhouette | None:
        """The outline, if it is the target's alone and all of it can be seen."""
        self.crowded = False
        self.unconfirmed_for += scene.elapsed
        self.alone_for += scene.elapsed
        self.is_free = scene.is_below(box)
        if scene.moving_share(box)[1] < _WELL_KNOWN or (outline := silhouette(scene, box, odds)) is None:
            return None
        if outline.has_company:
            self.alone_for, self.is_free = 0.0, False
        size = np.log([*outline.box[2:], outline.area])
        if self.is_free and appearance.likeness(describe(scene, outline.box), banded=0.0) > _ALIKE_FROM_ABOVE:
            self._size, self.unconfirmed_for = size, 0.0
            return outline
        change = (size - self._size) / _USUAL_CHANGE / (1 + _LOOSENS * self.unconfirmed_for)
        self.crowded = bool(change.max() > 1)
        if self.crowded or change.min() < -_SHRUNK:
            return None
        self._size += (1 - math.exp(-min(scene.elapsed, _LONGEST_LESSON) / _SIZE_MEMORY)) * (size - self._size)
        self.unconfirmed_for *= _DOUBT_LEFT
        return outline


def on_foreground(scene: BackgroundModel, box: Box) -> Box | None:
    """Where something that the detector found is now; None for a moth, or if only the background shows.

    Differencing finds where a thing was a moment ago, which for someone quick and near is well behind them.
    """
    covered, known = scene.moving_share(box)
    if known < _KNOWN:
        return box
    alike = [one for one in moving_boxes(scene) if 1 / _LIKE_SIZE < max(one[2:]) / max(box[2:]) < _LIKE_SIZE]
    nearest = min(alike, key=lambda one: math.dist(box_middle(one), box_middle(box)), default=None)
    if nearest and math.dist(box_middle(nearest), box_middle(box)) < _BEHIND_BY * math.sqrt(box[2] * box[3]):
        return None if scene.is_moth(nearest) else box if covered > _ON_IT else nearest
    return box if covered > _PARTLY_ON_IT and not scene.is_moth(box) else None


def moving_boxes(scene: BackgroundModel) -> list[Box]:
    boxes = map(cv2.boundingRect, _outlines(scene.foreground))
    return [scale_box(box, 1 / scene.scale) for box in boxes if box[2] * box[3] > _SPECK]
