"""Plans a graph: from a profile and the user's choices to every node's checked settings."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wisecam_bags.settings import RecorderSettings
from wisecam_bringup.choices import Choices, read_choices, read_one_cameras_choices
from wisecam_bringup.config_file import Sections, files_among
from wisecam_bringup.passwords import move_passwords_to_environment
from wisecam_bringup.programs import AFTER_THE_DRIVER, DRIVERS, PROGRAMS, REPLAY, NodePlan
from wisecam_bringup.several import check_apart, share_out
from wisecam_bringup.virtual import fit_to_video, use_emulated_head
from wisecam_core import WiseCamError
from wisecam_core.files import user_path
from wisecam_core.settings import Settings, suggestion
from wisecam_learner.settings import LearnerSettings
from wisecam_onvif.login import Login
from wisecam_policy.training import check_train_extra
from wisecam_ros.share import share_folder

if TYPE_CHECKING:
    from wisecam_bags.recording import Recording


def plan(
    profile: str, sim: bool = False, video: str = "", config: Path | None = None, changes: Sequence[str] = ()
) -> list[NodePlan]:
    """The profile's file, then the user's, then `changes` (NODE.NAME=VALUE); `sim` and `video` outrank them all."""
    return _plan(profile, sim, video, read_one_cameras_choices(config, changes))


def plan_cameras(
    profile: str, sim: bool, video: str, config: Path | None, changes: Sequence[str], nodes: str = ""
) -> dict[str, list[NodePlan]]:
    """Likewise, for each camera that the config file lists. `nodes` lists those of this host, if not all."""
    cameras, only = {}, nodes.lower().replace(",", " ").split()
    changes = ["camera.compressed=true"] * bool(only) + list(changes)
    for index, (name, choices) in enumerate(read_choices(config, changes).items()):
        try:
            cameras[name] = _plan(profile, sim, video, choices, name, index, not only or "recorder" in only)
        except WiseCamError as error:
            raise WiseCamError(f"{name}: {error}" if name else str(error)) from None
    check_apart(cameras)
    for node in set(only) - {"driver", *AFTER_THE_DRIVER}:
        raise WiseCamError(f"there is no node {node}{suggestion(node, ['driver', *AFTER_THE_DRIVER])}")
    if ("camera" in only) != ("driver" in only):
        raise WiseCamError("the camera and the driver must run on one host: their stamps must be of one clock")
    here = {name: [node for node in plans if not only or node.node in only] for name, plans in cameras.items()}
    if any(node.node == "learner" for plans in here.values() for node in plans):
        check_train_extra()
    return here


def plan_replay(bag: Path, config: Path | None, changes: Sequence[str]) -> tuple[list[NodePlan], Recording, Sections]:
    """The settings recorded in the bag, then the user's. Also returns the bag, and what the user chose."""
    from wisecam_bags.recording import Recording  # every node loads this module, and few read bags

    chosen = read_one_cameras_choices(config, changes).by_node(PROGRAMS.values())
    recording = Recording(bag, share_folder(), chosen["player"].get("image_topic", ""))
    values = {node: dict(recording.settings.get(node, {})) for node in REPLAY}
    values |= {"viewer": {}, "player": {"bag": str(bag)}}
    for node, recorded in values.items():
        for name in {"model", "home_view"} & files_among(recorded).keys() - chosen[node].keys():
            if not Path(recorded[name]).is_file():
                raise WiseCamError(
                    f"the bag was made with {node}.{name}={recorded[name]}; give a copy with --set, or none"
                )
    plans = [NodePlan(node, PROGRAMS[node].settings.checked(node, values[node] | chosen[node])) for node in REPLAY]
    return plans, recording, chosen


def store_folder(config: Path | None, changes: Sequence[str], namespace: str) -> Path:
    cameras, namespace = read_choices(config, changes), namespace.strip("/")
    choices = cameras.get(namespace.rpartition("/")[2]) or next(iter(cameras.values()))
    settings = LearnerSettings.checked("learner", choices.by_node(PROGRAMS.values())["learner"])
    return user_path(settings.store) / namespace


