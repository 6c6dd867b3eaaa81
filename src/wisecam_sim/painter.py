"""Draws capsules and shadows into a view, in perspective and behind whatever stands nearer."""

import cv2
import numpy as np

from wisecam_core import Angles, Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import optical_axes
from wisecam_sim.figure import Capsules
from wisecam_vision.camera_model import CameraModel

_RING = np.column_stack([np.cos(np.linspace(0, 2 * np.pi, 10, False)), np.sin(np.linspace(0, 2 * np.pi, 10, False))])
_SUBPIXEL_BITS = 4
_NEAREST = 0.1  # m


class Painter:
    def __init__(self, camera: CameraModel, gaze: Angles, lens_height: float, ranges: Array) -> None:
        self._camera, self._ranges = camera, ranges
        self._origin, self._axes = np.array([0, 0, lens_height]), optical_axes(gaze)

    def draw(self, picture: Picture, body: Capsules, shadow: float = 0.0) -> Box | None:
        """Returns the body's whole box in the pinhole picture, also where it is outside; None if behind the lens."""
        ends = (body.ends - self._origin) @ self._axes
        if ends[..., 2].min() < _NEAREST + body.radii.max():
            return None
        # A ball's outline is a ring that faces the lens.
        ray = ends / np.linalg.norm(ends, axis=2, keepdims=True)
        across = ray[..., ::-1] * (1, 0, -1)
        across /= np.linalg.norm(across, axis=2, keepdims=True)
        rings = _RING @ np.stack([across, np.cross(ray, across)], axis=2) * body.radii[:, None, None, None]
        skin, lens = (ends[:, :, None] + rings).reshape(-1, 3), self._camera.pinhole
        straight = skin[:, :2] / skin[:, 2:] * (lens.fx, lens.fy) + (lens.cx + 0.5, lens.cy + 0.5)
        (left, top), (width, height) = straight.min(axis=0).tolist(), np.ptp(straight, axis=0).tolist()
        outlines = self._pixels(skin).reshape(len(ends), -1, 2)
        lit = self._pixels(ends[:, :, None] + 0.62 * rings - 0.25 * rings[:, :, 1:2]).reshape(len(ends), -1, 2)
        low, high = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))

        middle = body.ends.mean(axis=(0, 1))
        shade = self._ground_ring(middle, shadow)
        window = self._window(np.concatenate([[low, high], shade]))
        if picture[window].size and np.arccos(ray[..., 2].min()) < self._camera.reach:
            corner, canvas = (window[1].start, window[0].start), picture[window].copy()
            if len(shade):
                darkness = np.zeros(canvas.shape, np.uint8)
                _fill(darkness, _fixed(shade - corner), (48, 48, 48))
                canvas = cv2.multiply(canvas, 255 - cv2.blur(darkness, (7, 5)), scale=1 / 255)
            outlines, lit = _fixed(outlines - corner), _fixed(lit - corner)
            for index in np.argsort(-np.linalg.norm(ends.mean(axis=1), axis=1)):
                _fill(canvas, outlines[index], (0.8 * body.colours[index]).tolist())
                _fill(canvas, lit[index], body.colours[index].tolist())
            in_front = self._ranges[window] > np.hypot(*middle[:2]) - 0.1
            picture[window] = cv2.copyTo(canvas, in_front.view(np.uint8), picture[window].copy())
        return left, top, width, height

    def _pixels(self, points: Array) -> Array:
        return self._camera.to_pixels(points.reshape(-1, 3))

    def _ground_ring(self, middle: Array, radius: float) -> Array:
        ring = np.column_stack([middle[:2] + radius * _RING, np.zeros(len(_RING))])
        ring = (ring - self._origin) @ self._axes
        return self._pixels(ring) if radius and ring[:, 2].min() > _NEAREST else np.empty((0, 2))

    def _window(self, points: Array) -> tuple[slice, slice]:
        size = self._camera.lens.width, self._camera.lens.height
        (left, top), (right, bottom) = np.clip([points.min(axis=0) - 5, points.max(axis=0) + 6], 0, size).astype(int)
        return slice(top, bottom), slice(left, right)


def _fixed(points: Array) -> Array:
    return np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)


def _fill(canvas: Picture, points: Array, colour: tuple[int, int, int]) -> None:
    cv2.fillConvexPoly(canvas, cv2.convexHull(points), colour, cv2.LINE_AA, _SUBPIXEL_BITS)
