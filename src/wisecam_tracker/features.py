"""Patches of the picture, and the gradient and colour features that the filters work on."""

from functools import cache

import cv2
import numpy as np

from wisecam_core import Box, Frame
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import scale_box
from wisecam_vision.background import BackgroundModel

CELL = 4  # pixels
_ORIENTATIONS = 9
_NOISE_ENERGY, _STRONGEST = 4000, np.float32(0.35)  # of a cell's gradients, before and after normalising
_DETAILED = 0.9  # of a patch's pixels, that the small picture must have
# Brightness, red against green and yellow against blue, weighted to count about as much as the gradients.
_OPPONENTS = np.array([[0.25, 0.25, 0.25], [0.0, -1.2, 1.2], [-1.2, 0.6, 0.6]], np.float32) / 255


def cut(picture: Picture, window: Box, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE) -> Picture:
    across, down = window[2] / size[0], window[3] / size[1]
    to_picture = np.array([[across, 0, window[0] + across / 2 - 0.5], [0, down, window[1] + down / 2 - 0.5]])
    return cv2.warpAffine(picture, to_picture, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def cut_from_frame(frame: Frame, window: Box, size: tuple[int, int]) -> Picture:
    """Takes only the pixels that it needs. Those at the picture's edge go on beyond it."""
    (left, top, width, height), lens = window, frame.lens
    columns, rows = (
        slice(min(max(int(start) - 1, 0), room - 1), max(int(start + side) + 2, 1))
        for start, side, room in ((left, width, lens.width), (top, height, lens.height))
    )
    return cut(frame.pixels[rows, columns], (left - columns.start, top - rows.start, width, height), size)


def patch(scene: BackgroundModel, window: Box, size: tuple[int, int]) -> Picture:
    """From the small picture where that has detail enough, because it does not alias."""
    if window[3] * scene.scale > _DETAILED * size[1]:
        return scene.evenly_exposed(cut(scene.small, scale_box(window, scene.scale), size))
    return scene.evenly_exposed(cut_from_frame(scene.frame, window, size))


def gradients(picture: Picture) -> Array:
    """Histograms of oriented gradients, as (orientations, rows, columns) of cells, normalised locally."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(across, down)
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    bins = (angle * np.float32(_ORIENTATIONS / np.pi) + np.float32(0.5)).astype(np.int32)
    slots = bins * (rows * columns) + _cell_of_pixel(rows, columns)
    sums = np.bincount(slots.ravel(), strength.ravel(), (2 * _ORIENTATIONS + 1) * rows * columns)
    counts = sums.astype(np.float32).reshape(-1, rows, columns)
    cells = counts[:_ORIENTATIONS] + counts[_ORIENTATIONS:-1]
    cells[0] += counts[-1]
    energy = cv2.blur(np.einsum("ijk,ijk->jk", cells, cells), (3, 3))
    return np.minimum(cells / np.sqrt(4 * energy + _NOISE_ENERGY), _STRONGEST)


def gradients_and_colour(picture: Picture) -> Array:
    cells = cv2.resize(picture, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
    colour = cv2.transform(cells.astype(np.float32), _OPPONENTS).transpose(2, 0, 1)
    features = np.concatenate([gradients(picture), colour])
    return features - features.mean(axis=(1, 2), keepdims=True)


@cache
def _cell_of_pixel(rows: int, columns: int) -> Array:
    return np.arange(rows * columns, dtype=np.int32).reshape(rows, columns).repeat(CELL, 0).repeat(CELL, 1)
