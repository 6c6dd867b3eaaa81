"""Keeps several cameras of one config out of each other's way."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wisecam_bringup.choices import Choices
from wisecam_bringup.config_file import Sections
from wisecam_bringup.programs import NodePlan
from wisecam_core import WiseCamError
from wisecam_core.secrets import ADDRESSES, PLACEHOLDER, split_address
from wisecam_viz.settings import ViewerSettings


def share_out(values: Sections, choices: Choices, camera: str, index: int) -> None:
    """Of a folder or a port that was given for all, each camera gets a part of its own."""
    for name in ("bag", "clips"):
        if values["recorder"].get(name) and not choices.is_own("recorder", name):
            values["recorder"][name] = str(Path(str(values["recorder"][name]), camera))
    port = ViewerSettings.checked("viewer", values["viewer"]).port
    if port and not choices.is_own("viewer", "port"):
        values["viewer"]["port"] = port + index
    for section in values.values():
        if any(PLACEHOLDER in split_address(str(section.get(name, "")))[0] for name in ADDRESSES):
            raise WiseCamError("with several cameras, give each password in a password_file, not inside an address")


def check_apart(cameras: dict[str, list[NodePlan]]) -> None:
    owners: dict[str, str] = {}
    for camera, plans in cameras.items():
        for claim in (claim for node in plans for claim in _claims(node.node, node.settings)):
            if owners.setdefault(claim, camera) != camera:
                raise WiseCamError(f"the cameras {owners[claim]} and {camera} both use {claim}")


def _claims(node: str, settings: Any) -> Iterator[str]:
    if node == "camera" and settings.source == "v4l2":
        yield settings.device
    elif node == "viewer" and settings.page and settings.port:
        yield f"the port {settings.port}"
    elif node == "driver":
        yield from settings.devices
