"""Keeps several cameras on one machine out of each other's way."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wisecam_bringup.choices import Choices
from wisecam_bringup.config_file import Sections
from wisecam_bringup.programs import NodePlan
from wisecam_core import WiseCamError
from wisecam_core.secrets import PLACEHOLDER, redact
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
        if any(PLACEHOLDER in redact(str(section.get(name, ""))) for name in ("host", "url")):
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
    elif node == "driver" and not getattr(settings, "emulate", True):
        if settings.kind == "servo":
            chip = f"the chip {settings.i2c_address:#x} on /dev/i2c-{settings.i2c_bus}"
            yield from (f"channel {channel} of {chip}" for channel in (settings.pan_channel, settings.tilt_channel))
        elif settings.kind == "stepper":
            yield settings.host
        else:
            yield f"{settings.host}:{settings.port_or_usual}" if settings.host else settings.device
