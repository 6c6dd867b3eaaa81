"""Every topic, with its type and quality of service. Names are relative, so that a namespace holds one camera."""

from __future__ import annotations

from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Vector3Stamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from visualization_msgs.msg import MarkerArray
from wisecam.msg import (
    Actor,
    Controls,
    CriticalPoints,
    Detections,
    Event,
    HeadState,
    Pace,
    Paths,
    RotationCommand,
    Unchanged,
    Visit,
    Zones,
)


class Topic(NamedTuple):
    type: Any
    name: str
    qos: QoSProfile

    def deeper(self, depth: int) -> Topic:
        """For a listener that may fall behind, and must miss nothing."""
        return self._replace(qos=QoSProfile(depth=depth, durability=self.qos.durability))


# Reliable, because best effort loses about a third of all VGA frames; depth 1, so that none is ever old.
IMAGE = Topic(Image, "image_raw", QoSProfile(depth=1))
COMPRESSED = Topic(CompressedImage, "image_raw/compressed", QoSProfile(depth=1))
FRAMES = IMAGE, COMPRESSED  # the camera sends one of the two
UNCHANGED = Topic(Unchanged, "image_unchanged", QoSProfile(depth=1))
FULL_SIZE = Topic(CompressedImage, "image_full/compressed", QoSProfile(depth=1))
CAMERA_INFO = Topic(CameraInfo, "camera_info", QoSProfile(depth=5))
DETECTIONS = Topic(Detections, "detections", QoSProfile(depth=5))
CRITICAL_POINTS = Topic(CriticalPoints, "critical_points", QoSProfile(depth=5))
TARGET_DIRECTION = Topic(Vector3Stamped, "target_direction", QoSProfile(depth=5))
ROTATION_COMMAND = Topic(RotationCommand, "rotation_command", QoSProfile(depth=10))
PACE = Topic(Pace, "pace", QoSProfile(depth=1))
JOINT_STATES = Topic(JointState, "joint_states", QoSProfile(depth=50))
HEAD_STATE = Topic(HeadState, "head_state", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
CONTROLS = Topic(Controls, "controls", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
ZONES = Topic(Zones, "zones", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
VISIT = Topic(Visit, "visit", QoSProfile(depth=10))
PORTRAIT = Topic(Image, "portrait", QoSProfile(depth=5))
ACTOR = Topic(Actor, "actor", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
PATHS = Topic(Paths, "paths", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
EVENTS = Topic(Event, "events", QoSProfile(depth=20))
ANNOTATED = Topic(Image, "image_annotated", QoSProfile(depth=1))
MARKERS = Topic(MarkerArray, "markers", QoSProfile(depth=1))
DIAGNOSTICS = Topic(DiagnosticArray, "/diagnostics", QoSProfile(depth=20))
CLOCK = Topic(Clock, "/clock", QoSProfile(depth=1))
TRUE_POSE = Topic(JointState, "sim/true_pose", QoSProfile(depth=50))  # for simulation and scoring only


def foreign(kind: Any, name: str, depth: int = 1) -> Topic:
    """Another stack's. Best effort hears publishers of either kind."""
    return Topic(kind, name, QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT))


def foreign_camera(name: str) -> tuple[Topic, Topic]:
    """Another node's images and their camera_info."""
    folder, slash, _ = name.removesuffix("/compressed").rpartition("/")
    kind = CompressedImage if name.endswith("/compressed") else Image
    return foreign(kind, name), foreign(CameraInfo, f"{folder}{slash}camera_info")
