"""The interface of all trackers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Angles, Box, Frame, Lens, WiseCamError
from wisecam_core.arrays import Array, Picture
from wisecam_core.clock import SteadyClock
from wisecam_core.geometry import clip_box, scale_box, shared_area
from wisecam_detector.detection import Crop, Detection, Detections
from wisecam_vision.background import BackgroundModel
from wisecam_vision.intake import WORKING_SIDE, shrink

_CHECK_EVERY = 0.5  # s between the network's looks at the target


@dataclass(frozen=True)
class Sighting:
    box: Box
    confidence: float  # 0 to 1
    centroid: tuple[float, float]  # of the pixels within the contour
    contour: Array  # (points, xy)
    angle: float = 0.0  # of the box, for trackers that follow a roll; clockwise in the picture
    size: tuple[float, float] | None = None  # before that roll; `box` is the upright one around it
    is_round: bool = False
    particles: Array | None = None  # (particles, x y width height angle)

    @property
    def sides(self) -> tuple[float, float]:
        return self.size or self.box[2:]


class Verdict(NamedTuple):
    """After a look by the network."""

    sighting: Sighting | None  # in the latest frame
    looked: bool = False  # where the target is
    own: Detection | None = None  # the target, if it found them


class Tracker(ABC):
    """`start` and `update` take bare pictures. A caller who keeps a BackgroundModel uses `begin` and `follow`."""

    needs_background = True
    knows_neighbours = False  # then it finds the target again by itself, among what the network recognises
    is_hidden = False  # behind one of those neighbours

    def __init__(self, hfov: float = math.radians(62)) -> None:
        if not 0 < hfov < math.pi:
            raise WiseCamError(f"hfov must be between 0 and π radians, not {hfov}")
        self._hfov, self._clock = hfov, SteadyClock()
        self._scene: BackgroundModel | None = None
        self._answered_at = -math.inf  # the stamp of the latest frame that the network has looked at

    @abstractmethod
    def begin(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float] = (0.0, 0.0)) -> None: ...

    @abstractmethod
    def follow(self, scene: BackgroundModel) -> Sighting | None: ...

    def resume(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float]) -> None:
        """Begin again, on the same person."""
        self.begin(scene, box, velocity)

    @abstractmethod
    def recognises(self, scene: BackgroundModel, box: Box) -> bool:
        """Whether a box that the detector found looks like the target."""

    def is_all_theirs(self, scene: BackgroundModel, box: Box) -> bool:
        """Whether it holds the target and nobody else."""
        return self.recognises(scene, box)

    def wanted_crop(self, scene: BackgroundModel) -> Crop | None:
        """Where the network should look now."""
        box, is_due = self.whereabouts, scene.frame.stamp - self._answered_at >= _CHECK_EVERY
        return Crop.around(box, scene.frame.lens) if box and is_due else None

    def correct(self, detections: Detections, scenes: Sequence[BackgroundModel], sighting: Sighting | None) -> Verdict:
        """`scenes` run from the frame that the network looked at to the latest, which the `sighting` is in."""
        box, self._answered_at = scenes[0].target, detections.stamp
        if box is None or detections.crop is None or not detections.crop.shows(box):
            return Verdict(sighting)
        return Verdict(sighting, True, next((one for one in detections.found if shared_area(one.box, box)), None))

    @property
    def has_neighbours(self) -> bool:
        return False

    @property
    def patience(self) -> float:
        """For how many seconds it could do without another frame."""
        return 0.0

    @property
    def unsure_for(self) -> float:
        """For how many seconds the box's size and shape have gone unchecked."""
        return 0.0

    @property
    @abstractmethod
    def whereabouts(self) -> Box | None:
        """Where the target is believed to be, seen or not."""

    def start(self, frame: Picture, stamp: float, box: Box) -> None:
        """A BGR picture, its time in seconds, and the target's (left, top, width, height) in pixels."""
        taken = self._take(frame, stamp)
        if not np.isfinite(box).all() or min(clip_box(box, *frame.shape[1::-1])[2:]) < 2:
            raise WiseCamError(f"the box {box} does not cover any of the {frame.shape[1]}×{frame.shape[0]} picture")
        self._scene = BackgroundModel(self.needs_background)
        self._scene.see(taken)
        self.begin(self._scene, scale_box(box, taken.lens.width / frame.shape[1]))
        self._scene.learn(self.whereabouts)

    def update(self, frame: Picture, stamp: float, gaze: Angles | None = None) -> Box | None:
        """The target's box, or None when they are not seen. The gaze helps across fast turns."""
        if self._scene is None:
            raise WiseCamError("call start() before update()")
        taken = self._take(frame, stamp)
        self._scene.see(taken, None if gaze is None else (gaze[0], gaze[1]))
        sighting = self._step(self._scene)
        self._scene.learn(self.whereabouts)
        return scale_box(sighting.box, frame.shape[1] / taken.lens.width) if sighting else None

    def _step(self, scene: BackgroundModel) -> Sighting | None:
        return self.follow(scene)

    def _take(self, picture: Picture, stamp: float) -> Frame:
        if not isinstance(picture, np.ndarray):
            raise WiseCamError(f"a frame must be a NumPy array, not {type(picture).__name__}; has the video ended?")
        if picture.dtype != np.uint8 or picture.ndim < 2 or picture.shape[2:] not in ((), (3,)):
            raise WiseCamError(f"a frame must be 8-bit BGR or grey, not {picture.dtype} of shape {picture.shape}")
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        small = shrink(picture, WORKING_SIDE)
        lens = Lens.from_view(picture.shape[1], picture.shape[0], self._hfov).resized(*small.shape[1::-1])
        return Frame(small, self._clock.steady(stamp), lens)
