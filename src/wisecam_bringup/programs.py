"""The graph table: which nodes each profile starts."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple

from wisecam_bags.settings import PlayerSettings, RecorderSettings
from wisecam_camera.settings import CameraSettings
from wisecam_core.settings import Settings
from wisecam_detector.detector import DetectorSettings
from wisecam_learner.settings import LearnerSettings
from wisecam_policy.saved_controls import SAVED
from wisecam_policy.settings import PolicySettings
from wisecam_ptz_driver.servo import ServoSettings
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ptz_driver.wire.settings import PelcoSettings, ViscaSettings
from wisecam_tracker.settings import TrackerSettings
from wisecam_viz.settings import ViewerSettings


class Program(NamedTuple):
    node: str
    settings: type[Settings]
    node_class: str  # by name, so that planning a graph does not load ROS
    niceness: int = 0


PROGRAMS = {
    "sim_driver": Program("driver", DriverSettings, "wisecam_ptz_driver.node:SimDriverNode"),
    "servo_driver": Program("driver", ServoSettings, "wisecam_ptz_driver.node:ServoDriverNode"),
    "stepper_driver": Program("driver", StepperSettings, "wisecam_ptz_driver.node:StepperDriverNode"),
    "visca_driver": Program("driver", ViscaSettings, "wisecam_ptz_driver.node:ViscaDriverNode"),
    "pelco_driver": Program("driver", PelcoSettings, "wisecam_ptz_driver.node:PelcoDriverNode"),
    "camera": Program("camera", CameraSettings, "wisecam_camera.node:CameraNode"),
    "detector": Program("detector", DetectorSettings, "wisecam_detector.node:DetectorNode"),
    "tracker": Program("tracker", TrackerSettings, "wisecam_tracker.node:TrackerNode"),
    "policy": Program("policy", PolicySettings, "wisecam_policy.node:PolicyNode"),
    "viewer": Program("viewer", ViewerSettings, "wisecam_viz.node:ViewerNode"),
    "recorder": Program("recorder", RecorderSettings, "wisecam_bags.node:RecorderNode"),
    "learner": Program("learner", LearnerSettings, "wisecam_learner.node:LearnerNode", niceness=19),
    "player": Program("player", PlayerSettings, "wisecam_bags.node:PlayerNode"),
}
# Each kind of driver, and the profile whose file describes its head. A profile's own driver is the first that names it.
DRIVERS = {"sim": "sim", "servo": "servo", "stepper": "stepper", "visca": "ptz", "pelco": "ptz"}
PROFILES = tuple(dict.fromkeys(DRIVERS.values()))
# In one process a frame goes to them in this order, so the decision does not wait for the detector.
AFTER_THE_DRIVER = ("tracker", "policy", "detector", "viewer", "recorder", "learner", "camera")
REPLAY = ("detector", "tracker", "policy", "viewer", "player")


@dataclass(frozen=True)
class NodePlan:
    program: str
    settings: Settings

    @property
    def node(self) -> str:
        return PROGRAMS[self.program].node

    @property
    def executable(self) -> str:
        return f"{self.program}_node"

    def arguments(self, namespace: str = "") -> list[str]:
        arguments = ["--ros-args", *(["-r", f"__ns:=/{namespace.strip('/')}"] if namespace else [])]
        given = self.settings.model_dump(include=SAVED, exclude_unset=True)  # even a default outranks a saved value
        for name, value in (self.settings.model_dump(exclude_defaults=True) | given).items():
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # quoted, so text stays text
        return arguments

    def start(self, namespace: str = "") -> Any:
        return resolve_name(PROGRAMS[self.program].node_class)(self.arguments(namespace))
