"""Pinhole geometry between pixels and panoramic angles.

The head pans about the vertical, then tilts. "Ahead, left, up" are the axes of REP 103.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from wisecam_core.arrays import Array

Angles = tuple[float, float]  # pan, tilt
Box = tuple[float, float, float, float]  # left, top, width, height, in pixels

_FARTHEST = 1e5  # pixels
_NEAREST_DEPTH = 0.05  # what lies beside or behind the lens projects far outside, on its own side


def wrap(angle: Any) -> Any:
    """The same direction within ±π. Takes floats and arrays."""
    return (angle + math.pi) % math.tau - math.pi


def nearest_turn(angle: float, reference: float) -> float:
    """The same direction as `angle`, counted in the turn that lies nearest to `reference`."""
    return angle + math.tau * round((reference - angle) / math.tau)


def clamp(pose: Angles, pan_range: Angles, tilt_range: Angles) -> Angles:
    return min(max(pose[0], pan_range[0]), pan_range[1]), min(max(pose[1], tilt_range[0]), tilt_range[1])


def in_camera_axes(pan_offset: Any, tilt: Any, gaze_tilt: Any, maths: Any = math) -> tuple[Any, Any, Any]:
    """A direction as a unit vector (ahead, left, up) of the camera. `maths` is math, numpy or torch."""
    level, rise = maths.cos(tilt), maths.sin(tilt)
    cosine, sine = maths.cos(gaze_tilt), maths.sin(gaze_tilt)
    forward = level * maths.cos(pan_offset)
    return forward * cosine + rise * sine, level * maths.sin(pan_offset), rise * cosine - forward * sine


def angle_between(first: Angles, second: Angles) -> float:
    ahead, left, up = in_camera_axes(first[0] - second[0], first[1], second[1])
    return math.atan2(math.hypot(left, up), ahead)


def to_plane(gaze: Angles, direction: Angles) -> tuple[float, float]:
    """Where a direction meets the plane one unit ahead of the lens: left, up."""
    ahead, left, up = in_camera_axes(direction[0] - gaze[0], direction[1], gaze[1])
    ahead = max(ahead, _NEAREST_DEPTH)
    return left / ahead, up / ahead


def from_plane(gaze_pan: Any, gaze_tilt: Any, left: Any, up: Any) -> tuple[Any, Any]:
    """The inverse of `to_plane`, for floats and arrays. The pan stays within half a turn of the gaze's."""
    cosine, sine = np.cos(gaze_tilt), np.sin(gaze_tilt)
    forward, rise = cosine - up * sine, sine + up * cosine
    return gaze_pan + np.arctan2(left, forward), np.arctan2(rise, np.hypot(forward, left))


def optical_axes(gaze: Angles) -> Array:
    """Columns: the picture's right, down and forward, in the base's ahead, left and up."""
    cos_pan, sin_pan = math.cos(gaze[0]), math.sin(gaze[0])
    cos_tilt, sin_tilt = math.cos(gaze[1]), math.sin(gaze[1])
    return np.array(
        [
            [sin_pan, cos_pan * sin_tilt, cos_pan * cos_tilt],
            [-cos_pan, sin_pan * sin_tilt, sin_pan * cos_tilt],
            [0.0, -cos_tilt, sin_tilt],
        ]
    )


def vertical_view(hfov: float, aspect: float) -> float:
    """The vertical field of view of a picture whose width over height is `aspect`."""
    return 2 * math.atan(math.tan(hfov / 2) / aspect)


@dataclass(frozen=True)
class Lens:
    """A pinhole camera's intrinsics. As in ROS and OpenCV, a pixel's centre has whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_view(cls, width: int, height: int, hfov: float) -> Lens:
        focal = width / 2 / math.tan(hfov / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def view(self) -> Angles:
        return 2 * math.atan(self.width / 2 / self.fx), 2 * math.atan(self.height / 2 / self.fy)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    @property
    def to_rays(self) -> Array:
        """The inverse of `matrix`."""
        return np.array(
            [[1 / self.fx, 0.0, -self.cx / self.fx], [0.0, 1 / self.fy, -self.cy / self.fy], [0.0, 0.0, 1.0]]
        )

    def resized(self, width: int, height: int) -> Lens:
        across, down = width / self.width, height / self.height
        centre = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Lens(width, height, self.fx * across, self.fy * down, *centre)

    def zoomed(self, zoom: float) -> Lens:
        return Lens(self.width, self.height, self.fx * zoom, self.fy * zoom, self.cx, self.cy)

    def to_angles(self, gaze: Angles, x: float, y: float) -> Angles:
        pan, tilt = from_plane(*gaze, (self.cx - x) / self.fx, (self.cy - y) / self.fy)
        return float(pan), float(tilt)

    def to_pixel(self, gaze: Angles, direction: Angles) -> tuple[float, float]:
        left, up = to_plane(gaze, direction)
        return self.cx - left * self.fx, self.cy - up * self.fy

    def homography(self, gaze: Angles, other: Lens, other_gaze: Angles) -> Array:
        """Maps this lens's pixels at `gaze` to the other's, for two cameras at one point."""
        turn = optical_axes(other_gaze).T @ optical_axes(gaze)
        return other.matrix @ turn @ self.to_rays


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = shared_area(a, b)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared) if shared else 0.0


def shared_area(a: Box, b: Box) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0.0) * max(height, 0.0)


def clip_box(box: Box, width: float, height: float) -> Box:
    """The part of a box inside a picture; its sides are 0 if there is none."""
    left, top = min(max(box[0], 0.0), width), min(max(box[1], 0.0), height)
    return left, top, max(min(box[0] + box[2], width) - left, 0.0), max(min(box[1] + box[3], height) - top, 0.0)


def share_within(box: Box, width: float, height: float) -> float:
    return shared_area(box, (0.0, 0.0, width, height)) / (box[2] * box[3])


def scale_box(box: Box, factor: float) -> Box:
    return box[0] * factor, box[1] * factor, box[2] * factor, box[3] * factor


def box_middle(box: Box) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def carry_box(box: Box, homography: Array) -> Box:
    """The upright box around the mapped ellipse within it. One around the corners would grow with every roll."""
    (x, y), half_width, half_height = box_middle(box), box[2] / 2, box[3] / 2
    sides = np.array([(-half_width, 0, 1), (half_width, 0, 1), (0, -half_height, 1), (0, half_height, 1)])
    sides = (sides + (x - 0.5, y - 0.5, 0)) @ homography.T
    left, right, top, bottom = sides[:, :2] / np.maximum(sides[:, 2:], _NEAREST_DEPTH) + 0.5
    # Behind the camera, turn after turn would fling it ever farther, until its sides were lost in rounding.
    x, y = ((left + right + top + bottom) / 4).clip(-_FARTHEST, _FARTHEST).tolist()
    width, height = np.hypot(right - left, bottom - top).clip(min(*box[2:], 1.0), _FARTHEST).tolist()
    return box_around(x, y, width, height)


def box_around(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, width, height


def box_slices(box: Box, margin: float = 0.0) -> tuple[slice, slice]:
    """Rows and columns of a box, grown on every side by `margin` times its mean side."""
    grow = margin * math.sqrt(box[2] * box[3])
    left, top, right, bottom = box[0] - grow, box[1] - grow, box[0] + box[2] + grow, box[1] + box[3] + grow
    return slice(max(round(top), 0), max(round(bottom), 0)), slice(max(round(left), 0), max(round(right), 0))


def box_corners(box: Box) -> Array:
    return box[:2] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:]
