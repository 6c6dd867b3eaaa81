"""A real lens, as ROS's camera_info describes it. Rays are in the optical axes: right, down and forward."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from wisecam_core import Angles, Lens, WiseCamError
from wisecam_core.arrays import Array

PLUMB_BOB, EQUIDISTANT = "plumb_bob", "equidistant"
_COEFFICIENTS = {PLUMB_BOB: (4, 5, 8, 12, 14), "rational_polynomial": (4, 5, 8, 12, 14), EQUIDISTANT: (4,)}
_OFF_AXIS = np.radians(np.linspace(0, 88, 353))
_CORNER_STRETCH = 1.5  # of the view through the middle; a fisheye's corners would leave the rest no pixels


@dataclass(frozen=True)
class CameraModel:
    """`lens` is camera_info's `k`; its pixels need not be square. With no distortion, it is a pinhole."""

    lens: Lens
    distortion: tuple[float, ...] = ()
    distortion_model: str = PLUMB_BOB

    def __post_init__(self) -> None:
        if self.is_pinhole:
            return
        if (counts := _COEFFICIENTS.get(self.distortion_model)) is None:
            raise WiseCamError(f"the distortion model {self.distortion_model!r} is none of {', '.join(_COEFFICIENTS)}")
        if len(self.distortion) not in counts or not math.isfinite(sum(self.distortion)):
            wanted = " or ".join(map(str, counts))
            raise WiseCamError(f"{self.distortion_model} takes {wanted} finite coefficients, not {self.distortion}")

    @classmethod
    def from_view(
        cls,
        size: tuple[int, int],
        hfov: float,
        vfov: float | None = None,
        centre: tuple[float, float] = (0.5, 0.5),
        distortion: tuple[float, ...] = (),
        distortion_model: str = PLUMB_BOB,
    ) -> CameraModel:
        """Without `vfov` the pixels are square. `centre` is in shares of the picture."""
        unit, (width, height) = cls(Lens(*size, 1.0, 1.0, 0.0, 0.0), distortion, distortion_model), size
        fx = width / 2 / unit._radius(hfov / 2)
        fy = height / 2 / unit._radius(vfov / 2) if vfov else fx
        return replace(unit, lens=Lens(width, height, fx, fy, centre[0] * width - 0.5, centre[1] * height - 0.5))

    @property
    def is_pinhole(self) -> bool:
        return self.distortion_model != EQUIDISTANT and not any(self.distortion)

    @cached_property
    def view(self) -> Angles:
        """Through the picture's middle, across and down."""
        if self.is_pinhole:
            return self.lens.view
        halves = self.lens.width / 2 / self.lens.fx, self.lens.height / 2 / self.lens.fy
        across, down = (2 * np.interp(halves, self._profile[1], self._profile[0])).tolist()
        return across, down

    @property
    def centre(self) -> tuple[float, float]:
        return (self.lens.cx + 0.5) / self.lens.width, (self.lens.cy + 0.5) / self.lens.height

    @property
    def reach(self) -> float:
        """The angle from the axis up to which the model holds. Polynomials fold back beyond what they were fit to."""
        return float(self._profile[0][-1])

    @cached_property
    def pinhole(self) -> Lens:
        """The pinhole of the same size, with square pixels, that shows all that this lens does."""
        if self.is_pinhole:
            return self.lens
        width, height = self.lens.width, self.lens.height
        along = np.linspace(0, 1, 17)
        rim = [(share, end) for share in along for end in (0, 1)]
        rays = self.to_rays(np.concatenate([rim, np.fliplr(rim)]) * (width, height) - 0.5)
        farthest = _CORNER_STRETCH * np.tan(np.divide(self.view, 2))
        plane = np.clip(rays[:, :2] / rays[:, 2:], -farthest, farthest)
        focal = float(((width, height) / np.ptp(plane, axis=0)).min())
        cx, cy = (np.subtract((width, height), 1 + focal * (plane.min(axis=0) + plane.max(axis=0))) / 2).tolist()
        return Lens(width, height, focal, focal, cx, cy)

    def resized(self, width: int, height: int) -> CameraModel:
        same = (width, height) == (self.lens.width, self.lens.height)
        return self if same else replace(self, lens=self.lens.resized(width, height))

    def zoomed(self, zoom: float) -> CameraModel:
        """As if the middle of the picture were enlarged, so that the distortion fades as it does in real lenses."""
        return self if zoom == 1 else replace(self, lens=self.lens.zoomed(zoom))

    def upside_down(self) -> CameraModel:
        lens = replace(self.lens, cx=self.lens.width - 1 - self.lens.cx, cy=self.lens.height - 1 - self.lens.cy)
        radial = (0, 1, 2, 3) if self.distortion_model == EQUIDISTANT else (0, 1, 4, 5, 6, 7)
        turned = tuple(term if index in radial else -term for index, term in enumerate(self.distortion))
        return replace(self, lens=lens, distortion=turned)

    def to_pixels(self, rays: Array) -> Array:
        return self._distort(rays) * (self.lens.fx, self.lens.fy) + (self.lens.cx, self.lens.cy)

    def to_rays(self, pixels: Array) -> Array:
        """Of unit length."""
        wanted = (pixels - np.array([self.lens.cx, self.lens.cy])) / (self.lens.fx, self.lens.fy)
        aim, rays = wanted, self._undistort_radially(wanted)
        for _ in range(0 if self.distortion_model == EQUIDISTANT else 4):  # for the small terms that are not radial
            aim = aim + wanted - self._distort(rays)
            rays = self._undistort_radially(aim)
        return rays

    def _distort(self, rays: Array) -> Array:
        if self.distortion_model == EQUIDISTANT:
            aside = np.hypot(rays[:, :1], rays[:, 1:2]) + 1e-12
            angle = np.arctan2(aside, rays[:, 2:])
            return rays[:, :2] / aside * angle * np.polyval([*self.distortion[::-1], 1.0], angle**2)
        if self.is_pinhole:
            return rays[:, :2] / rays[:, 2:]
        still = np.zeros(3)
        return cv2.projectPoints(rays[:, None], still, still, np.eye(3), np.array(self.distortion))[0].reshape(-1, 2)

    def _undistort_radially(self, points: Array) -> Array:
        radius = np.hypot(points[:, :1], points[:, 1:]) + 1e-12
        angle = np.interp(radius, self._profile[1], self._profile[0])
        return np.hstack([points / radius * np.sin(angle), np.cos(angle)])

    @cached_property
    def _profile(self) -> tuple[Array, Array]:
        """Angles from the axis, and their distances from the centre in focal lengths, for as long as those rise."""
        rays = np.column_stack([np.sin(_OFF_AXIS), np.zeros_like(_OFF_AXIS), np.cos(_OFF_AXIS)])
        radii = (self._distort(rays)[:, 0] - self._distort(rays * (-1, 1, 1))[:, 0]) / 2
        rising = 1 + int(np.logical_and.accumulate(np.diff(radii) > 0).sum())
        return _OFF_AXIS[:rising], radii[:rising]

    def _radius(self, angle: float) -> float:
        if angle > self.reach:
            raise WiseCamError(f"the distortion folds the picture back before a view of {math.degrees(2 * angle):.0f}°")
        return math.tan(angle) if self.is_pinhole else float(np.interp(angle, *self._profile))
