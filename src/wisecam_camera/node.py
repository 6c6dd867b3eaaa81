"""The camera node: image_raw and camera_info, both stamped at exposure."""

from __future__ import annotations

import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from wisecam.msg import Unchanged

from wisecam_camera.live import LiveSource
from wisecam_camera.opening import open_camera, prepared
from wisecam_camera.pacing import Throttle
from wisecam_camera.settings import CameraSettings
from wisecam_camera.source import EndOfFrames, FrameSource
from wisecam_core import EVERY_FRAME, Pace, WiseCamError
from wisecam_core.head import PoseHistory
from wisecam_core.images import to_picture
from wisecam_core.messages import OPTICAL_FRAME, to_seconds
from wisecam_ros import topics
from wisecam_ros.arguments import Wiring
from wisecam_ros.audience import Audience
from wisecam_ros.conversions import compressed, from_camera, from_picture, header, under
from wisecam_ros.inputs import PoseInput
from wisecam_ros.stage import Stage
from wisecam_vision.camera_info import from_message
from wisecam_vision.intake import WORKING_SIDE, RawFrame, check_size, upright

_RECORDER_PATIENCE = 20.0  # s
_PLAUSIBLE_AGE = 3.0  # s; a stamp that is farther off is of another clock
# What comes with each frame, and which of our nodes can do with fewer. The viewer takes images only for someone.
_FOR_EACH_FRAME = (
    *((topic, "tracker|detector") for topic in (*topics.FRAMES, topics.FULL_SIZE)),
    *(
        (topic, r"tracker|detector|policy|driver|viewer|monitor(_\d+)?")
        for topic in (topics.DETECTIONS, topics.CRITICAL_POINTS, topics.TARGET_DIRECTION, topics.ROTATION_COMMAND)
    ),
)


class CameraNode(Stage[CameraSettings]):
    def __init__(
        self,
        arguments: list[str] | None,
        open_virtual: Callable[[CameraNode], FrameSource],
        starts_armed: Callable[[Wiring], bool] = lambda wiring: True,
    ) -> None:
        super().__init__("camera", CameraSettings, arguments)
        self._topic, self._pack = (
            (topics.COMPRESSED, compressed) if self.settings.compressed else (topics.IMAGE, from_picture)
        )
        self._send_image, self._send_info = self.sender(self._topic), self.sender(topics.CAMERA_INFO)
        self._full_size, self._armed = self.create_publisher(*topics.FULL_SIZE), threading.Event()
        self._frame_id = self.settings.frame_id or self.wiring.prefix + OPTICAL_FRAME
        if starts_armed(self.wiring):
            self._armed.set()
        self.listen_timed(topics.CONTROLS, self._on_controls, at_once=True)
        if self.settings.is_virtual:
            self.source = open_virtual(self)
        elif self.settings.source == "topic":
            self.source = TopicSource(self, self.settings)
        else:
            self.source = open_camera(self.settings, self.now, not self.wiring.driver_names_outages, self._armed.is_set)
        if isinstance(self.source, LiveSource) and self.settings.skips_frames:
            self._pacer, self._audience = self.source.pacer, Audience(self, _FOR_EACH_FRAME)
            send = self.sender(topics.UNCHANGED)
            self.source.on_unchanged = lambda stamp: send(Unchanged(header=header(stamp, self._frame_id)))
            self.listen_timed(topics.PACE, self._on_pace, at_once=True)
        self._zooms = PoseInput(self, topics.JOINT_STATES) if self.wiring.zooms else PoseHistory()
        self.work(self._capture)

    def _on_controls(self, controls: Any, delivery: object) -> None:
        (self._armed.clear if controls.disarmed else self._armed.set)()

    def _on_pace(self, pace: Any, delivery: object) -> None:
        seconds = 0.0 if self._audience.is_there() else min(pace.seconds, self.wiring.longest_wait)
        self._pacer.pace = Pace(seconds, pace.until_change) if seconds > 0 else EVERY_FRAME

    def _await_recorder(self) -> None:
        deadline = time.monotonic() + _RECORDER_PATIENCE
        name = self.resolve_topic_name(self._topic.name)
        while time.monotonic() < deadline and not self.closing.wait(0.1):
            if {"recorder", "tracker"} <= {one.node_name for one in self.get_subscriptions_info_by_topic(name)}:
                self.closing.wait(0.5)  # for its other topics to be matched
                return

    def _capture(self) -> None:
        with closing(self.source):
            if self.wiring.awaits_recorder:
                self._await_recorder()
            while not self.closing.is_set():
                also_whole = self._full_size.get_subscription_count() > 0
                if isinstance(self.source, LiveSource):
                    self.source.longest_side = sys.maxsize if also_whole else WORKING_SIDE
                try:
                    frame = self.source.read() if self._armed.wait(0.3) else None
                except EndOfFrames:
                    self.finished = True
                    return
                if frame is not None and self._armed.is_set():
                    self._publish(frame, also_whole)

    def _publish(self, full: RawFrame, also_whole: bool) -> None:
        frame, heading = prepared(full, self.settings), header(full.stamp, "")
        if isinstance(self.source, TopicSource):
            theirs = self.source.header
            heading.frame_id = theirs.frame_id
            heading.stamp = theirs.stamp if to_seconds(theirs.stamp) == full.stamp else heading.stamp
        heading.frame_id = self.settings.frame_id or heading.frame_id or self._frame_id
        image = under(heading, self._pack(frame.picture, frame.stamp))
        self._send_info(under(heading, from_camera(frame.camera.zoomed(self._zooms.zoom_at(frame.stamp)), frame.stamp)))
        self._send_image(image)
        if also_whole:
            picture = (upright(full) if self.settings.upside_down else full).picture
            self._full_size.publish(under(heading, compressed(picture, full.stamp)))


