"""Decides when to look, and joins what moves to what the user's model recognises."""

import math
from dataclasses import replace
from functools import partial

from pydantic import Field

from wisecam_core import Box, Frame
from wisecam_core.files import names_a_file, user_path
from wisecam_core.geometry import box_corners, shared_area
from wisecam_core.onnx_file import unless_damaged
from wisecam_core.settings import Settings, setting
from wisecam_detector.detection import DOZES_AFTER, DOZING_PERIOD, Detection, Detections
from wisecam_detector.motion import MotionDetector
from wisecam_detector.yolo import Yolo
from wisecam_vision.camera_motion import CameraMotion

_GLANCE = 0.9  # s of frames in a row, which the motion detector needs to be sure
_MODEL_RESTS = 0.5  # s between runs of the user's model, whatever moves
_SAME_THING = 0.4  # the share of the smaller box that a mover and a recognised thing have in common


class DetectorSettings(Settings):
    threshold: float = setting(10.0, "Least change that counts as motion, grey levels; noise raises it", 2, 100)
    smallest: float = setting(0.07, "Least size of an object, as a share of the picture's height", 0.02, 0.9)
    glance_every: float = setting(10.0, "Time between looks around while there is a target, seconds", 1, 3600)
    model: str = setting("", "An ONNX object detector, YOLOX or Ultralytics, whose classes alone are followed; or none")
    classes: list[int] = Field([0], min_length=1, description="The model's class numbers to follow; COCO's person is 0")
    model_score: float = setting(0.35, "Least score at which the model is believed", 0.01, 1)


class Detector:
    def __init__(self, settings: DetectorSettings, motion: CameraMotion | None = None) -> None:
        """`motion` is the tracker's, if that is in this process."""
        self._glance_every = settings.glance_every
        self._motion = MotionDetector(settings.threshold, settings.smallest, motion or CameraMotion())
        model = user_path(settings.model)
        yolo = partial(Yolo, model, settings.classes, settings.model_score)
        self._yolo = unless_damaged(yolo, "motion alone") if names_a_file(settings.model) else None
        self._wanted_at = self._recognised_at = self._looked_at = -math.inf

    def looks_at(self, stamp: float, wanted: bool) -> bool:
        """Whether to give this frame to `detect`: while the tracker wants detections, else now and then."""
        if wanted or self._wanted_at == -math.inf:
            self._wanted_at = stamp
        if wanted and stamp - self._motion.stirred_at > DOZES_AFTER:
            return stamp - self._looked_at >= DOZING_PERIOD
        return wanted or (stamp - self._wanted_at) % self._glance_every > self._glance_every - _GLANCE

    def detect(self, frame: Frame) -> Detections:
        moving, self._looked_at = self._motion.detect(frame), frame.stamp
        if self._yolo is None:
            return Detections(frame.stamp, moving)
        rested = frame.stamp - self._recognised_at
        confirming = frame.stamp != self._wanted_at and rested > 2 * _GLANCE
        if not (confirming or (moving and rested >= _MODEL_RESTS)):
            return Detections(frame.stamp, [])
        self._recognised_at, found = frame.stamp, []
        for box, score in self._yolo.recognise(frame.picture):
            still = Detection(box, (0.0, 0.0), box_corners(box), score, moving=False)
            movers = [one for one in moving if _is_same(one.box, box)]
            found.append(replace(still, velocity=movers[0].velocity, moving=True) if movers else still)
        return Detections(frame.stamp, found, recognised=True)


def _is_same(a: Box, b: Box) -> bool:
    return shared_area(a, b) > _SAME_THING * min(a[2] * a[3], b[2] * b[3])
