"""From the core's plain values to ROS messages. `wisecam_core.messages` reads them back."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import Header
from wisecam.msg import RotationCommand

from wisecam_core import Angles, Command, ControlState
from wisecam_core.arrays import Picture
from wisecam_core.diagnosis import Diagnosis, hardware_id
from wisecam_core.messages import BASE_FRAME, JOINTS, OPTICAL_FRAME, ZOOM_JOINT
from wisecam_vision.camera_info import to_fields
from wisecam_vision.camera_model import CameraModel

JPEG_QUALITY = 85
_camera_info = lru_cache(maxsize=16)(to_fields)


def to_time(seconds: float) -> Time:
    """To the microsecond, which a float of today's date still holds: a stamp survives any number of trips."""
    whole, microseconds = divmod(round(seconds * 1e6), 1_000_000)
    return Time(sec=whole, nanosec=1000 * microseconds)


def header(stamp: float, frame_id: str = OPTICAL_FRAME) -> Header:
    return Header(stamp=to_time(stamp), frame_id=frame_id)


def from_picture(picture: Picture, stamp: float) -> Image:
    height, width, channels = picture.shape
    encoding = "bgra8" if channels == 4 else "bgr8"
    image = Image(header=header(stamp), width=width, height=height, encoding=encoding, step=channels * width)
    image.data.frombytes(np.ascontiguousarray(picture).reshape(-1).data)
    return image


def compressed(picture: Picture, stamp: float, kind: str = "jpeg") -> CompressedImage:
    image = CompressedImage(header=header(stamp), format=f"bgr8; {kind} compressed bgr8")
    options = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY) if kind == "jpeg" else ()
    image.data.frombytes(cv2.imencode(f".{kind}", picture, options)[1].tobytes())
    return image


def from_camera(camera: CameraModel, stamp: float) -> CameraInfo:
    return CameraInfo(header=header(stamp), **_camera_info(camera))


def under(heading: Header, message: Any) -> Any:
    """The message, with another's very stamp and frame."""
    message.header = heading
    return message


def from_pose(
    stamp: float, pose: Angles, zoom: float | None = None, prefix: str = "", velocities: Sequence[float] = ()
) -> JointState:
    names, positions = (JOINTS, pose) if zoom is None else ([*JOINTS, ZOOM_JOINT], (*pose, zoom))
    names = [prefix + name for name in names]
    return JointState(header=header(stamp, ""), name=names, position=positions, velocity=velocities[: len(names)])


def from_diagnoses(diagnoses: list[Diagnosis], namespace: str, stamp: float) -> DiagnosticArray:
    whose, report = hardware_id(namespace), DiagnosticArray(header=header(stamp, ""))
    for name, level, message, values in diagnoses:
        told = [KeyValue(key=key, value=f"{round(value, 3):.12g}") for key, value in values.items()]
        report.status.append(
            DiagnosticStatus(
                level=bytes([level]), name=f"{whose}: {name}", message=message, hardware_id=whose, values=told
            )
        )
    return report


def from_command(
    stamp: float, command: Command, state: str, controls: ControlState, actor: str = "", paths: str = ""
) -> RotationCommand:
    message = RotationCommand(header=header(stamp, BASE_FRAME), state=state, actor=actor, paths=paths, **vars(controls))
    if command.stop:
        message.mode = RotationCommand.STOP
    elif command.angles is not None:
        message.mode, message.angles = RotationCommand.ANGLES, np.array(command.angles, float)
    elif command.speeds is not None:
        message.mode, message.speeds = RotationCommand.SPEEDS, np.array(command.speeds, float)
    message.zoom, message.zoom_speed = float(command.zoom or 0), float(command.zoom_speed or 0)
    return message
