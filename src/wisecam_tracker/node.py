"""The tracker node: frames, detections and joint_states in, critical_points out."""

from __future__ import annotations

import numpy as np
from wisecam import msg

from wisecam_core import Frame
from wisecam_detector.detection import Detection, Detections
from wisecam_ros import topics
from wisecam_ros.conversions import header, pair, to_seconds
from wisecam_ros.inputs import FrameInput, follow_poses
from wisecam_ros.stage import Stage
from wisecam_tracker.follower import Follower, TrackerSettings


class TrackerNode(Stage[TrackerSettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("tracker", TrackerSettings, arguments)
        self._follower = Follower(self.settings)
        self._send = self.sender(topics.CRITICAL_POINTS)
        self._poses = follow_poses(self, topics.JOINT_STATES)
        self.listen(topics.DETECTIONS, lambda message: self._follower.offer(_to_detections(message)))
        self.listen(topics.HEAD_STATE, lambda head: self._follower.describe_head(head.dead_reckoned, pair(head.home)))
        FrameInput(self, self._on_frame)

    def _on_frame(self, frame: Frame) -> None:
        if (reported := self._poses.at(frame.stamp)) is None:
            return
        report = self._follower.step(frame, reported)
        seen = report.observation
        points = msg.CriticalPoints(
            header=header(frame.stamp),
            gaze=seen.gaze,
            gaze_offset=report.gaze_offset,
            view=frame.lens.view,
            home_misses=report.home_misses,
            target=report.target,
            wants_detections=report.wants_detections,
            picture_size=(frame.lens.width, frame.lens.height),
        )
        if seen.target and report.sighting:
            points.seen, points.centroid, points.boundary = True, seen.target[:2], seen.target[2:]
            points.box, points.confidence = np.array(report.sighting.box, float), float(report.sighting.confidence)
        points.age = self.now() - frame.stamp
        self._send(points)


def _to_detections(message: msg.Detections) -> Detections:
    found = [
        Detection(tuple(one.box.tolist()), pair(one.velocity), np.reshape(one.contour, (-1, 2)), one.score, one.moving)
        for one in message.detections
    ]
    return Detections(to_seconds(message.header.stamp), found, message.recognised)
