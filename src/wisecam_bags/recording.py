"""A bag as WiseCam's inputs: frames, each with its pose and with what was decided at the time."""

import json
import logging
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from wisecam_bags.definitions import typestore
from wisecam_bags.index import ByStamp, Index, RecordedPoses
from wisecam_bags.reader import Bag, Record
from wisecam_core import WiseCamError
from wisecam_core.arrays import Array
from wisecam_core.controls import SetZones
from wisecam_core.images import to_picture
from wisecam_core.messages import to_pose, to_seconds, to_zoom
from wisecam_vision.camera_info import from_message
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, scaled_down

SETTINGS_TOPIC = "wisecam_settings"
_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
# For a bag without head_state.
_COMMON_SERVO_HEAD = {
    **{"pan_range": np.radians([-105, 105]), "tilt_range": np.radians([-65, 65]), "home": (0.0, 0.0), "zoom_max": 1.0},
    **{"speed": math.radians(300), "acceleration": math.radians(3000), "command_delay": 0.02},
    **{"move_power": 1.0, "start_energy": 0.1},
}
HEAD_FIELDS = tuple(_COMMON_SERVO_HEAD)
# The fields that older bags lack, and what they meant by that.
_NEWER_FIELDS: dict[str, dict[str, Any]] = {
    "wisecam/msg/CriticalPoints": {"zoom": 1.0, "size": (0.0, 0.0), "dismissed": False},
    "wisecam/msg/RotationCommand": {"actor": "", "paths": "", "zoom": 0.0, "zoom_speed": 0.0, "SPEEDS": 3},
    "wisecam/msg/HeadState": {"zoom_max": 1.0},
    "wisecam/msg/Detections": {"shares_turn": False, "network": "", "crop": (0.0,) * 5, "differenced": True},
}
_BY_STAMP = ("CameraInfo", "CriticalPoints", "Detections", "RotationCommand")
_SMALL = *_BY_STAMP, "JointState", "HeadState", "Actor", "Paths", "Zones"


class Recording:
    """Topics are found by their types, whatever their names. All but the images is indexed at once."""

    def __init__(self, path: Path, share: Path, image_topic: str = "") -> None:
        self._bag, index, images, infos = Bag(path), Index(), Counter[str](), set[str]()
        for record in self._bag:
            if record.type in _IMAGES:
                images[record.topic] += 1
            elif record.type.rpartition("/")[2] in _SMALL or record.topic.endswith(SETTINGS_TOPIC):
                index.keep(record)
                if record.type.endswith("CameraInfo"):
                    infos.add(record.topic)
        self._store, self.image_topic = typestore(share, self._bag.definitions), _choose(images, image_topic, path)
        self.settings: dict[str, dict[str, Any]] = {}
        self.head: Any = None
        self._prefix = ""  # of the joints
        self.actors: list[bytes] = []  # that the learner sent, as ONNX
        self.paths: list[Array] = []  # the path memory, each time that it changed
        self.zones: list[tuple[float, SetZones]] = []  # each for the frames after that stamp
        self.poses, self.by_stamp = (
            RecordedPoses(index),
            {kind: ByStamp(index, kind, self._decode) for kind in _BY_STAMP},
        )
        self.networks: set[str] = set()  # the states that the detector's was in
        self.shares_turn = True  # the detector and the tracker were in one process
        self.used_actors: set[str] = set()  # their digests
        camera = self.image_topic.removesuffix("/compressed").rpartition("/")[0]
        for number, record in index:
            if record.topic not in infos or len(infos) == 1 or record.topic.rpartition("/")[0] == camera:
                self._note(number, record)

    def _note(self, number: int, record: Record) -> None:
        kind = record.type.rpartition("/")[2]
        if record.topic.endswith("true_pose") or (message := self._decode(record)) is None:
            return
        if kind in _BY_STAMP:
            self.by_stamp[kind].add(to_seconds(message.header.stamp), number)
            if kind == "Detections":
                self.networks.add(message.network)
                self.shares_turn &= message.shares_turn
            elif kind == "RotationCommand":
                self.used_actors.add(message.actor)
        elif kind == "HeadState":
            self.head = self.head or message
        elif kind == "Actor":
            self.actors.append(message.onnx.tobytes())
        elif kind == "Paths":
            self.paths.append(message.points)
        elif kind == "Zones":
            self.zones.append(
                (to_seconds(message.header.stamp), SetZones.from_sides(message.ignore_deg, message.start_deg))
            )
        elif kind == "String":
            self.settings = json.loads(message.data)["nodes"]
            self._prefix = self.settings.get("driver", {}).get("prefix", "")
        elif pose := to_pose(message, self._prefix):
            self.poses.add(to_seconds(message.header.stamp), pose, to_zoom(message, self._prefix))

    def frames(self, hfov: float) -> Iterator[RawFrame]:
        """`hfov` serves where the bag has no calibrated camera_info."""
        infos = self.by_stamp["CameraInfo"]
        info = next(iter(infos.values()), None)
        fault, any_read = f"no message of {self.image_topic} can be decoded", False
        for record in self._bag:
            if record.topic == self.image_topic and (image := self._decode(record)):
                try:
                    picture, stamp = to_picture(image), to_seconds(image.header.stamp) or record.time
                except WiseCamError as error:
                    if fault != (fault := str(error)):
                        logging.getLogger(__name__).warning("skipping a frame: %s", error)
                    continue
                any_read = True
                told = from_message(info) if (info := infos.get(stamp, info)) else None
                yield scaled_down(RawFrame(picture, stamp, told or CameraModel.from_view(picture.shape[1::-1], hfov)))
        if not any_read:
            raise WiseCamError(f"the bag has no frame to replay: {fault}")

    def _decode(self, record: Record) -> Any:
        try:
            return _upgraded(self._store.deserialize_cdr(record.data, record.type), record.type)
        except SerdeError:
            return None


def _upgraded(message: Any, kind: str) -> Any:
    for name, value in _NEWER_FIELDS.get(kind, {}).items():
        vars(message).setdefault(name, value)
    if kind == "wisecam/msg/CriticalPoints":
        vars(message).setdefault("visit", message.target)
    return message


def _choose(images: Counter[str], wanted: str, path: Path) -> str:
    plain = [topic for topic in images if "annotated" not in topic and "image_full" not in topic]
    cameras = {topic.removesuffix("/compressed") for topic in plain}
    if wanted in images or (not wanted and len(cameras) == 1):
        return wanted or min(plain, key=len)
    if not (listed := ", ".join(images)):
        raise WiseCamError(f"{path} has no images")
    raise WiseCamError(f"choose the image topic of {path} with --set player.image_topic=NAME; it has: {listed}")


def assumed_head() -> Any:
    return SimpleNamespace(**_COMMON_SERVO_HEAD)
