"""Tells someone who stands still from a patch of background, which a tracker holds just as confidently."""

import math

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_tracker.appearance import band_colours
from wisecam_tracker.features import patch
from wisecam_vision.background import BackgroundModel

_LOOK_EVERY = 0.25  # s
_DOUBTED_AFTER, _GONE_AFTER = 0.9, 3.5  # s with nobody in the box
_WALKING_MEMORY, _STANDING_MEMORY = 1.5, 10.0  # s, of their colours
_KNOWN, _PARTLY_KNOWN, _COVERED, _WELL_COVERED = 0.9, 0.5, 0.06, 0.25  # shares of the box
_SAME_PICTURE = 0.75  # a correlation
# Contrast is the share of the box in colours that are theirs, and rare beside it.
_LEAST_CONTRAST, _CONTRAST_OF_THE_UNSEEN, _AS_USUAL = 0.03, 0.18, 0.4
_BESIDE = 1.1  # widths from the box to the strips that it is compared with
_SIZE = 16, 32
_NO_BACKGROUND = np.zeros(_SIZE[::-1], np.uint8)


class Presence:
    """Someone is there if they were seen to walk there and still are, or else stand out in their own colours."""

    def __init__(self, scene: BackgroundModel, box: Box, seen_moving: bool) -> None:
        self._absent_for, self._unchecked = 0.0, _LOOK_EVERY
        self._colours = _colours(patch(scene, box, _SIZE))
        self._usual_contrast = self._contrast(scene, box, self._colours) if seen_moving else _CONTRAST_OF_THE_UNSEEN
        self.has_walked_here = False  # with the camera at rest ever since, so that what hides the background is them
        self.is_vouched_for = seen_moving  # by more than their looks
        self._portrait: Picture | None = None  # from the last time that was so

    @property
    def is_doubted(self) -> bool:
        return self._absent_for > _DOUBTED_AFTER

    @property
    def is_gone(self) -> bool:
        return self._absent_for > _GONE_AFTER

    def check(self, scene: BackgroundModel, box: Box, progressing: bool) -> None:
        """`progressing`: the box has just got somewhere on the panorama."""
        self._unchecked += scene.elapsed
        self.has_walked_here &= not scene.is_turning
        if self._unchecked < _LOOK_EVERY or (progressing and scene.is_turning and not self.is_doubted):
            return
        seconds, self._unchecked = min(self._unchecked, 2 * _LOOK_EVERY), 0.0
        picture, stirs = patch(scene, box, _SIZE), scene.stirs(box) and not scene.is_turning
        walking, contrast = progressing and stirs, self._contrast(scene, box, colours := _colours(picture))
        covered, known = scene.moving_share(box)
        # The background under a target is not kept up, so it may differ by its light alone.
        hides = covered > _COVERED and known > _PARTLY_KNOWN and scene.shows_background(box) < _SAME_PICTURE
        empty = known > _KNOWN and not hides and not scene.is_turning
        self.has_walked_here = walking or (self.has_walked_here and not empty)
        self.is_vouched_for = walking or (self.has_walked_here and hides)
        if self.is_vouched_for and hides and covered * known > _WELL_COVERED:
            self._portrait = picture
        stands_out = fidgets(scene, box) or contrast > max(_LEAST_CONTRAST, _AS_USUAL * self._usual_contrast)
        if self.is_vouched_for or (not empty and (stands_out or self._is_unchanged(picture))):
            rate = 1 - math.exp(-seconds / (_WALKING_MEMORY if walking else _STANDING_MEMORY))
            self._colours += rate * (colours - self._colours)
            self._usual_contrast += rate * (contrast - self._usual_contrast)
            self._absent_for = max(self._absent_for - 2 * seconds, 0.0)
        else:
            self._absent_for += seconds

    def find_again(self) -> None:
        self._absent_for, self.is_vouched_for = 0.0, True

    def recognise(self) -> None:
        """The network has seen someone there."""
        self._absent_for = 0.0

    def lose_sight(self, seconds: float) -> None:
        """Whatever is found after a while has to show that it is someone."""
        self.has_walked_here, self._unchecked = False, _LOOK_EVERY
        if not self.is_doubted:
            self._absent_for += min(seconds, _LOOK_EVERY)

    def _contrast(self, scene: BackgroundModel, box: Box, colours: Array) -> float:
        beside = 2 * np.maximum(*(_colours(patch(scene, strip, _SIZE)) for strip in _strips(box)))
        return float(np.maximum(np.minimum(colours, self._colours) - beside, 0).sum())

    def _is_unchanged(self, picture: Picture) -> bool:
        if self._portrait is None:
            return False
        return cv2.matchTemplate(picture, self._portrait[2:-2, 2:-2], cv2.TM_CCOEFF_NORMED).max() > _SAME_PICTURE


def fidgets(scene: BackgroundModel, box: Box) -> bool:
    """Rain, leaves and a turn stir what is beside the box too."""
    return not scene.is_turning and scene.stirs(box) and not any(map(scene.stirs, _strips(box)))


def _strips(box: Box) -> list[Box]:
    """Beside it. They are tall, so that a shadow or a kerb that crosses the box crosses them too."""
    left, top, width, height = box
    return [(left + way * _BESIDE * width, top - height / 2, width, 2 * height) for way in (-1, 1)]


def _colours(picture: Picture) -> Array:
    return band_colours(picture, _NO_BACKGROUND).sum(axis=0)
