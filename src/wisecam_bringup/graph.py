"""The graph table: which nodes each profile starts, and with which parameters."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from wisecam_bags.settings import PlayerSettings, RecorderSettings
from wisecam_bringup.config_file import EVERY_NODE, Sections, parse_value, read_config
from wisecam_bringup.passwords import move_passwords_to_environment
from wisecam_camera.settings import CameraSettings
from wisecam_camera.virtual import open_video
from wisecam_core import WiseCamError
from wisecam_core.settings import Settings, suggestion
from wisecam_detector.detector import DetectorSettings
from wisecam_learner.settings import LearnerSettings
from wisecam_onvif.login import Login
from wisecam_policy.settings import PolicySettings
from wisecam_policy.training import check_train_extra
from wisecam_ptz_driver.servo import ServoSettings
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ros.share import share_folder
from wisecam_sim.video_view import fitting_lens
from wisecam_tracker.settings import TrackerSettings
from wisecam_viz.settings import ViewerSettings

if TYPE_CHECKING:
    from wisecam_bags.recording import Recording


class Program(NamedTuple):
    node: str
    settings: type[Settings]
    node_class: str  # by name, so that planning a graph does not load ROS


PROGRAMS = {
    "sim_driver": Program("driver", DriverSettings, "wisecam_ptz_driver.node:SimDriverNode"),
    "servo_driver": Program("driver", ServoSettings, "wisecam_ptz_driver.node:ServoDriverNode"),
    "stepper_driver": Program("driver", StepperSettings, "wisecam_ptz_driver.node:StepperDriverNode"),
    "camera": Program("camera", CameraSettings, "wisecam_camera.node:CameraNode"),
    "detector": Program("detector", DetectorSettings, "wisecam_detector.node:DetectorNode"),
    "tracker": Program("tracker", TrackerSettings, "wisecam_tracker.node:TrackerNode"),
    "policy": Program("policy", PolicySettings, "wisecam_policy.node:PolicyNode"),
    "viewer": Program("viewer", ViewerSettings, "wisecam_viz.node:ViewerNode"),
    "recorder": Program("recorder", RecorderSettings, "wisecam_bags.node:RecorderNode"),
    "learner": Program("learner", LearnerSettings, "wisecam_learner.node:LearnerNode"),
    "player": Program("player", PlayerSettings, "wisecam_bags.node:PlayerNode"),
}
_AFTER_THE_DRIVER = ("detector", "tracker", "policy", "viewer", "recorder", "learner", "camera")
_REPLAY = ("detector", "tracker", "policy", "viewer", "player")
PROFILES = {head: (f"{head}_driver", *_AFTER_THE_DRIVER) for head in ("sim", "servo", "stepper")}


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
        for name, value in self.settings.model_dump(exclude_defaults=True).items():
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # quoted, so text stays text
        return arguments

    def start(self, namespace: str = "") -> Any:
        return resolve_name(PROGRAMS[self.program].node_class)(self.arguments(namespace))


def plan(
    profile: str, sim: bool = False, video: str = "", config: Path | None = None, changes: Sequence[str] = ()
) -> list[NodePlan]:
    """The profile's file, then the user's, then `changes` (NODE.NAME=VALUE); `sim` and `video` outrank them all."""
    programs = {PROGRAMS[name].node: PROGRAMS[name] for name in PROFILES[profile]}
    values: Sections = {node: {} for node in programs}
    _merge(values, read_config(share_folder() / "config" / f"{profile}.yaml"), programs)
    chosen = _chosen(programs, config, changes)
    values = {node: values[node] | chosen[node] for node in programs}
    camera, driver = values["camera"], values["driver"]
    move_passwords_to_environment(values)
    for name in Login.model_fields if profile == "stepper" else ():  # it is one camera, so one login serves both nodes
        for giver, taker in ((driver, camera), (camera, driver)):
            if name in giver:
                taker.setdefault(name, giver[name])
    if camera.get("source") == "topic":  # its stamps should be those of exposure already
        camera["video_delay"] = chosen["camera"].get("video_delay", 0)
    if video:
        camera |= {"source": "video", "video": video}
    elif sim and camera.get("source") != "video":
        camera["source"] = "sim"
    if (sim or video) and profile != "sim":
        driver["emulate"] = True
    if camera.get("source") in ("sim", "video"):
        camera["upside_down"] = False
    if (sim or video) and driver.get("host"):  # a real camera's calibration does not describe the emulated one
        for name in (
            "moves",
            "pan_step_deg",
            "tilt_step_deg",
            "pan_position_deg",
            "tilt_position_deg",
            "tilt_zero_deg",
        ):
            driver.pop(name, None)
        values["tracker"].pop("home_view", None)
    if camera.get("source") == "video":
        _fit_to_video(values, chosen)
    if profile == "stepper" and camera.get("host") == driver.get("host"):
        camera["names_outages"] = False
    recorder = values["recorder"]
    camera["awaits_recorder"] = bool(recorder.get("bag"))
    values["viewer"].setdefault("clips", recorder.get("clips", ""))
    values["learner"]["actor"] = values["policy"].get("model", "")
    plans = [NodePlan(name, PROGRAMS[name].settings.checked(node, values[node])) for name, node in _nodes(profile)]
    _check_together({node.node: node.settings for node in plans})
    return [_with_graph(node, plans) for node in plans if _is_wanted(node.settings)]


def _is_wanted(settings: Settings) -> bool:
    if isinstance(settings, RecorderSettings):
        return bool(settings.bag or settings.clips)
    return not isinstance(settings, LearnerSettings) or settings.learn


def store_folder(config: Path | None, changes: Sequence[str], namespace: str) -> Path:
    chosen = _chosen({program.node: program for program in PROGRAMS.values()}, config, changes)
    return Path(LearnerSettings.checked("learner", chosen["learner"]).store).expanduser() / namespace.strip("/")


def plan_replay(bag: Path, config: Path | None, changes: Sequence[str]) -> tuple[list[NodePlan], Recording, Sections]:
    """The settings recorded in the bag, then the user's. Also returns the bag, and what the user chose."""
    from wisecam_bags.recording import Recording  # every node loads this module, and few read bags

    chosen = _chosen({program.node: program for program in PROGRAMS.values()}, config, changes)
    recording = Recording(bag, share_folder(), chosen["player"].get("image_topic", ""))
    values = {node: dict(recording.settings.get(node, {})) for node in _REPLAY}
    values |= {"viewer": {}, "player": {"bag": str(bag)}}
    for node, recorded in values.items():
        for name in {"model", "home_view"} & recorded.keys() - chosen[node].keys():
            if recorded[name] and not Path(recorded[name]).is_file():
                raise WiseCamError(
                    f"the bag was made with {node}.{name}={recorded[name]}; give a copy with --set, or none"
                )
    plans = [NodePlan(node, PROGRAMS[node].settings.checked(node, values[node] | chosen[node])) for node in _REPLAY]
    return plans, recording, chosen


