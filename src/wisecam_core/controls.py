"""What people can tell a running camera, whether by ROS or on the page, and what becomes of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wisecam_core.geometry import Box

NO_VIDEO_AFTER = 2.0  # s without a frame


@dataclass(frozen=True)
class Pause:
    paused: bool
    kind: Literal["pause"] = "pause"


@dataclass(frozen=True)
class SetEconomy:
    economy: float
    kind: Literal["economy"] = "economy"


@dataclass(frozen=True)
class GoHome:
    kind: Literal["home"] = "home"


@dataclass(frozen=True)
class Nudge:
    pan: float
    tilt: float
    kind: Literal["nudge"] = "nudge"


@dataclass(frozen=True)
class Select:
    stamp: float  # of the frame that they looked at; 0 for the latest
    box: Box  # in shares of the picture; with no size, a point on the person
    kind: Literal["select"] = "select"

    @property
    def refusal(self) -> Result | None:
        is_inside = all(0 <= share <= 1 for share in self.box)
        return None if is_inside else Result(False, "the box must be in shares of the picture, from 0 to 1")


Control = Pause | SetEconomy | GoHome | Nudge | Select


class Result(NamedTuple):
    success: bool = True
    message: str = ""
