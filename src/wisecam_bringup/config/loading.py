"""From a profile and the user's choices, which are still text, to a checked config."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wisecam_bringup.config.choices import Choices, read_choices, read_one_cameras_choices
from wisecam_bringup.config.file import Sections, files_among
from wisecam_bringup.config.graph import GraphConfig
from wisecam_bringup.config.passwords import move_passwords_to_environment
from wisecam_bringup.config.programs import AFTER_THE_DRIVER, DRIVERS, PROGRAMS, REPLAY, NodePlan
from wisecam_bringup.config.several import check_apart, share_out
from wisecam_bringup.config.virtual import fit_to_video, use_emulated_head
from wisecam_core import WiseCamError
from wisecam_core.files import user_path
from wisecam_core.settings import suggestion
from wisecam_detector.detection import NetworkState
from wisecam_detector.settings import ReidSettings
from wisecam_onvif.login import Login
from wisecam_ros.share import share_folder
from wisecam_training import check_train_extra
from wisecam_training.learner.settings import LearnerSettings

if TYPE_CHECKING:
    from wisecam_bags.recording import Recording


def load(
    profile: str, sim: bool = False, video: str = "", config: Path | None = None, changes: Sequence[str] = ()
) -> GraphConfig:
    """The profile's file, then the user's, then `changes` (NODE.NAME=VALUE); `sim` and `video` outrank them all."""
    return _load(profile, sim, video, read_one_cameras_choices(config, changes))


def plan_cameras(
    profile: str,
    sim: bool,
    video: str,
    config: Path | None,
    changes: Sequence[str],
    nodes: str = "",
    namespace: str = "",
) -> dict[str, list[NodePlan]]:
    """The nodes of each camera that the config file lists. `nodes` lists those of this host, if not all."""
    cameras, only = {}, nodes.lower().replace(",", " ").split()
    chosen = read_choices(config, ["camera.compressed=true", *changes] if only else changes, namespace)
    for index, (name, choices) in enumerate(chosen.items()):
        try:
            cameras[name] = _load(profile, sim, video, choices, name, index)
        except WiseCamError as error:
            raise WiseCamError(f"{name}: {error}" if name else str(error)) from None
    spaces = {name: f"{namespace.strip('/')}/{name}" for name in cameras}
    check_apart(cameras, spaces)
    for node in set(only) - {"driver", *AFTER_THE_DRIVER}:
        raise WiseCamError(f"there is no node {node}{suggestion(node, ['driver', *AFTER_THE_DRIVER])}")
    if ("camera" in only) != ("driver" in only):
        raise WiseCamError("the camera and the driver must run on one host: their stamps must be of one clock")
    pages = {
        one.name(spaces[name]): one.viewer.port for name, one in cameras.items() if one.viewer.page and one.viewer.port
    }
    here = {name: camera.nodes(only, spaces[name], pages, chosen[name].sim_time) for name, camera in cameras.items()}
    if any(node.node == "learner" for plans in here.values() for node in plans):
        check_train_extra()
    return here


def plan_replay(bag: Path, config: Path | None, changes: Sequence[str]) -> tuple[list[NodePlan], Recording, Sections]:
    """The settings recorded in the bag, then the user's. Also returns the bag, and what the user chose."""
    from wisecam_bags.recording import Recording  # every node loads this module, and few read bags
    from wisecam_policy.model_file import ACTOR_OF_0_2

    chosen = read_one_cameras_choices(config, changes).by_node(PROGRAMS.values())
    recording = Recording(bag, share_folder(), chosen["player"].get("image_topic", ""))
    values = {node: dict(recording.settings.get(node, {})) for node in REPLAY}
    values["policy"].pop("armed", None)  # whatever was recorded was recorded while it was
    for layer in (values, chosen):  # another node's boxes do not come again
        layer["detector"].pop("topic", None)
    values |= {"viewer": {}, "player": {"bag": str(bag)}}
    for node, recorded in values.items():
        for name in {"model", "home_view"} & files_among(recorded).keys() - chosen[node].keys():
            if not Path(recorded[name]).is_file():
                raise WiseCamError(
                    f"the bag was made with {node}.{name}={recorded[name]}; give a copy with --set, or none"
                )
    told = recording.networks
    if told and NetworkState.ON not in told and not values["detector"].get("model"):  # it was made on motion alone
        values["detector"]["model"] = "none"
    if (policy := values["policy"]) and "path_memory" not in policy:  # 0.2 had none, and another actor
        policy["path_memory"] = False
        if not policy.get("model") and str((policy | chosen["policy"]).get("controller")).lower() == "wisecam":
            policy["model"] = str(ACTOR_OF_0_2)
    plans = [NodePlan(node, PROGRAMS[node].settings.checked(node, values[node] | chosen[node])) for node in REPLAY]
    return plans, recording, chosen


def store_folder(config: Path | None, changes: Sequence[str], namespace: str) -> Path:
    cameras, namespace = read_choices(config, changes, namespace), namespace.strip("/")
    choices = cameras.get(namespace.rpartition("/")[2]) or next(iter(cameras.values()))
    settings = LearnerSettings.checked("learner", choices.by_node(PROGRAMS.values())["learner"])
    return user_path(settings.store) / namespace


def _load(profile: str, sim: bool, video: str, choices: Choices, name: str = "", index: int = 0) -> GraphConfig:
    usual = next(kind for kind, its_profile in DRIVERS.items() if its_profile == profile)
    if (kind := str(choices.last("driver", "kind") or usual).lower()) not in DRIVERS:
        raise WiseCamError(f"there is no driver.kind {kind}{suggestion(kind, list(DRIVERS))}")
    programs = [PROGRAMS[program] for program in (f"{kind}_driver", *AFTER_THE_DRIVER)]
    shipped, head = (
        read_one_cameras_choices(share_folder() / "config" / f"{one}.yaml", []).by_node(programs)
        for one in (profile, DRIVERS[kind])
    )
    chosen = choices.by_node(programs)
    values = {node: defaults | chosen[node] for node, defaults in (shipped | {"driver": head["driver"]}).items()}
    camera, driver = values["camera"], values["driver"]
    driver["kind"] = kind
    if name:
        share_out(values, choices, name, index)
    move_passwords_to_environment(values)
    if kind == "stepper":  # it is one camera, so one login serves both nodes
        apart = (
            {"certificate", "profile"} if len({one["host"] for one in (camera, driver) if "host" in one}) > 1 else ()
        )
        for field in (Login.model_fields.keys() - apart) & (camera | driver).keys():
            camera.setdefault(field, driver.setdefault(field, camera.get(field)))
    for field in ReidSettings.model_fields.keys() & (values["detector"] | values["learner"]).keys():  # one serves both
        values["detector"].setdefault(field, values["learner"].setdefault(field, values["detector"].get(field)))
    if camera.get("source") == "topic":  # its stamps should be those of exposure already
        camera["video_delay"] = chosen["camera"].get("video_delay", 0)
    if video:
        camera |= {"source": "video", "video": video}
    elif sim and camera.get("source") != "video":
        camera["source"] = "sim"
    if is_virtual := camera.get("source") in ("sim", "video"):
        camera["upside_down"] = False
    if kind != "sim" and (sim or video or (profile == "sim" and is_virtual)):
        use_emulated_head(values)
    if camera.get("source") == "video":
        fit_to_video(values, chosen)
    checked: dict[str, Any] = {one.node: one.settings.checked(one.node, values[one.node]) for one in programs}
    return GraphConfig(**checked)
