"""The pictures that calibration has taken at rest, and where each of them points."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from wisecam_calibration.lens_fit import fit_lens, misfit, turn_between
from wisecam_core import Angles, WiseCamError
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import optical_axes
from wisecam_vision.camera_model import EQUIDISTANT, CameraModel
from wisecam_vision.registration import Landmarks, Pair, landmarks, matches

_SLACK = 0.02  # of the width, by which a barrel lens's matches may miss a pinhole's
_TELLING = 0.04  # of the picture: a shift that says something of the lens


class Lost(WiseCamError):
    """A picture has nothing in common with the earlier ones."""


@dataclass(eq=False)
class View:
    landmarks: Landmarks
    links: list[tuple[View, Pair]]  # to earlier views; the first is the best
    rotation: Array  # from its optical axes to those at home


class Views:
    """The first one is home. Until `fit` is called, angles are as rough as the guess of the view."""

    def __init__(self, picture: Picture, again: Picture, hfov: float, tilt: float, known: CameraModel | None) -> None:
        """Of two pictures from home, a guess of the view and of the tilt there, and the lens if that is given."""
        self.picture, self.tilt, self._known = picture, tilt, known
        self._size = picture.shape[1], picture.shape[0]
        guess = CameraModel.from_view(self._size, hfov, distortion=(0.1, 0.0, 0.0, 0.0), distortion_model=EQUIDISTANT)
        self.camera, self.view_error = known.resized(*self._size) if known else guess, 0.0
        self._all = [View(landmarks(picture), [], np.eye(3))]
        if matches(self._all[0].landmarks, landmarks(again)) is None:
            raise WiseCamError("the picture has too little detail to measure from; add light, or aim at something else")

    @property
    def latest(self) -> View:
        return self._all[-1]

    def add(self, picture: Picture) -> View:
        if picture.shape[1::-1] != self._size:
            raise WiseCamError("the picture's size changed in mid-calibration")
        seen, links = landmarks(picture), list[tuple[View, Pair]]()
        usual = list(dict.fromkeys([self._all[0], self.latest]))
        for earlier in usual + [view for view in reversed(self._all) if view not in usual]:
            if (not links or earlier in usual) and (pair := matches(earlier.landmarks, seen, _SLACK * self._size[0])):
                links.append((earlier, pair))
        if not links:
            raise Lost("the picture has nothing in common with the ones before; was the view blocked, or too plain?")
        self._all.append(view := View(seen, links, np.eye(3)))
        self._place(view)
        return view

    def fit(self) -> None:
        pairs = [pair for view in self._all for _, pair in view.links if self._shift(pair) > _TELLING]
        if not pairs:
            return
        fitted, error = fit_lens(pairs, self._size)
        if self._known:  # a wrong focal length fits the points nearly as well, so the views are compared
            self.view_error = max(abs(self.camera.view[0] / fitted.view[0] - 1) - 3 * error, 0.0)
        else:
            self.camera, self.view_error = fitted, error
            for view in self._all[1:]:
                self._place(view)

    def level(self, pans: list[tuple[View, View]]) -> None:
        """A pan turns about the vertical, so these moves show how the camera is tilted."""
        turns = np.array([cv2.Rodrigues(after.rotation @ before.rotation.T)[0].ravel() for before, after in pans])
        _, down, forward = np.sign(turns[:, 1]) @ turns
        self.tilt = math.atan2(-forward, down)

    def offset(self, view: View) -> Angles:
        """Its pan and tilt from home."""
        right, down, forward = (optical_axes((0.0, self.tilt)) @ view.rotation).T
        return math.atan2(right[0], -right[1]), math.atan2(forward[2], -down[2]) - self.tilt

    def turn(self, before: View, after: View) -> Array:
        return np.subtract(self.offset(after), self.offset(before))

    def lens_error(self, views: list[View]) -> float:
        """The angle by which the lens misplaces what these views show."""
        errors = [misfit(pair, self.camera) for one in views for _, pair in one.links if self._shift(pair) > _TELLING]
        return float(np.mean(errors)) if errors else math.inf

    def _place(self, view: View) -> None:
        earlier, pair = view.links[0]
        view.rotation = earlier.rotation @ turn_between(pair, self.camera)

    def _shift(self, pair: Pair) -> float:
        return float(np.abs(np.median(pair[1] - pair[0], axis=0) / self._size).max())
