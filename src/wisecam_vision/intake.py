"""Makes any camera's picture a small pinhole one with square pixels, before anything looks at it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from wisecam_core import Angles, Frame, Lens, WiseCamError
from wisecam_core.arrays import Array, Picture
from wisecam_vision.camera_model import CameraModel

WORKING_SIDE = 800  # pixels; nothing gains from a longer side
_SHORTEST_SIDE, _LARGEST, _MOST_OBLONG = 32, (8192, 4320), 8
_SQUARE_ENOUGH = 0.02
_COARSE = 8  # pixels between a lookup's exactly computed points


@dataclass(frozen=True)
class RawFrame:
    """A picture as the lens drew it."""

    picture: Picture
    stamp: float  # of exposure
    camera: CameraModel  # of any size; the picture's own counts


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


def scaled_down(raw: RawFrame) -> RawFrame:
    """Small, and no longer squeezed."""
    check_size(*raw.picture.shape[1::-1])
    picture = shrink(raw.picture, WORKING_SIDE)
    lens = raw.camera.resized(*picture.shape[1::-1]).lens
    if abs(lens.fx / lens.fy - 1) > _SQUARE_ENOUGH:
        focal = min(lens.fx, lens.fy)
        size = round(lens.width * focal / lens.fx), round(lens.height * focal / lens.fy)
        if min(size) < max(_SHORTEST_SIDE, max(size) / _MOST_OBLONG):
            raise WiseCamError(
                f"by its lens the picture is squeezed from {size[0]}×{size[1]} pixels; check vfov_deg or camera_info"
            )
        picture = cv2.resize(picture, size)
    return RawFrame(picture, raw.stamp, raw.camera.resized(*picture.shape[1::-1]))


def upright(raw: RawFrame) -> RawFrame:
    """Of a picture that came upside down."""
    return RawFrame(cv2.rotate(raw.picture, cv2.ROTATE_180), raw.stamp, raw.camera.upside_down())


def take_in(raw: RawFrame) -> Frame:
    raw = scaled_down(raw)
    if raw.camera.is_pinhole:
        return Frame(raw.picture, raw.stamp, raw.camera.lens)
    maps, lens, border, view = _undistortion(raw.camera)
    return Frame(cv2.remap(raw.picture, *maps, cv2.INTER_LINEAR), raw.stamp, lens, border, view)


def reduced(frame: Frame, side: int, averaged: bool = True) -> Picture:
    """With `side` pixels along its longer side; and more if it has a border, so that people come out no smaller."""
    return shrink(frame.picture, 16 * round(side * frame.lens.height / frame.height_within_border / 16), averaged)


def smooth_lookup(width: int, height: int, exact: Callable[[Array], Array]) -> Array:
    """A smooth function of (pixels, xy) for every pixel of a picture, from a few of them."""
    columns, rows = (math.ceil(side / _COARSE) + 2 for side in (width, height))
    pixels = np.dstack(np.meshgrid(*((np.arange(count) - 0.5) * _COARSE - 0.5 for count in (columns, rows))))
    coarse = exact(pixels.reshape(-1, 2)).reshape(rows, columns, -1).astype(np.float32)
    return cv2.resize(coarse, None, fx=_COARSE, fy=_COARSE)[_COARSE : _COARSE + height, _COARSE : _COARSE + width]


@lru_cache(maxsize=16)
def _undistortion(camera: CameraModel) -> tuple[tuple[Array, Array], Lens, Picture, Angles]:
    lens = camera.pinhole

    def source(pixels: Array) -> Array:
        plane = (pixels - (lens.cx, lens.cy)) / (lens.fx, lens.fy)
        beyond = np.maximum(np.hypot(*plane.T) / math.tan(camera.reach), 1.0)[:, None]
        folded = camera.to_pixels(np.hstack([plane / beyond, np.ones_like(beyond)]))
        return (folded - (camera.lens.cx, camera.lens.cy)) * beyond + (camera.lens.cx, camera.lens.cy)

    lookup = smooth_lookup(lens.width, lens.height, source)
    border = ~cv2.inRange(lookup, (-1, -1), (lens.width, lens.height))
    # Drawn out from the picture's rim, the border has no edge of its own.
    lookup = np.clip(lookup, 0, np.array([lens.width, lens.height], np.float32) - 1.05)
    return cv2.convertMaps(lookup, None, cv2.CV_16SC2), lens, border, camera.view
