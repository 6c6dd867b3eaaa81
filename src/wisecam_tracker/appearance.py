"""The target's colours: which pixels are likely theirs, and whether a box holds the same person."""

from collections.abc import Callable

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import scale_box
from wisecam_tracker.features import cut, patch
from wisecam_vision.background import BackgroundModel

_LEVELS = 10  # of brightness, and of each of two hues
BINS = _LEVELS**3
_BRIGHTNESS = (np.arange(256) / 256) ** 0.75 * _LEVELS
_HUE = np.clip(_LEVELS / 2 - 0.5 + 1.5 * np.arcsinh((np.arange(256) - 128) / 8), 0, _LEVELS - 1)
_LEVEL_OF = np.dstack([_BRIGHTNESS, _HUE, _HUE]).astype(np.uint8)
_BIN_OF = np.array([[_LEVELS**2, _LEVELS, 1]], np.float32)

_SHARING = np.array(np.eye(_LEVELS) + 0.25 * (np.eye(_LEVELS, k=1) + np.eye(_LEVELS, k=-1)), np.float32)
_HUE_SHARING = np.kron(_SHARING, _SHARING)

_SIZE, _BANDS = (16, 32), 4  # pixels, and bands from head to feet
_BAND_OF_ROW = (np.arange(_SIZE[1]) * _BANDS // _SIZE[1] * BINS)[:, None]
_x, _y = np.meshgrid(*(np.linspace(-1, 1, side) for side in _SIZE))
_MIDDLE = np.clip(1.05 - _x**2 - 0.5 * _y**4, 0.02, 1)  # a box's corners are mostly background
_SHOWING = 0.9  # the share of its weight that a pixel loses where the background shows
_TARGET_PRIOR, _BOTH_PRIOR = 1.5e-4, 4e-4  # shares of the pixels; a colour that is new to both may be theirs
_BANDED = 0.6  # the share of a likeness that minds the bands
_USUAL_AT_FIRST, _USUAL_AT_MOST, _DOUBTED_BELOW = 0.9, 0.95, 0.04  # likenesses; the last is under the usual
_USUAL_MEMORY, _RECENT_MEMORY, _SURE_MEMORY = 2.0, 5.0, 10.0  # s


def colour_bins(picture: Picture) -> Array:
    levels = cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb), _LEVEL_OF)
    return cv2.transform(levels.astype(np.uint16), _BIN_OF).astype(np.intp)


class ColourOdds:
    """How much more each colour belongs to the target than to what is around them."""

    def __init__(self) -> None:
        self._counts: Array | None = None

    def likelihood(self, bins: Array) -> Array:
        return self._likelihood.take(bins)

    def learn(self, bins: Array, inside: tuple[slice, slice], weights: Array, around: Array, rate: float) -> None:
        """`weights` say how much each pixel inside counts for the target, `around` how much each outside against."""
        target = np.bincount(bins[inside].ravel(), weights[inside].ravel(), BINS)
        around[inside] = 0
        around = np.bincount(bins.ravel(), around.ravel(), BINS)
        counts = np.stack([target / max(target.sum(), 1e-6), around / max(around.sum(), 1)])
        self._counts = counts if self._counts is None else self._counts + rate * (counts - self._counts)
        self._likelihood = ((self._counts[0] + _TARGET_PRIOR) / (self._counts.sum(axis=0) + _BOTH_PRIOR)).astype(
            np.float32
        )


def describe(scene: BackgroundModel, box: Box) -> Array:
    """A colour histogram for each band of the body, of what is not known to be background."""
    return band_colours(patch(scene, box, _SIZE), cut(scene.background_showing, scale_box(box, scene.scale), _SIZE))


def band_colours(picture: Picture, background: Picture) -> Array:
    """Of a picture of 16 by 32 pixels, and the mask of its background."""
    bins = colour_bins(picture) + _BAND_OF_ROW
    weights = _MIDDLE * (1.0 - background * (_SHOWING / 255))
    counts = np.bincount(bins.ravel(), weights.ravel(), _BANDS * BINS).astype(np.float32)
    # Sharing each count with the neighbouring colours keeps a slight change of light from looking like a new coat.
    counts = _SHARING @ (counts.reshape(_BANDS * _LEVELS, -1) @ _HUE_SHARING).reshape(_BANDS, _LEVELS, -1)
    return counts.reshape(_BANDS, BINS) / counts.sum()


def likeness(first: Array, second: Array, banded: float = _BANDED) -> float:
    """From 0 to 1. Only the share `banded` minds the bands, for a person who bends or is seen from above."""
    overall = np.sqrt(first.sum(axis=0) * second.sum(axis=0)).sum()
    return float(banded * np.sqrt(first * second).sum() + (1 - banded) * overall)


class Appearance:
    """Two memories of the target's description: a recent one, and a slow one of only the frames beyond doubt."""

    def __init__(self, description: Array) -> None:
        self.recent = self.sure = description
        self.usual = _USUAL_AT_FIRST  # the likeness of the target to these memories
        self.doubted_for = 0.0  # s for which the box has looked unlike the sure memory

    def likeness(self, description: Array, banded: float = _BANDED) -> float:
        return max(likeness(self.recent, description, banded), likeness(self.sure, description, banded))

    def check(self, description: Array, seconds: float) -> float:
        """Returns the likeness to the sure memory, and keeps count of the doubt."""
        alike = likeness(self.sure, description)
        self.doubted_for = self.doubted_for + seconds if alike < self.usual - _DOUBTED_BELOW else 0.0
        return alike

    def revert(self) -> None:
        self.recent, self.doubted_for = self.sure, 0.0

    def learn(self, description: Array, sure: bool, rate: Callable[[float], float]) -> None:
        """`rate` turns the seconds of a memory into the share to learn now."""
        self.usual = min(self.usual + rate(_USUAL_MEMORY) * (self.likeness(description) - self.usual), _USUAL_AT_MOST)
        self.recent = self.recent + rate(_RECENT_MEMORY) * (description - self.recent)
        if sure:
            self.sure = self.sure + rate(_SURE_MEMORY) * (description - self.sure)
