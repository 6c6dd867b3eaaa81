"""The checked settings of one camera's graph, and the nodes that follow from them."""

from collections.abc import Collection
from dataclasses import dataclass, field

from wisecam_bags.settings import RecorderSettings
from wisecam_bringup.config.programs import AFTER_THE_DRIVER, NodePlan
from wisecam_core import WiseCamError
from wisecam_pipeline.config import Config
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ros.arguments import Wiring
from wisecam_training.learner.settings import LearnerSettings
from wisecam_viz.settings import ViewerSettings


@dataclass(frozen=True)
class GraphConfig(Config):
    viewer: ViewerSettings = field(default_factory=ViewerSettings)
    recorder: RecorderSettings = field(default_factory=RecorderSettings)
    learner: LearnerSettings = field(default_factory=LearnerSettings)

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

    def nodes(self, only: Collection[str] = ()) -> list[NodePlan]:
        """Those that are needed, in the order of their start; with `only`, just this host's."""
        needed = {"recorder": self.recorder.bag or self.recorder.clips, "learner": self.learner.learn}
        names = [
            name for name in ("driver", *AFTER_THE_DRIVER) if needed.get(name, True) and (not only or name in only)
        ]
        camera = Wiring(
            driver_names_outages=isinstance(self.driver, StepperSettings) and self.camera.host == self.driver.host,
            awaits_recorder="recorder" in names and bool(self.recorder.bag),
            zooms=self.driver.zoom_max > 1,
        )
        wirings = {
            "camera": camera,
            "viewer": Wiring(
                clips=self.viewer.clips if "clips" in self.viewer.model_fields_set else self.recorder.clips
            ),
            "learner": Wiring(actor=self.policy.model),
        }
        stages = vars(self) | ({"detector": self.detector.for_drawn_scene()} if self.camera.source == "sim" else {})
        wirings["recorder"] = Wiring(settings={name: settings.model_dump() for name, settings in stages.items()})
        programs = {"driver": f"{self.driver.kind}_driver"}
        return [NodePlan(programs.get(name, name), stages[name], wirings.get(name)) for name in names]
