"""Between ROS messages and the core's plain values."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from rosbags.image import ImageError, image_to_cvimage
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import Header
from wisecam.msg import CriticalPoints, HeadState, RotationCommand

from wisecam_core import Angles, Command, Frame, Lens, Observation, Rig, WiseCamError
from wisecam_core.arrays import Picture

OPTICAL_FRAME = "camera_optical"
JOINTS = ["pan", "tilt"]


def to_time(seconds: float) -> Time:
    """To the microsecond, which a float of today's date still holds: a stamp survives any number of trips."""
    whole, microseconds = divmod(round(seconds * 1e6), 1_000_000)
    return Time(sec=whole, nanosec=1000 * microseconds)


def to_seconds(time: Time) -> float:
    return time.sec + time.nanosec / 1e9


def header(stamp: float, frame_id: str = OPTICAL_FRAME) -> Header:
    return Header(stamp=to_time(stamp), frame_id=frame_id)


def pair(values: Any) -> Angles:
    return float(values[0]), float(values[1])


def from_frame(frame: Frame) -> tuple[Image, CameraInfo]:
    lens, stamped = frame.lens, header(frame.stamp)
    image = Image(header=stamped, width=lens.width, height=lens.height, encoding="bgr8", step=3 * lens.width)
    image.data.frombytes(np.ascontiguousarray(frame.picture).reshape(-1).data)
    info = CameraInfo(header=stamped, width=lens.width, height=lens.height, distortion_model="plumb_bob", d=[0.0] * 5)
    info.k, info.r, info.p = lens.matrix.ravel(), np.eye(3).ravel(), (lens.matrix @ np.eye(3, 4)).ravel()
    return image, info


def to_picture(image: Image | CompressedImage) -> Picture:
    try:
        if isinstance(image, Image):
            picture = image_to_cvimage(image, "bgr8")
        else:
            picture = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
    except (ImageError, ValueError, TypeError, cv2.error) as error:
        raise WiseCamError(f"cannot decode the image: {error}") from None
    if picture is None or not picture.size:
        raise WiseCamError("cannot decode the image")
    return picture


def to_lens(info: CameraInfo) -> Lens | None:
    """None if it is not calibrated."""
    fx, _, cx, _, fy, cy = info.k[:6].tolist()
    calibrated = fx > 0 and fy > 0 and info.width and info.height and np.isfinite(info.k).all()
    return Lens(info.width, info.height, fx, fy, cx, cy) if calibrated else None


def from_pose(stamp: float, pose: Angles) -> JointState:
    return JointState(header=header(stamp, ""), name=JOINTS, position=pose)


def to_pose(message: JointState) -> Angles | None:
    """None for a message about other joints: on a robot, many nodes publish joint_states."""
    positions = dict(zip(message.name, message.position, strict=False))
    pose = pair([positions.get(joint, np.nan) for joint in JOINTS])
    return pose if np.isfinite(pose).all() else None


def to_observation(message: CriticalPoints) -> Observation:
    target = (*pair(message.centroid), *pair(message.boundary)) if message.seen else None
    return Observation(
        to_seconds(message.header.stamp), pair(message.gaze), target, pair(message.view), age=message.age
    )


def to_rig(head: HeadState, view: Angles) -> Rig:
    """The video delay is left at 0: every observation brings its own age."""
    travel, motors = (pair(head.pan_range), pair(head.tilt_range)), (head.speed, head.acceleration, head.command_delay)
    return Rig(*view, *travel, *motors, video_delay=0.0, move_power=head.move_power, start_energy=head.start_energy)


def from_command(stamp: float, command: Command, state: str) -> RotationCommand:
    message = RotationCommand(header=header(stamp, "base_link"), state=state)
    if command.angles is not None:
        message.mode, message.angles = RotationCommand.ANGLES, np.array(command.angles, float)
    return message


def to_command(message: RotationCommand) -> Command:
    return Command(pair(message.angles) if message.mode == RotationCommand.ANGLES else None)
