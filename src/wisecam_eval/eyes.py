"""Ways of seeing the target in closed loop: WiseCam's, and the two that the paper compares it with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from wisecam_core import Angles, Box, Frame, Observation
from wisecam_core.arrays import Picture
from wisecam_core.geometry import box_corners, box_middle, scale_box
from wisecam_detector.detector import Detector, DetectorSettings
from wisecam_detector.differencing import SIDE, Difference
from wisecam_detector.regional_flow import STRIDE, lucas_kanade
from wisecam_tracker import Sighting
from wisecam_tracker.follower import Follower, Report, Selection, critical_points
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.intake import shrink


class Seen(NamedTuple):
    observation: Observation
    target: int
    box: Box | None


class Eyes(Protocol):
    def see(self, frame: Frame, gaze: Angles) -> Seen: ...


class WiseCamEyes:
    """The detector and tracker nodes' work, in the order in which their messages arrive."""

    def __init__(self, tracker: TrackerSettings | None = None) -> None:
        self._detector, self.follower = Detector(DetectorSettings()), Follower(tracker or TrackerSettings())

    def step(self, frame: Frame, gaze: Angles, selection: Selection | None = None, zoom: float = 1.0) -> Report:
        report = self.follower.step(frame, gaze, selection, zoom)
        if self._detector.looks_at(frame.stamp, report.wants_detections):
            self.follower.offer(self._detector.detect(frame))
        return report

    def see(self, frame: Frame, gaze: Angles) -> Seen:
        report = self.step(frame, gaze)
        return Seen(report.observation, report.target, report.sighting.box if report.sighting else None)


class _LargestMotion(ABC):
    """Takes the largest moving area of each frame for the target. It does not look while the camera turns."""

    frames_needed: int

    def __init__(self) -> None:
        self._greys: deque[Picture] = deque(maxlen=self.frames_needed)
        self._gaze: Angles | None = None

    @abstractmethod
    def _moving(self) -> Picture: ...

    def see(self, frame: Frame, gaze: Angles) -> Seen:
        if gaze != self._gaze:
            self._greys.clear()
        self._gaze = gaze
        self._greys.append(cv2.GaussianBlur(cv2.cvtColor(shrink(frame.picture, SIDE), cv2.COLOR_BGR2GRAY), (3, 3), 0))
        if len(self._greys) == self.frames_needed:
            moving = cv2.morphologyEx(self._moving(), cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
            outlines = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            if outlines and cv2.contourArea(largest := max(outlines, key=cv2.contourArea)) >= 20:
                box = scale_box(cv2.boundingRect(largest), frame.lens.width / moving.shape[1])
                points = critical_points(Sighting(box, 1.0, box_middle(box), box_corners(box)), frame.lens, gaze)
                return Seen(Observation(frame.stamp, gaze, points), 1, box)
        return Seen(Observation(frame.stamp, gaze, None), 1, None)


class DifferencingEyes(_LargestMotion):
    frames_needed = 3

    def _moving(self) -> Picture:
        oldest, middle, latest = self._greys
        return cv2.compare(cv2.min(cv2.absdiff(latest, middle), cv2.absdiff(middle, oldest)), 8, cv2.CMP_GT)


class FlowEyes(_LargestMotion):
    """Lucas-Kanade over the whole frame."""

    frames_needed = 2

    def _moving(self) -> Picture:
        earlier, latest = self._greys
        everywhere = np.ones_like(latest)
        flow = lucas_kanade(Difference(everywhere, everywhere, earlier, latest, 0.0), everywhere, latest.size)
        moving = cv2.medianBlur((np.hypot(flow[..., 0], flow[..., 1]) > 0.6).view(np.uint8), 3)
        return cv2.resize(moving, None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_NEAREST)


EYES: dict[str, Callable[[], Eyes]] = {"wisecam": WiseCamEyes, "differencing": DifferencingEyes, "flow": FlowEyes}