class TopicSource:
    """Another node's images. Its camera_info is used if that is calibrated; otherwise our own lens is."""

    tells_lens = False

    def __init__(self, stage: Stage[Any], settings: CameraSettings) -> None:
        self._stage, self._settings, self._throttle = stage, settings, Throttle(settings.fps)
        self._newest: queue.Queue[tuple[Any, float]] = queue.Queue()
        self._info: Any = None
        self.header: Any = None  # of the image that was read last
        image, info = topics.foreign_camera(settings.topic)
        if stage.resolve_topic_name(info.name) == stage.resolve_topic_name(topics.CAMERA_INFO.name):
            raise WiseCamError(f"camera.topic {settings.topic} is among WiseCam's own; give one of them a namespace")
        stage.listen(image, self._on_image)
        stage.listen(info, lambda message: setattr(self, "_info", message))
        stage.needs(image)

    def _on_image(self, image: Any) -> None:
        if self._throttle.passes(self._stage.steady_now()):
            with suppress(queue.Empty):
                self._newest.get_nowait()
            self._newest.put((image, self._stage.now()))

    def read(self) -> RawFrame | None:
        try:
            image, arrived = self._newest.get(timeout=0.3)
            picture, stamp, info = to_picture(image), to_seconds(image.header.stamp), self._info
            if abs(age := arrived - stamp) >= _PLAUSIBLE_AGE:
                self._stage.get_logger().warning(
                    f"images are stamped {age:.0f} s ago, so their arrival is taken instead; check use_sim_time",
                    once=True,
                )
                stamp = arrived
            self.header, stamp = image.header, stamp - self._settings.video_delay
            told = from_message(info) if info and not self._settings.camera_info else None
            self.tells_lens = told is not None
            check_size(*picture.shape[1::-1])
            return RawFrame(picture, stamp, told or self._settings.model(*picture.shape[1::-1]))
        except queue.Empty:
            return None
        except WiseCamError as error:
            self._stage.get_logger().error(f"skipping a frame: {error}", throttle_duration_sec=10.0)
            return None

    def close(self) -> None:
        pass
