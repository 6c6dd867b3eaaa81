"""Makes any camera's picture a small pinhole one with square pixels, before anything looks at it."""

from dataclasses import dataclass

import cv2

from wisecam_core import Frame, WiseCamError
from wisecam_core.arrays import Picture
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.undistortion import Undistorted, border

WORKING_SIDE = 800  # pixels; nothing gains from a longer side
_SHORTEST_SIDE, _LARGEST, _MOST_OBLONG = 32, (8192, 4320), 8
_SQUARE_ENOUGH = 0.02


@dataclass(frozen=True)
class RawFrame:
    """A picture as the lens drew it."""

    picture: Picture
    stamp: float  # of exposure
    camera: CameraModel  # of any size; the picture's own counts


def fitted(width: int, height: int, longest_side: int) -> tuple[int, int]:
    """That size, unless it is too long."""
    factor = min(longest_side / max(width, height), 1)
    return max(round(width * factor), 1), max(round(height * factor), 1)


def shrink(picture: Picture, longest_side: int, averaged: bool = True) -> Picture:
    """Unless `averaged`, it is quicker and aliases."""
    size = fitted(picture.shape[1], picture.shape[0], longest_side)
    picture = _halved(picture, size) if averaged else picture
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size)


def _halved(picture: Picture, least: tuple[int, int]) -> Picture:
    """Halving is several times faster than averaging by any other factor, and what is left barely aliases."""
    while picture.shape[1] >= 2 * least[0] and picture.shape[0] >= 2 * least[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return picture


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
    camera = (raw := scaled_down(raw)).camera
    if camera.is_pinhole:
        return Frame(raw.picture, raw.stamp, camera.lens)
    return Frame(Undistorted(raw.picture, camera), raw.stamp, camera.pinhole, border(camera), camera.view)


def reduced(frame: Frame, side: int, averaged: bool = True) -> Picture:
    """With `side` pixels along its longer side; and more if it has a border, so that people come out no smaller."""
    side, pixels = 16 * round(side * frame.lens.height / frame.height_within_border / 16), frame.pixels
    if not isinstance(pixels, Undistorted):
        return shrink(frame.picture, side, averaged)
    size = fitted(frame.lens.width, frame.lens.height, side)
    return pixels.resized(size, _halved(pixels.drawn, size) if averaged else pixels.drawn)