def _chosen(programs: dict[str, Program], config: Path | None, changes: Sequence[str]) -> Sections:
    chosen: Sections = {node: {} for node in programs}
    for sections in ([read_config(config)] if config else []) + [_parse_change(change) for change in changes]:
        _merge(chosen, sections, programs)
    return chosen


def _with_graph(node: NodePlan, plans: list[NodePlan]) -> NodePlan:
    """The recorder is told everyone's settings, to put them into the bag."""
    if node.node != "recorder":
        return node
    graph = json.dumps({one.node: one.settings.model_dump() for one in plans}, ensure_ascii=False)
    return NodePlan(node.program, node.settings.model_copy(update={"graph": graph}))


def _nodes(profile: str) -> list[tuple[str, str]]:
    return [(name, PROGRAMS[name].node) for name in PROFILES[profile]]


def _parse_change(change: str) -> Sections:
    name, equals, value = change.partition("=")
    node, dot, parameter = name.strip().lower().partition(".")
    if (node, dot) == ("learn", ""):  # as in a launch
        node, dot, parameter = "learner", ".", "learn"
    if not (equals and dot):
        raise WiseCamError(f"--set {name!r} should look like NODE.NAME=VALUE, for instance policy.economy=0.8")
    return {node: {parameter: parse_value(value)}}


def _merge(values: Sections, sections: Sections, programs: dict[str, Program]) -> None:
    for name, value in sections.get(EVERY_NODE, {}).items():
        owners = [node for node, program in programs.items() if name in program.settings.model_fields]
        if not owners:
            known = [field for program in programs.values() for field in program.settings.model_fields]
            raise WiseCamError(f"no node has the parameter {name}{suggestion(name, known)}")
        for node in owners:
            values[node][name] = value
    for node, section in sections.items():
        if node != EVERY_NODE:
            if node not in programs:
                raise WiseCamError(f"there is no node {node}{suggestion(node, list(programs))}")
            values[node] |= section


def _fit_to_video(values: Sections, chosen: Sections) -> None:
    """Keep the virtual camera inside the recording, except where the user chose otherwise."""
    wide = CameraSettings.checked("camera", values["camera"])
    lens = fitting_lens(Path(wide.video).expanduser(), wide.width, math.radians(wide.video_hfov_deg))
    fitting = {"hfov_deg": math.degrees(lens.view[0]), "width": lens.width, "height": lens.height}
    values["camera"] |= fitting | chosen["camera"] | {"source": "video", "video": wide.video}
    pan, tilt = map(math.degrees, open_video(CameraSettings.checked("camera", values["camera"])).travel)
    travel = {"pan_min_deg": -pan, "pan_max_deg": pan, "tilt_min_deg": -tilt, "tilt_max_deg": tilt}
    values["driver"] |= travel | {"home_pan_deg": 0, "home_tilt_deg": 0} | chosen["driver"]


def _check_together(settings: dict[str, Any]) -> None:
    camera, driver = settings["camera"], settings["driver"]
    if settings["learner"].learn and settings["policy"].controller != "wisecam":
        raise WiseCamError(f"the learner trains the controller wisecam, not {settings['policy'].controller}")
    if settings["learner"].learn:
        check_train_extra()
    if camera.is_virtual and not getattr(driver, "emulate", True):
        raise WiseCamError(f"camera.source={camera.source} needs a simulated head: add --sim (or sim:=true)")
    if driver.watchdog < 1.4 / camera.fps:
        raise WiseCamError(f"driver.watchdog ({driver.watchdog:g} s) would expire between two frames; raise it")
    if driver.stale_after < camera.video_delay + 0.2:
        raise WiseCamError("driver.stale_after must exceed camera.video_delay by 0.2 s, or every command is refused")
