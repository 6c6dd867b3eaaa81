"""A place as seen from the lens, ray-cast once. A camera that only turns needs nothing more.

The map is azimuthal and equidistant about the point below the lens. Unlike an equirectangular one it
has no seam or pole where a camera looks, so a view's lookup can be computed coarsely and enlarged.
"""

import math

import cv2
import numpy as np

from wisecam_core import Angles
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import optical_axes
from wisecam_sim.places import Block, Place
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.undistortion import smooth_lookup

_REACH = math.radians(125)  # from straight down; the sky or ceiling goes on beyond
_LIGHT = (0.94, 0.82, 1.0)  # on faces across x, y and z
_FAR = 1e3


class Panorama:
    def __init__(self, place: Place, pixels_per_radian: float) -> None:
        self._scale = pixels_per_radian
        self._middle = round(_REACH * pixels_per_radian)
        axis = np.arange(-self._middle, self._middle + 1, dtype=np.float32) / np.float32(pixels_per_radian)
        bands = [_cast(place, *np.meshgrid(axis, band)) for band in np.array_split(axis, len(axis) // 32)]
        colours, self._ranges = (np.concatenate(part) for part in zip(*bands, strict=True))
        self._colours = cv2.GaussianBlur(colours, (0, 0), 0.6)

    def view(self, camera: CameraModel, gaze: Angles) -> tuple[Picture, Array]:
        """The picture, and for each pixel the level distance to whatever stands there."""

        def on_map(pixels: Array) -> Array:
            rays = camera.to_rays(pixels) @ optical_axes(gaze).T
            level = np.hypot(rays[:, :1], rays[:, 1:2]) + 1e-9
            return rays[:, :2] * np.arctan2(level, -rays[:, 2:]) / level * self._scale + self._middle

        lookup = smooth_lookup(camera.lens.width, camera.lens.height, on_map)
        return (
            cv2.remap(self._colours, lookup, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
            cv2.remap(self._ranges, lookup, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE),
        )


def _cast(place: Place, x: Array, y: Array) -> tuple[Picture, Array]:
    from_below = np.hypot(x, y).ravel() + np.float32(1e-6)
    level = np.sin(from_below)
    rays = np.stack([x.ravel() * level / from_below, y.ravel() * level / from_below, -np.cos(from_below)])
    rays[rays == 0] = 1e-9
    origin = np.array([0, 0, place.lens_height], np.float32)[:, None]
    nearest, owner = np.full(x.size, _FAR, np.float32), np.full(x.size, -1, np.int8)
    inverse = 1 / rays
    for index, block in enumerate(place.blocks):
        first, second = ((corner[:, None] - origin) * inverse for corner in _corners(block))
        enters, leaves = np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)
        hit = np.flatnonzero((enters > 0) & (enters <= leaves) & (enters < nearest))
        nearest[hit], owner[hit] = enters[hit], index
    colours = np.array((246, 228, 206), np.float32) - np.clip(rays[2], 0, 0.6)[:, None] * np.array(
        (20, 100, 170), np.float32
    )
    points = origin + rays * nearest
    for index in np.unique(owner[owner >= 0]):
        hit = np.flatnonzero(owner == index)
        colours[hit] = _paint(place.blocks[index], points[:, hit])
    ranges = np.where(points[2] > 0.02, nearest * np.abs(level), np.float32(_FAR))
    return np.clip(colours, 0, 255).astype(np.uint8).reshape(*x.shape, 3), ranges.reshape(x.shape)


def _corners(block: Block) -> Array:
    return np.array([block.x, block.y, block.z], np.float32).T


def _paint(block: Block, points: Array) -> Array:
    low, high = _corners(block)[..., None]
    face = np.minimum(np.abs(points - low), np.abs(points - high)).argmin(axis=0)
    x, y, z = (high - points) / (block.texture.metres or high - low)
    across, down = np.where(face == 1, x, y), np.where(face == 2, x, z)
    side = len(block.texture.pixels)
    colours = block.texture.pixels[(down * side).astype(int) % side, (across * side).astype(int) % side]
    dimmer_near_ground = np.where(face == 2, 1.0, 1 - 0.25 * np.exp(-3 * np.abs(points[2])))
    return colours * (np.take(_LIGHT, face) * dimmer_near_ground)[:, None]
