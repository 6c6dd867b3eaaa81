"""Redraws a lens's picture as a pinhole would have, and only as much of it as is looked at."""

import math
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from wisecam_core.arrays import Array, Picture
from wisecam_vision.camera_model import CameraModel

_COARSE = 8  # pixels between a lookup's exactly computed points


class Undistorted:
    """`Pixels`. The whole costs more than following someone in it, and most frames need only a small copy."""

    def __init__(self, drawn: Picture, camera: CameraModel) -> None:
        self.drawn, self._camera = drawn, camera
        self.shape = camera.pinhole.height, camera.pinhole.width, *drawn.shape[2:]

    def __getitem__(self, part: tuple[slice, slice]) -> Picture:
        whole, fractions = (one[part] for one in _maps(self._camera, self.shape[1::-1], self.drawn.shape[1::-1]))
        if not fractions.size:
            return np.zeros((*fractions.shape, *self.shape[2:]), np.uint8)
        return cv2.remap(self.drawn, whole, fractions, cv2.INTER_LINEAR)

    def resized(self, size: tuple[int, int], drawn: Picture) -> Picture:
        """From a copy of `drawn` of any size."""
        return cv2.remap(drawn, *_maps(self._camera, size, drawn.shape[1::-1]), cv2.INTER_LINEAR)


@lru_cache(maxsize=16)
def border(camera: CameraModel) -> Picture:
    """The mask of where the pinhole picture shows nothing."""
    size = camera.pinhole.width, camera.pinhole.height
    return ~cv2.inRange(_lookup(camera, size), (-1, -1), size)


def smooth_lookup(width: int, height: int, exact: Callable[[Array], Array]) -> Array:
    """A smooth function of (pixels, xy) for every pixel of a picture, from a few of them."""
    columns, rows = (math.ceil(side / _COARSE) + 2 for side in (width, height))
    pixels = np.dstack(np.meshgrid(*((np.arange(count) - 0.5) * _COARSE - 0.5 for count in (columns, rows))))
    coarse = exact(pixels.reshape(-1, 2)).reshape(rows, columns, -1).astype(np.float32)
    return cv2.resize(coarse, None, fx=_COARSE, fy=_COARSE)[_COARSE : _COARSE + height, _COARSE : _COARSE + width]


def _lookup(camera: CameraModel, size: tuple[int, int]) -> Array:
    """For each pixel of a pinhole picture of that size, where the lens drew it."""
    lens = camera.pinhole.resized(*size)

    def source(pixels: Array) -> Array:
        plane = (pixels - (lens.cx, lens.cy)) / (lens.fx, lens.fy)
        beyond = np.maximum(np.hypot(*plane.T) / math.tan(camera.reach), 1.0)[:, None]
        folded = camera.to_pixels(np.hstack([plane / beyond, np.ones_like(beyond)]))
        return (folded - (camera.lens.cx, camera.lens.cy)) * beyond + (camera.lens.cx, camera.lens.cy)

    return smooth_lookup(lens.width, lens.height, source)


@lru_cache(maxsize=32)
def _maps(camera: CameraModel, size: tuple[int, int], drawn: tuple[int, int]) -> tuple[Array, Array]:
    sides = np.array(drawn, np.float32)
    scale = sides / np.array([camera.lens.width, camera.lens.height], np.float32)
    lookup = (_lookup(camera, size) + 0.5) * scale - 0.5
    # Drawn out from the picture's rim, the border has no edge of its own.
    return cv2.convertMaps(np.clip(lookup, 0, sides - 1.05), None, cv2.CV_16SC2)
