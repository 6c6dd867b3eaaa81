"""The ways of seeing that the paper compares itself with, each in place of the pipeline's detector and tracker."""

import math
from abc import ABC, abstractmethod
from collections import deque

import cv2
import numpy as np

from wisecam_core import Angles, Box, Frame, Observation
from wisecam_core.arrays import Picture
from wisecam_core.geometry import box_corners, box_middle, scale_box
from wisecam_detector.detection import Crop
from wisecam_detector.differencing import SIDE, Difference
from wisecam_detector.regional_flow import STRIDE, lucas_kanade
from wisecam_pipeline.pipeline import Pipeline
from wisecam_tracker import Sighting
from wisecam_tracker.follower import Report, critical_points
from wisecam_vision.intake import shrink

_YOLO_SIDE = 416  # pixels


class _EachFrame(Pipeline, ABC):
    """Detects the target anew in every frame."""

    @abstractmethod
    def _find(self, frame: Frame, gaze: Angles) -> Box | None: ...

    def detect(self, frame: Frame) -> None:
        pass

    def track(self, frame: Frame, gaze: Angles, zoom: float) -> Report:
        sighting = Sighting(box, 1.0, box_middle(box), box_corners(box)) if (box := self._find(frame, gaze)) else None
        points = critical_points(sighting, frame.lens, gaze) if sighting else None
        return Report(Observation(frame.stamp, gaze, points, frame.view), (0.0, 0.0), 1, 0, sighting, False, 0)


class Yolo(_EachFrame):
    """The network on the whole picture, at its usual size. The target is whoever is nearest to the last box."""

    _last: Box | None = None

    def _find(self, frame: Frame, gaze: Angles) -> Box | None:
        crop = Crop.whole(frame.lens)._replace(scale=_YOLO_SIDE / max(frame.picture.shape))
        if not (boxes := [one.box for one in self.detector.network.recognise(frame.picture, crop) if not one.faint]):
            return None
        last = box_middle(self._last or boxes[0])
        self._last = min(boxes, key=lambda box: math.dist(box_middle(box), last))
        return self._last


class _LargestMotion(_EachFrame):
    """Takes the largest moving area of each frame for the target. It does not look while the camera turns."""

    frames_needed: int
    _greys: deque[Picture]
    _gaze: Angles | None = None

    @abstractmethod
    def _moving(self) -> Picture: ...

    def _find(self, frame: Frame, gaze: Angles) -> Box | None:
        if gaze != self._gaze:
            self._greys = deque(maxlen=self.frames_needed)
        self._gaze, box = gaze, None
        self._greys.append(cv2.GaussianBlur(cv2.cvtColor(shrink(frame.picture, SIDE), cv2.COLOR_BGR2GRAY), (3, 3), 0))
        if len(self._greys) == self.frames_needed:
            moving = cv2.morphologyEx(self._moving(), cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
            outlines = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            if outlines and cv2.contourArea(largest := max(outlines, key=cv2.contourArea)) >= 20:
                box = scale_box(cv2.boundingRect(largest), frame.lens.width / moving.shape[1])
        return box


class Differencing(_LargestMotion):
    frames_needed = 3

    def _moving(self) -> Picture:
        oldest, middle, latest = self._greys
        return cv2.compare(cv2.min(cv2.absdiff(latest, middle), cv2.absdiff(middle, oldest)), 8, cv2.CMP_GT)


class OpticalFlow(_LargestMotion):
    """Lucas-Kanade over the whole frame."""

    frames_needed = 2

    def _moving(self) -> Picture:
        earlier, latest = self._greys
        everywhere = np.ones_like(latest)
        flow = lucas_kanade(Difference(everywhere, everywhere, earlier, latest, 0.0), everywhere, latest.size)
        moving = cv2.medianBlur((np.hypot(flow[..., 0], flow[..., 1]) > 0.6).view(np.uint8), 3)
        return cv2.resize(moving, None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_NEAREST)


WAYS_OF_SEEING: dict[str, type[Pipeline]] = {
    "wisecam": Pipeline,
    "differencing": Differencing,
    "flow": OpticalFlow,
    "yolo": Yolo,
}
