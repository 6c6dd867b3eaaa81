"""The recorder's part for bags, and the player."""

import json
import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from wisecam.msg import HeadState

from wisecam_bags.definitions import typestore
from wisecam_bags.qos import offered
from wisecam_bags.recording import HEAD_FIELDS, SETTINGS_TOPIC, Recording, assumed_head
from wisecam_bags.settings import BagSettings, PlayerSettings
from wisecam_bags.writer import BagWriter
from wisecam_core import WiseCamError
from wisecam_core.files import user_path
from wisecam_core.images import to_picture
from wisecam_core.messages import to_command, to_seconds
from wisecam_ros import topics
from wisecam_ros.conversions import compressed, from_camera, from_picture, from_pose, to_time, under
from wisecam_ros.inputs import Repeats
from wisecam_ros.share import share_folder
from wisecam_ros.stage import Stage

_STANDING = topics.ACTOR, topics.PATHS, topics.ZONES
_RECORDED = (
    *(topics.CAMERA_INFO, topics.JOINT_STATES, topics.HEAD_STATE, topics.DETECTIONS),
    *(topics.CRITICAL_POINTS, topics.ROTATION_COMMAND, topics.EVENTS, *_STANDING),
)
_FLUSH_EVERY = 0.4  # s


class BagRecorder:
    """It writes only while `is_armed` says so."""

    def __init__(self, stage: Stage[Any], settings: BagSettings, is_armed: Callable[[], bool]) -> None:
        self._stage, self._settings, self._is_armed, self._repeats = stage, settings, is_armed, Repeats()
        self._images = stage.resolve_topic_name(topics.COMPRESSED.name)
        self._bag = self._open_bag(stage, settings)
        for topic in topics.FRAMES:
            stage.listen(topic.deeper(30), self._on_image)

    def _open_bag(self, stage: Stage[Any], settings: BagSettings) -> BagWriter:
        names = {stage.resolve_topic_name(topic.name): topic for topic in _RECORDED}
        types = {
            name: f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}"
            for name, topic in names.items()
        }
        about = stage.resolve_topic_name(SETTINGS_TOPIC)
        types |= {self._images: "sensor_msgs/msg/CompressedImage", about: "std_msgs/msg/String"}
        sizes = round(settings.split_mb * 1e6), round(settings.bag_cap_mb * 1e6)
        try:
            bag = BagWriter(user_path(settings.bag), types, typestore(share_folder()), *sizes)
        except OSError as error:
            raise WiseCamError(f"cannot record to {settings.bag}: {error.strerror}") from None
        stage.closers.callback(bag.close)
        alike = names | {self._images: topics.COMPRESSED, about: topics.HEAD_STATE}
        bag.qos = {name: offered(topic.qos) for name, topic in alike.items()}
        told = json.dumps({"format": 1, "nodes": stage.wiring.settings})
        bag.preamble[about] = serialize_message(String(data=told))
        for name, topic in names.items():
            writer = self._writer_of(bag, name, stands=topic in _STANDING)
            stage.create_subscription(topic.type, name, writer, topic.deeper(200).qos, raw=True)
        stage.every(_FLUSH_EVERY, lambda: bag.flush(time.time_ns()))
        print(f"Recording to {bag.bag}", flush=True)
        return bag

    def _writer_of(self, bag: BagWriter, name: str, stands: bool) -> Callable[[bytes], None]:
        """A message that `stands` until the next is repeated at the head of every file."""

        def write(data: bytes) -> None:
            if stands or self._is_armed():
                bag.write(name, data, time.time_ns())
            if stands:
                bag.preamble[name] = data

        return write

    def _on_image(self, image: Image | CompressedImage) -> None:
        stamp, as_it_came = to_seconds(image.header.stamp), isinstance(image, CompressedImage)
        if self._repeats.is_one(stamp):
            return
        try:
            packed = image if as_it_came else compressed(to_picture(image), stamp, self._settings.frames)
            self._bag.write(self._images, serialize_message(under(image.header, packed)), time.time_ns())
        except WiseCamError as error:
            self._stage.get_logger().error(f"skipping a frame: {error}", throttle_duration_sec=10.0)


class PlayerNode(Stage[PlayerSettings]):
    """Stands in for the camera and the driver, on the bag's clock. It listens to no command."""

    stands_in_for = ("camera", "driver")

    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("player", PlayerSettings, arguments)
        self._recording = Recording(user_path(self.settings.bag), share_folder(), self.settings.image_topic)
        wanted = topics.IMAGE, topics.CAMERA_INFO, topics.JOINT_STATES, topics.HEAD_STATE, topics.CLOCK
        self._send_image, self._send_info, self._send_pose, self._send_head, self._send_clock = map(self.sender, wanted)
        self.work(self._play)

    def _play(self) -> None:
        recording, head = self._recording, self._recording.head or assumed_head()
        described, goal = {name: getattr(head, name) for name in HEAD_FIELDS} | {"responding": True}, None
        self._send_head(HeadState(**described))
        while not (
            self.count_subscribers(topics.IMAGE.name) >= 2 and self.count_publishers(topics.ROTATION_COMMAND.name)
        ):
            if self.closing.wait(0.2):
                return
        due, before = time.monotonic() + 1.0, None
        for frame in recording.frames(math.radians(self.settings.hfov_deg)):
            due += 0 if before is None else min(max(frame.stamp - before, 0), 1.0) / self.settings.rate
            before, points = frame.stamp, recording.by_stamp["CriticalPoints"].get(frame.stamp)
            pose, zoom = recording.poses.at(frame.stamp) or (0.0, 0.0), recording.poses.zoom_at(frame.stamp)
            if decision := recording.by_stamp["RotationCommand"].get(frame.stamp):
                goal = to_command(decision).goal_after(goal)
            self._send_head(HeadState(**described, has_goal=goal is not None, goal=goal or (0.0, 0.0)))
            self._send_pose(from_pose(frame.stamp, pose, zoom))
            self._send_clock(Clock(clock=to_time(frame.stamp + (points.age if points else 0.1))))
            if self.closing.wait(max(due - time.monotonic(), 0.005)):
                return
            self._send_info(from_camera(frame.camera, frame.stamp))
            self._send_image(from_picture(frame.picture, frame.stamp))
        self.closing.wait(0.5)
        self.finished = True