def _plan(
    profile: str, sim: bool, video: str, choices: Choices, name: str = "", index: int = 0, records_here: bool = True
) -> list[NodePlan]:
    usual = next(kind for kind, its_profile in DRIVERS.items() if its_profile == profile)
    if (kind := str(choices.last("driver", "kind") or usual).lower()) not in DRIVERS:
        raise WiseCamError(f"there is no driver.kind {kind}{suggestion(kind, list(DRIVERS))}")
    programs = {program: PROGRAMS[program] for program in (f"{kind}_driver", *AFTER_THE_DRIVER)}
    shipped, head = (
        read_one_cameras_choices(share_folder() / "config" / f"{one}.yaml", []) for one in (profile, DRIVERS[kind])
    )
    values, chosen = shipped.by_node(programs.values()), choices.by_node(programs.values())
    values["driver"] = head.by_node(programs.values())["driver"]
    values = {node: values[node] | chosen[node] for node in values}
    camera, driver = values["camera"], values["driver"]
    driver["kind"] = kind
    if name:
        share_out(values, choices, name, index)
    move_passwords_to_environment(values)
    for field in Login.model_fields if kind == "stepper" else ():  # it is one camera, so one login serves both nodes
        for giver, taker in ((driver, camera), (camera, driver)):
            if field in giver:
                taker.setdefault(field, giver[field])
    if camera.get("source") == "topic":  # its stamps should be those of exposure already
        camera["video_delay"] = chosen["camera"].get("video_delay", 0)
    if video:
        camera |= {"source": "video", "video": video}
    elif sim and camera.get("source") != "video":
        camera["source"] = "sim"
    if camera.get("source") in ("sim", "video"):
        camera["upside_down"] = False
    if (sim or video or (profile == "sim" and camera.get("source") in ("sim", "video"))) and kind != "sim":
        use_emulated_head(values)
    if camera.get("source") == "video":
        fit_to_video(values, chosen)
    _tell_each_other(values, records_here)
    plans = [NodePlan(key, one.settings.checked(one.node, values[one.node])) for key, one in programs.items()]
    _check_together({node.node: node.settings for node in plans})
    return [_with_graph(node, plans) for node in plans if _is_wanted(node.settings)]


# The parameters that `_tell_each_other` fills in.
DERIVED = {
    "camera": ("names_outages", "awaits_recorder", "zooms"),
    "viewer": ("clips",),
    "learner": ("actor",),
    "recorder": ("graph",),
}


def _tell_each_other(values: Sections, records_here: bool) -> None:
    camera, driver, recorder = values["camera"], values["driver"], values["recorder"]
    if driver["kind"] == "stepper" and camera.get("host") == driver.get("host"):
        camera["names_outages"] = False
    camera["awaits_recorder"] = records_here and bool(recorder.get("bag"))
    camera["zooms"] = isinstance(zooms := driver.get("zooms"), list) and len(zooms) > 1
    values["viewer"].setdefault("clips", recorder.get("clips", ""))
    values["learner"]["actor"] = values["policy"].get("model", "")


def _is_wanted(settings: Settings) -> bool:
    if isinstance(settings, RecorderSettings):
        return bool(settings.bag or settings.clips)
    return not isinstance(settings, LearnerSettings) or settings.learn


def _with_graph(node: NodePlan, plans: list[NodePlan]) -> NodePlan:
    """The recorder is told everyone's settings, to put them into the bag."""
    if node.node != "recorder":
        return node
    graph = json.dumps({one.node: one.settings.model_dump() for one in plans}, ensure_ascii=False)
    return NodePlan(node.program, node.settings.model_copy(update={"graph": graph}))


def _check_together(settings: dict[str, Any]) -> None:
    camera, driver, policy = settings["camera"], settings["driver"], settings["policy"]
    if settings["learner"].learn and policy.controller != "wisecam":
        raise WiseCamError(f"the learner trains the controller wisecam, not {policy.controller}")
    if camera.is_virtual and not getattr(driver, "emulate", True):
        raise WiseCamError(f"camera.source={camera.source} needs a simulated head: add --sim (or sim:=true)")
    if driver.watchdog < 1.4 / camera.fps:
        raise WiseCamError(f"driver.watchdog ({driver.watchdog:g} s) would expire between two frames; raise it")
    if policy.controller == "speed_servo" and driver.speeds_last < 1.4 / camera.fps:
        raise WiseCamError(f"driver.speeds_last ({driver.speeds_last:g} s) would expire between two frames; raise it")
    if driver.stale_after < camera.video_delay + 0.2:
        raise WiseCamError("driver.stale_after must exceed camera.video_delay by 0.2 s, or every command is refused")
