"""The tracker node: frames, detections and joint_states in, critical_points out."""

import logging
import math
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import Vector3, Vector3Stamped
from std_msgs.msg import Header
from wisecam import msg

from wisecam_core import Frame, Lens
from wisecam_core.arrays import Array
from wisecam_core.controls import NO_VIDEO_AFTER, Result, Select
from wisecam_core.geometry import box_corners, in_camera_axes
from wisecam_core.images import to_picture
from wisecam_core.messages import BASE_FRAME, pair, to_seconds
from wisecam_detector.detection import Crop, Detection, Detections, NetworkState
from wisecam_ros import topics
from wisecam_ros.controls import serve, zone_parameters
from wisecam_ros.conversions import compressed, from_picture, header, to_time, under
from wisecam_ros.inputs import FrameInput, Intake, PoseInput
from wisecam_ros.stage import Stage
from wisecam_tracker.follower import Follower
from wisecam_tracker.reid import PORTRAIT_EVERY, portrait
from wisecam_tracker.saved_zones import SavedZones
from wisecam_tracker.settings import TrackerSettings
from wisecam_tracker.visit_report import VisitReport, VisitReporter

_log = logging.getLogger(__name__)


class TrackerNode(Stage[TrackerSettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("tracker", TrackerSettings, arguments)
        self._follower, self._steady = Follower(self.settings, Intake.of(self).motion), Intake.of(self).clock
        self._send, self._send_pace = self.sender(topics.CRITICAL_POINTS), self.sender(topics.PACE)
        self._portraits, self._portrayed_at = self.create_publisher(*topics.PORTRAIT), 0.0
        self._poses = PoseInput(self, topics.JOINT_STATES)
        self._offered: list[msg.Detections] = []
        self._latest, self._lead = msg.Detections(), 0.0
        self._selection: Select | None = None
        self._head, self._called_home, self._due_at = msg.HeadState(), False, math.inf
        self.listen(topics.ROTATION_COMMAND, self._on_command)
        self.listen(topics.DETECTIONS, lambda message: setattr(self, "_offered", [*self._offered[-7:], message]))
        serve(self, Select, self._select)
        self._send_zones, self._given_zones, self._stamp = self.sender(topics.ZONES), self.settings.zones, 0.0
        self._saved: SavedZones | None = None  # known once the driver has named the head
        self._saver = self.closers.enter_context(ThreadPoolExecutor(1))  # a busy card can take seconds
        self._visits, self._reporter = self.create_publisher(*topics.VISIT), VisitReporter()
        self._in_snapshot: object = None  # the image that was encoded last
        self.listen(topics.HEAD_STATE, self._on_head)
        FrameInput(self, self._on_frame)
        self.needs(*topics.FRAMES)
        self.needs(topics.CAMERA_INFO)
        self._directions = self.create_publisher(*topics.TARGET_DIRECTION)
        self._tell_zones()

    def on_change(self, names: Collection[str]) -> None:
        if (zones := self.settings.zones).parameters.keys() & names:
            self._follower.set_zones(zones)
            self._tell_zones()
            if self._saved:
                self._saver.submit(self._saved.save, zones)

    def _tell_zones(self) -> None:
        sides = {"ignore_deg": self.settings.ignore_zones_deg, "start_deg": self.settings.start_zones_deg}
        self._send_zones(msg.Zones(header=header(self._stamp, ""), **sides))

    def _on_head(self, head: msg.HeadState) -> None:
        self._head = head
        if self._saved is None and (name := head.name or self.wiring.saved_as):
            self._saved = SavedZones(name, self._given_zones)
            if (zones := self._saved.to_restore()) and self.set_parameters_atomically(
                zone_parameters(zones)
            ).successful:
                _log.warning("going on with the zones that were last set; changing those of the config overrules them")

    def _now(self) -> float:
        """On the clock of the frames' stamps, which may be another host's."""
        return self.now() - self._poses.clock_lead

    def _on_command(self, command: msg.RotationCommand) -> None:
        self._called_home |= command.go_home
        self._follower.visits.note_pause(command.paused)

    def _select(self, selection: Select) -> Result:
        if refusal := selection.refusal:
            return refusal
        if time.monotonic() - self._due_at > NO_VIDEO_AFTER:  # or it would act whenever the video is back
            return Result(False, "there is no video")
        self._selection = replace(selection, stamp=selection.stamp or self._now())
        self._send_pace(msg.Pace(header=header(self._now(), "")))  # it acts with the next frame, which must not wait
        return Result()

    def _on_frame(self, frame: Frame, stamp: float) -> None:
        if (reported := self._poses.at(stamp)) is None:
            return
        if self._follower.freeze.is_frozen(frame, reported):  # the silence stops the head
            self.get_logger().warning("the picture is frozen although the head has turned", throttle_duration_sec=30.0)
            return
        self._due_at, lead = time.monotonic(), self._steady.lead
        if lead != self._lead:  # the clock was set back, and what is on its way is of before that
            self._offered, self._lead = [], lead
        offered = [one for one in self._offered if to_seconds(one.header.stamp) < stamp + NO_VIDEO_AFTER]
        selection, dismissed = self._selection, self._called_home
        self._offered, self._selection, self._called_home = [], None, False
        self._follower.describe_head(self._head.dead_reckoned, pair(self._head.home))
        if selection:
            self._follower.select(replace(selection, stamp=selection.stamp + lead))
        if dismissed:
            self._follower.dismiss()
        for detections in offered:
            self._follower.offer(_to_detections(detections, lead, frame.lens))
            self._latest = detections
        report = self._follower.step(frame, reported, self._poses.zoom_at(stamp))
        seen, self._due_at = report.observation, self._due_at + report.pace.silence
        points = msg.CriticalPoints(
            header=Header(stamp=Intake.of(self).header.stamp, frame_id=self._head.header.frame_id or BASE_FRAME),
            gaze=seen.gaze,
            dismissed=dismissed,
            gaze_offset=report.gaze_offset,
            view=frame.view,
            zoom=seen.zoom,
            home_misses=report.home_misses,
            target=report.target,
            visit=report.visit,
            wants_detections=bool(report.wants_detections),
            picture_size=(frame.lens.width, frame.lens.height),
        )
        points.reported_gaze, points.dead_reckoned = reported, self._head.dead_reckoned
        points.wanted_crop, points.network, points.fetched = (
            Crop.numbers(report.wanted_crop),
            self._latest.network,
            self._latest.fetched,
        )
        points.patience, points.awaits_change = report.pace.seconds, report.pace.until_change
        points.offered = [detections.header.stamp for detections in offered]
        if selection:
            points.selected_at, points.selected_box = to_time(selection.stamp), selection.box
        if seen.target and (sighting := report.sighting):
            points.seen, points.centroid, points.boundary = True, seen.target[:2], seen.target[2:]
            points.box, points.confidence = np.array(sighting.box, float), float(sighting.confidence)
            points.size, points.angle, points.round = np.array(sighting.sides, float), sighting.angle, sighting.is_round
            if self.settings.show_particles and sighting.particles is not None:
                points.particles.frombytes(sighting.particles.astype(np.float32).tobytes())
        points.age = self._now() - stamp
        self._send(points)
        if points.seen and self._directions.get_subscription_count():
            x, y, z = map(float, in_camera_axes(*pair(points.centroid), 0.0))
            self._directions.publish(Vector3Stamped(header=points.header, vector=Vector3(x=x, y=y, z=z)))
        self._stamp = stamp
        for due in self._reporter.update(stamp, points, self._head, Intake.of(self).image):
            if self._visits.get_subscription_count():
                self._tell_visit(due)
        if report.sighting and frame.stamp - self._portrayed_at > PORTRAIT_EVERY - 0.01:
            self._portrayed_at = frame.stamp
            if self._portraits.get_subscription_count():
                image = from_picture(portrait(self._follower.scene, report.sighting.box), stamp)
                self._portraits.publish(under(Intake.of(self).header, image))

    def _tell_visit(self, report: VisitReport) -> None:
        if report.best is not self._in_snapshot:
            self._in_snapshot, self._snapshot = report.best, compressed(to_picture(report.best), 0.0).data
        times = {"start": to_time(report.start), "end": to_time(report.end), "snapshot_stamp": report.best.header.stamp}
        cost = {"moves": report.moves, "joules": report.joules}
        self._visits.publish(
            msg.Visit(
                header=header(self._stamp, report.best.header.frame_id),
                id=report.id,
                over=report.over,
                snapshot=self._snapshot,
                **times,
                **cost,
            )
        )


def _to_detections(message: msg.Detections, lead: float, lens: Lens) -> Detections:
    """Another node's may be of a picture of another size, and bare boxes."""
    size = lens.width, lens.height
    scale = np.divide(size, message.picture_size if all(message.picture_size) else size)
    found, movers = (
        [_to_detection(one, scale) for one in some if np.isfinite(one.box).all() and min(one.box[2:]) > 0]
        for some in (message.detections, message.movers)
    )
    network, crop = NetworkState(message.network or NetworkState.OFF), Crop.of(message.crop)
    if message.recognised and not crop:
        network, crop = NetworkState.ON, Crop.whole(lens)
    return Detections(to_seconds(message.header.stamp) + lead, found, network, crop, movers, message.reid_cosine)


def _to_detection(one: msg.Detection, scale: Array) -> Detection:
    box, corners = tuple((one.box * np.tile(scale, 2)).tolist()), len(one.contour) // 2
    contour = np.reshape(one.contour[: 2 * corners], (-1, 2)) * scale if corners >= 3 else box_corners(box)
    embedding = np.array(one.embedding, np.float32) if len(one.embedding) else None
    return Detection(box, pair(one.velocity * scale), contour, one.score, one.moving, one.faint, embedding)
