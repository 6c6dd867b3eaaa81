"""The checked settings of one camera's graph, and the nodes that follow from them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wisecam_bringup.config.programs import AFTER_THE_DRIVER, NodePlan
from wisecam_core import WiseCamError
from wisecam_home.mqtt.settings import MqttSettings
from wisecam_home.notify.settings import NotifierSettings
from wisecam_home.visits.settings import RecorderSettings
from wisecam_pipeline.config import Config
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ros.arguments import Wiring
from wisecam_training.learner.settings import LearnerSettings
from wisecam_viz.settings import ViewerSettings

_NOT_IN_BAGS = ("mqtt", "notifier")  # bags get passed around


@dataclass(frozen=True)
class GraphConfig(Config):
    viewer: ViewerSettings = field(default_factory=ViewerSettings)
    recorder: RecorderSettings = field(default_factory=RecorderSettings)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    mqtt: MqttSettings = field(default_factory=MqttSettings)
    notifier: NotifierSettings = field(default_factory=NotifierSettings)

    def __post_init__(self) -> None:
        camera, driver, policy = self.camera, self.driver, self.policy
        if self.learner.learn and policy.controller != "wisecam":
            raise WiseCamError(f"the learner trains the controller wisecam, not {policy.controller}")
        if camera.is_virtual and driver.devices:
            raise WiseCamError(f"camera.source={camera.source} needs a simulated head: add --sim (or sim:=true)")
        if driver.watchdog < 1.4 / camera.fps:
            raise WiseCamError(f"driver.watchdog ({driver.watchdog:g} s) would expire between two frames; raise it")
        if policy.controller == "speed_servo" and driver.speeds_last < 1.4 / camera.fps:
            raise WiseCamError(
                f"driver.speeds_last ({driver.speeds_last:g} s) would expire between two frames; raise it"
            )
        if driver.stale_after < camera.video_delay + 0.2:
            raise WiseCamError(
                "driver.stale_after must exceed camera.video_delay by 0.2 s, or every command is refused"
            )

    def name(self, namespace: str) -> str:
        return self.camera.name or namespace.strip("/") or "camera"

    def saved_as(self, namespace: str = "") -> str:
        """The name under which its controls, zones and paths are remembered."""
        source = f"{self.camera.source}_{Path(self.camera.video).name}"
        return ", ".join(self.driver.devices) or f"simulated_{source}_{namespace.strip('/')}"

    def nodes(
        self,
        only: Collection[str] = (),
        namespace: str = "",
        pages: dict[str, int] | None = None,
        sim_time: bool = False,
    ) -> list[NodePlan]:
        """Those that are needed, in the order of their start; with `only`, just this host's."""
        needed = {"recorder": self.recorder.bag or self.recorder.clips, "learner": self.learner.learn}
        needed |= {"mqtt": self.mqtt.host, "notifier": self.notifier.is_on}
        names = [
            name for name in ("driver", *AFTER_THE_DRIVER) if needed.get(name, True) and (not only or name in only)
        ]
        stages = vars(self) | ({"detector": self.detector.for_drawn_scene()} if self.camera.source == "sim" else {})
        common = Wiring(
            name=self.name(namespace), head=", ".join(self.driver.devices), saved_as=self.saved_as(namespace)
        )
        common.prefix, common.sim_time = self.driver.prefix, sim_time
        common.armed = self.policy.armed if "armed" in self.policy.model_fields_set else None
        own: dict[str, dict[str, Any]] = {
            "camera": {
                "driver_names_outages": isinstance(self.driver, StepperSettings)
                and self.camera.host == self.driver.host,
                "awaits_recorder": "recorder" in names and bool(self.recorder.bag),
                "saves_controls": "policy" not in names,
                "longest_wait": max(0.8 * self.driver.watchdog - 1 / self.camera.fps, 0.0),
                "zooms": self.driver.zoom_max > 1,
            },
            "detector": {
                "foreign_images": self.camera.topic if self.camera.source == "topic" else "",
                "stamped_late": self.camera.video_delay if self.camera.source == "topic" else 0.0,
                "upside_down": self.camera.upside_down,
            },
            "viewer": {
                "pages": pages or {},
                "clips": self.viewer.clips if "clips" in self.viewer.model_fields_set else self.recorder.clips,
            },
            "recorder": {
                "settings": {name: one.model_dump() for name, one in stages.items() if name not in _NOT_IN_BAGS}
            },
            "policy": {"site": self.camera.site},
            "learner": {"actor": self.policy.model},
        }
        programs = {"driver": f"{self.driver.kind}_driver"}
        return [
            NodePlan(programs.get(name, name), stages[name], common.model_copy(update=own.get(name))) for name in names
        ]
