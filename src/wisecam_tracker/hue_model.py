"""The second paper's colour model: 16 hues by 8 saturations, with pixels weighted by 1 − r²."""

import cv2
import numpy as np

from wisecam_core.arrays import Array, Picture

HUES, SATURATIONS = 16, 8
BINS = HUES * SATURATIONS

_ACROSS = 8  # samples of a region each way, whatever its size
_DISC, _RIM, _AROUND = 0.95, 1.22, (1.35, 1.7, 2.1)  # in half-sizes
_GREY_STEP, _DARKEST = 22, 45  # values in a bin of grey, and that below which hue and saturation are noise
_FIRST_LOOK = 0.3  # the share of the model that never adapts
_AROUND_HASTE = 8  # times as fast as the target, that the surroundings are learned
_TARGET_PRIOR, _BOTH_PRIOR = 3e-4, 1e-3  # shares of the pixels
_LEVELS = np.arange(256)
# Red lies in the middle of its bin, not on the seam of the hue circle.
_HUE_BINS = (_LEVELS * HUES / 180 + 0.5).astype(int) % HUES
_BIN_PARTS = np.dstack([_HUE_BINS, _LEVELS * SATURATIONS // 256 * HUES, _LEVELS // _GREY_STEP]).astype(np.uint8)


class Pattern:
    """Where a region is sampled, in half-sizes from its middle: inside it, along its rim, and farther around."""

    def __init__(self, is_round: bool) -> None:
        axis = (np.arange(_ACROSS) + 0.5) / _ACROSS * 2 - 1
        inside = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        turns = (np.arange(3 * _ACROSS) + 0.5) * 2 * np.pi / (3 * _ACROSS)
        outline = np.column_stack([np.cos(turns), np.sin(turns)])
        if is_round:
            inside = inside[np.hypot(*inside.T) < _DISC]
        else:
            outline /= np.abs(outline).max(axis=1, keepdims=True)
        kernel = 1 - (inside**2).sum(axis=1) / (1 if is_round else 2)
        self.kernel, self.inside = kernel / kernel.sum(), len(inside)
        self.weighed = _columns(inside, _RIM * outline)
        self.learned = _columns(inside, *(reach * outline for reach in _AROUND))
        self.contrast = np.array([1 / len(inside)] * len(inside) + [-1 / len(outline)] * len(outline), np.float32)


def _columns(*points: Array) -> Array:
    return np.pad(np.vstack(points).T, ((0, 1), (0, 0)), constant_values=1).astype(np.float32)


def bins_at(picture: Picture, states: Array, points: Array) -> Array:
    """(states, points). A grey or dark pixel has no hue, so the least saturated row counts brightness instead."""
    x, y, *sides, angle = states.T
    (across, down), cosine, sine = np.exp(sides) / 2, np.cos(angle), np.sin(angle)
    rows = (across * cosine, -down * sine, x - 0.5), (across * sine, down * cosine, y - 0.5)
    columns, lines = (np.array(row, np.float32).T @ points for row in rows)
    colours = cv2.cvtColor(
        cv2.remap(picture, columns, lines, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE), cv2.COLOR_BGR2HSV
    )
    hue, saturation, value = cv2.split(cv2.LUT(colours, _BIN_PARTS))
    coloured = cv2.min(saturation, cv2.compare(value, _DARKEST // _GREY_STEP, cv2.CMP_GE))
    return cv2.copyTo(cv2.add(hue, saturation), coloured, value)


class HueModel:
    def __init__(self, picture: Picture, state: Array, pattern: Pattern) -> None:
        self._pattern = pattern
        # One look samples too few pixels to know an object by.
        shifts = np.mgrid[-1:2, -1:2].reshape(2, -1).T * np.exp(state[2:4]) / _ACROSS / 3
        self._first, self._around = self._histograms(picture, state + np.pad(shifts, ((0, 0), (0, 3))))
        self._adapted = self._first
        self._update()

    def compare(self, picture: Picture, states: Array) -> tuple[Array, Array]:
        """For each state: the Bhattacharyya coefficient, and how much more of the target is inside than on the rim."""
        pattern, count = self._pattern, len(states)
        bins = bins_at(picture, states, pattern.weighed)
        slots = bins[:, : pattern.inside] + BINS * np.arange(count)[:, None]
        histograms = np.bincount(slots.ravel(), np.tile(pattern.kernel, count), count * BINS).reshape(count, BINS)
        contrast = cv2.LUT(bins, self._ours) @ pattern.contrast
        return np.sqrt(histograms.astype(np.float32)) @ self._roots, contrast

    def adapt(self, picture: Picture, state: Array, rate: float) -> None:
        target, around = self._histograms(picture, state[None])
        self._adapted = self._adapted + rate * (target - self._adapted)
        self._around = self._around + _AROUND_HASTE * rate * (around - self._around)
        self._update()

    def _histograms(self, picture: Picture, states: Array) -> tuple[Array, Array]:
        inside, around = np.split(bins_at(picture, states, self._pattern.learned), [self._pattern.inside], axis=1)
        target = np.bincount(inside.ravel(), np.tile(self._pattern.kernel, len(states)), BINS) / len(states)
        return target, np.bincount(around.ravel(), minlength=BINS) / around.size

    def _update(self) -> None:
        self.histogram = model = _FIRST_LOOK * self._first + (1 - _FIRST_LOOK) * self._adapted
        self._roots, self._ours = np.sqrt(model).astype(np.float32), np.zeros(256, np.float32)
        self._ours[:BINS] = (model + _TARGET_PRIOR) / (model + self._around + _BOTH_PRIOR)
