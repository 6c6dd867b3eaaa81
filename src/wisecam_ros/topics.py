"""Every topic, with its type and quality of service. Names are relative, so that a namespace holds one camera."""

from __future__ import annotations

from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image, JointState
from wisecam.msg import CriticalPoints, Detections, HeadState, RotationCommand


class Topic(NamedTuple):
    type: Any
    name: str
    qos: QoSProfile


# Reliable, because best effort loses about a third of all VGA frames; depth 1, so that none is ever old.
IMAGE = Topic(Image, "image_raw", QoSProfile(depth=1))
CAMERA_INFO = Topic(CameraInfo, "camera_info", QoSProfile(depth=5))
DETECTIONS = Topic(Detections, "detections", QoSProfile(depth=1))
CRITICAL_POINTS = Topic(CriticalPoints, "critical_points", QoSProfile(depth=5))
ROTATION_COMMAND = Topic(RotationCommand, "rotation_command", QoSProfile(depth=10))
JOINT_STATES = Topic(JointState, "joint_states", QoSProfile(depth=50))
HEAD_STATE = Topic(HeadState, "head_state", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
TRUE_POSE = Topic(JointState, "sim/true_pose", QoSProfile(depth=50))  # for simulation and scoring only
