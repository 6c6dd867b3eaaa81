"""A node's command line: its parameters, and apart from them what it must know of the other nodes."""

import json
from typing import Any

from pydantic import BaseModel

from wisecam_core.settings import Settings

_WIRING = "--wiring="


class Wiring(BaseModel):
    """It follows from the whole config, so nobody sets it."""

    driver_names_outages: bool = False  # of the camera, which is one device with the head
    awaits_recorder: bool = False  # before the first frame, so that a bag is whole
    head: str = ""  # a real one's name
    saved_as: str = ""  # the name of the camera's saved controls; a replay has none
    site: str = ""  # what a virtual camera looks at
    armed: bool | None = None  # if that was given at the start
    saves_controls: bool = False  # as it hears them, since the policy is on another host
    name: str = ""  # the camera's, as people see it
    pages: dict[str, int] = {}  # the ports of this host's cameras, by their names
    longest_wait: float = 0.0  # s for which the camera may skip frames, well within the driver's watchdog
    zooms: bool = False
    prefix: str = ""  # the driver's, of joints and frames
    sim_time: bool = False
    foreign_images: str = ""  # the camera's topic, in whose pixels another detector's boxes are
    upside_down: bool = False  # those images
    stamped_late: float = 0.0  # s by which their stamps are later than ours
    clips: str = ""
    actor: str = ""  # the policy's, from which the learner starts
    settings: dict[str, Any] = {}  # every node's, for the bag and the clips


def to_arguments(settings: Settings, namespace: str = "", wiring: Wiring | None = None) -> list[str]:
    arguments = [_WIRING + wiring.model_dump_json(exclude_defaults=True)] if wiring else []
    arguments += ["--ros-args", *(["-r", f"__ns:=/{namespace.strip('/')}"] if namespace else [])]
    arguments += ["-p", "use_sim_time:=true"] if wiring and wiring.sim_time else []
    for name, value in settings.model_dump(exclude_unset=True).items():
        if value != []:  # ROS cannot tell its type, and it is every list's default where it is allowed
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # quoted, so text stays text
    return arguments


def wiring_among(arguments: list[str]) -> Wiring:
    told = (word.removeprefix(_WIRING) for word in arguments if word.startswith(_WIRING))
    return Wiring.model_validate_json(next(told, "{}"))
