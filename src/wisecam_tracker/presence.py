"""Tells someone who stands still from a patch of background, which a tracker holds just as confidently."""

from __future__ import annotations

import math

import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_tracker.appearance import band_colours
from wisecam_tracker.features import patch
from wisecam_tracker.surroundings import Surroundings

_LOOK_EVERY = 0.25  # s
_DOUBTED_AFTER, _GONE_AFTER = 0.9, 3.5  # s with nobody in the box
_WALKING_MEMORY, _STANDING_MEMORY = 1.5, 10.0  # s, of their colours
_KNOWN, _COVERED = 0.6, 0.06  # shares of the box
_SAME_EDGES = 0.75  # a correlation; the background under a target is not kept up, so its light may be out of date
_STANDS_OUT = 0.16  # the share of the box in colours that are theirs, and not the surroundings'
_AS_USUAL = 0.5
_SIZE = 16, 32
_NO_BACKGROUND = np.zeros(_SIZE[::-1], np.uint8)


class Presence:
    """Someone is there if they hide a background that is known, or else stand out from it in their own colours."""

    def __init__(self, scene: Surroundings, box: Box) -> None:
        self._absent_for = 0.0  # s
        self._colours, self._unchecked = _colours(scene, box), 0.0
        self._own = 0.0  # by how much they usually stand out
        self._walked_here = False  # before our eyes, so that what hides the background is known to be them

    @property
    def is_doubted(self) -> bool:
        return self._absent_for > _DOUBTED_AFTER

    @property
    def is_gone(self) -> bool:
        return self._absent_for > _GONE_AFTER

    def check(self, scene: Surroundings, box: Box, walking: bool) -> None:
        self._unchecked += scene.elapsed
        self._walked_here &= not scene.is_turning
        if self._unchecked < _LOOK_EVERY or (walking and scene.is_turning and not self.is_doubted):
            return
        seconds, self._unchecked = min(self._unchecked, 2 * _LOOK_EVERY), 0.0
        left, top, width, height = box
        inside, beside = _colours(scene, box), [(left + way * 1.1 * width, top, width, height) for way in (-1, 1)]
        around = np.maximum(*(_colours(scene, side) for side in beside))
        own = float(np.maximum(np.minimum(inside, self._colours) - around, 0).sum())
        covered, known = scene.moving_share(box)
        walking = walking and scene.stirs(box) and not scene.is_turning  # a turn stirs everything
        self._walked_here |= walking
        stands_out = own > max(_STANDS_OUT, _AS_USUAL * self._own)
        if known > _KNOWN and not scene.is_turning:
            hides = covered > _COVERED and scene.shows_background(box) < _SAME_EDGES
            present = walking or (hides and (self._walked_here or stands_out))
        else:
            present = walking or stands_out
        self.dbg = (covered, known, scene.shows_background(box), own, walking, self._walked_here, self._own)
        self._absent_for = max(self._absent_for - 2 * seconds, 0.0) if present else self._absent_for + seconds
        if present:
            rate = 1 - math.exp(-seconds / (_WALKING_MEMORY if walking else _STANDING_MEMORY))
            self._colours += rate * (inside - self._colours)
            self._own += rate * (own - self._own)

    def lose_sight(self, seconds: float) -> None:
        """Whatever is found after a while has to show that it is someone."""
        self._walked_here, self._unchecked = False, _LOOK_EVERY
        if not self.is_doubted:
            self._absent_for += min(seconds, _LOOK_EVERY)


def _colours(scene: Surroundings, box: Box) -> Array:
    return band_colours(patch(scene, box, _SIZE), _NO_BACKGROUND)
