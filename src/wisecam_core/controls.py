"""What people can tell a running camera, whether by ROS, HTTP or MQTT, and what becomes of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from wisecam_core.geometry import Box

NO_VIDEO_AFTER = 2.0  # s without a frame that was due

Zone = tuple[float, float, float, float]  # pan from, pan to, tilt from, tilt to


@dataclass(frozen=True)
class Pause:
    paused: bool
    kind: Literal["pause"] = "pause"


@dataclass(frozen=True)
class Arm:
    armed: bool
    kind: Literal["arm"] = "arm"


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
class LookAt:
    pan: float
    tilt: float
    kind: Literal["look"] = "look"


@dataclass(frozen=True)
class SetZones:
    ignore_deg: tuple[Zone, ...]
    start_deg: tuple[Zone, ...]
    kind: Literal["zones"] = "zones"

    @classmethod
    def from_sides(cls, ignore: Sequence[float], start: Sequence[float]) -> SetZones:
        """Of flat lists, as ROS has them."""
        zones = (
            tuple(zip(sides[::4], sides[1::4], sides[2::4], sides[3::4], strict=True)) for sides in (ignore, start)
        )
        return cls(next(zones), next(zones))

    @property
    def parameters(self) -> dict[str, list[float]]:
        """The tracker's."""
        both = {"ignore_zones_deg": self.ignore_deg, "start_zones_deg": self.start_deg}
        return {name: [float(side) for zone in zones for side in zone] for name, zones in both.items()}


@dataclass(frozen=True)
class Select:
    stamp: float  # of the frame that they looked at; 0 for the latest
    box: Box  # in shares of the picture; with no size, a point on the person
    kind: Literal["select"] = "select"

    @property
    def refusal(self) -> Result | None:
        is_inside = all(0 <= share <= 1 for share in self.box)
        return None if is_inside else Result(False, "the box must be in shares of the picture, from 0 to 1")


Control = Arm | Pause | SetEconomy | GoHome | Nudge | LookAt | SetZones | Select


class Result(NamedTuple):
    success: bool = True
    message: str = ""


OnControl = Callable[[Control, Callable[[Result], None]], None]  # it may answer from any thread
