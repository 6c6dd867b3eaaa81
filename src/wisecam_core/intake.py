"""Makes any camera's picture a small pinhole one, once, before anything else looks at it."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from wisecam_core.arrays import Array, Picture
from wisecam_core.errors import WiseCamError
from wisecam_core.geometry import Lens
from wisecam_core.signals import Frame

WORKING_SIDE = 800  # pixels; nothing gains from a longer side
_SHORTEST_SIDE, _LARGEST, _MOST_OBLONG = 32, (8192, 4320), 8
_FISHEYE = "equidistant"
_MODELS = ("plumb_bob", "rational_polynomial", _FISHEYE)


def shrink(picture: Picture, longest_side: int, averaged: bool = True) -> Picture:
    """Unless `averaged`, it is quicker and aliases."""
    height, width = picture.shape[:2]
    if (factor := longest_side / max(width, height)) >= 1:
        return picture
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    # Halving is several times faster than averaging by any other factor, and what is left barely aliases.
    while averaged and picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size)


def check_size(width: float, height: float) -> None:
    shorter, longer = sorted((width, height))
    if not (shorter >= max(_SHORTEST_SIDE, longer / _MOST_OBLONG) and longer <= _LARGEST[0] and shorter <= _LARGEST[1]):
        raise WiseCamError(
            f"the picture has {width:g}×{height:g} pixels; it must have from {_SHORTEST_SIDE}×{_SHORTEST_SIDE} to "
            f"{_LARGEST[0]}×{_LARGEST[1]}, and be at most {_MOST_OBLONG} times as long as it is wide"
        )


def take_in(frame: Frame, distortion: tuple[float, ...] = (), model: str = "plumb_bob") -> Frame:
    """`distortion` and `model` are camera_info's `d` and `distortion_model`."""
    check_size(frame.picture.shape[1], frame.picture.shape[0])
    picture = shrink(frame.picture, WORKING_SIDE)
    lens = frame.lens.resized(picture.shape[1], picture.shape[0])
    if model == _FISHEYE or any(distortion):
        picture = cv2.remap(picture, *_undistortion(lens, distortion, model), cv2.INTER_LINEAR)
    return Frame(picture, frame.stamp, lens)


@lru_cache(maxsize=2)
def _undistortion(lens: Lens, distortion: tuple[float, ...], model: str) -> tuple[Array, Array]:
    if model not in _MODELS:
        raise WiseCamError(f"camera_info's distortion model {model!r} is none of {', '.join(_MODELS)}")
    if len(distortion) not in ((4,) if model == _FISHEYE else (4, 5, 8, 12, 14)):
        raise WiseCamError(f"camera_info has {len(distortion)} distortion coefficients, which {model} cannot have")
    library = cv2.fisheye if model == _FISHEYE else cv2
    size = lens.width, lens.height
    return library.initUndistortRectifyMap(
        lens.matrix, np.array(distortion), np.eye(3), lens.matrix, size, cv2.CV_16SC2
    )
