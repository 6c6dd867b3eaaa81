"""What every part of WiseCam shares: geometry, the rig, observations and commands. No ROS.

Units are radians, seconds, metres and joules. Pan is positive to the left, tilt positive upward.
"""

import os

from wisecam_core.errors import WiseCamError
from wisecam_core.geometry import Angles, Box, Lens
from wisecam_core.rig import Rig
from wisecam_core.signals import EVERY_FRAME, HOLD, Command, ControlState, Frame, Observation, Pace

__all__ = [
    "EVERY_FRAME",
    "HOLD",
    "Angles",
    "Box",
    "Command",
    "ControlState",
    "Frame",
    "Lens",
    "Observation",
    "Pace",
    "Rig",
    "WiseCamError",
]

# Otherwise onnxruntime reports to its makers, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
