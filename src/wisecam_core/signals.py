"""What flows between the stages: frames, observations and commands."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from wisecam_core.arrays import Picture, Pixels
from wisecam_core.geometry import Angles, Lens

_LONGEST_SILENCE = 1.0  # s


@dataclass(frozen=True)
class Frame:
    """A pinhole picture. All of a barrel lens's view fits into one only with a border, which shows nothing."""

    pixels: Pixels
    stamp: float  # of exposure, with jumps of the clock taken out
    lens: Lens
    border: Picture | None = None  # a mask
    view_within_border: Angles | None = None

    @cached_property
    def picture(self) -> Picture:
        """All of it. A part is quicker to get from `pixels`."""
        return self.pixels[:, :]

    def repeats(self, other: "Frame | None") -> bool:
        """Whether it is that one's picture at a later time, since the camera saw no change."""
        return other is not None and self.pixels is other.pixels

    @property
    def view(self) -> Angles:
        return self.view_within_border or self.lens.view

    @property
    def height_within_border(self) -> float:
        """Through the middle, in pixels."""
        return self.lens.height if self.border is None else 2 * self.lens.fy * math.tan(self.view[1] / 2)


@dataclass(frozen=True)
class Observation:
    """One frame, as a controller sees it."""

    time: float  # of exposure
    gaze: Angles  # at exposure
    target: tuple[float, float, float, float] | None  # centroid pan, tilt; boundary point pan, tilt
    view: Angles | None = None  # this frame's field of view, if not the rig's
    goal: Angles | None = None  # the goal in force, if something besides the controller may set one
    age: float | None = None  # s since the exposure, if not the rig's video_delay
    zoom: float = 1.0  # the magnification at exposure; `view` must include it
    size: float | None = None  # the target's longer side as a share of the picture's height, if it may be rolled
    confidence: float = 1.0


@dataclass(frozen=True)
class Command:
    """Turn to `angles`, turn at `speeds`, or stop; with none of them, hold: the goal in force stays.

    Besides, the lens may be told a magnification or a speed. Speeds expire unless they are sent again.
    """

    angles: Angles | None = None
    stop: bool = False
    speeds: Angles | None = None  # rad/s
    zoom: float | None = None  # from 1, the widest view
    zoom_speed: float | None = None  # of the magnification's logarithm, a second

    def goal_after(self, goal: Angles | None) -> Angles | None:
        """The goal in force once this has been obeyed."""
        return None if self.stop or self.speeds else self.angles or goal


HOLD = Command()


@dataclass(frozen=True)
class ControlState:
    """What people and the driver have told the policy since its last decision."""

    economy: float = 0.5
    paused: bool = False
    go_home: bool = False
    nudge: Angles = (0.0, 0.0)
    goal_dropped: bool = False


class Pace(NamedTuple):
    """How long the next frame can wait."""

    seconds: float = 0.0
    until_change: bool = False  # nobody is there: no longer than until the picture changes

    @property
    def silence(self) -> float:
        """For how long the camera may then send nothing at all. It is no outage."""
        return min(self.seconds, _LONGEST_SILENCE)


EVERY_FRAME = Pace()
