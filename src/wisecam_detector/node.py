"""The detector node: frames in, detections out."""

import numpy as np
from wisecam import msg

from wisecam_core import Frame
from wisecam_detector.detection import Detection
from wisecam_detector.detector import Detector, DetectorSettings
from wisecam_ros import topics
from wisecam_ros.conversions import header
from wisecam_ros.inputs import FrameInput, Intake
from wisecam_ros.stage import Stage


class DetectorNode(Stage[DetectorSettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("detector", DetectorSettings, arguments)
        intake = self._intake = Intake.of(self)
        self._detector, self._wanted = Detector(self.settings, intake.motion), True
        self._send = self.sender(topics.DETECTIONS)
        self.listen(topics.CRITICAL_POINTS, self._on_points)
        FrameInput(self, self._on_frame, takes=lambda stamp: self._detector.looks_at(stamp, self._wanted))

    def _on_points(self, points: msg.CriticalPoints) -> None:
        self._wanted = points.wants_detections

    def _on_frame(self, frame: Frame, stamp: float) -> None:
        detections = self._detector.detect(frame)
        self._send(
            msg.Detections(
                header=header(stamp),
                shares_turn=len(self._intake.motion.sums) > 1,
                picture_size=(frame.lens.width, frame.lens.height),
                recognised=detections.recognised,
                detections=[_to_message(detection) for detection in detections.found],
            )
        )


def _to_message(detection: Detection) -> msg.Detection:
    return msg.Detection(
        box=np.array(detection.box, float),
        velocity=np.array(detection.velocity, float),
        contour=detection.contour.astype(float).ravel().tolist(),
        moving=detection.moving,
        score=float(detection.score),
    )
