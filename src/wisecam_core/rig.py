"""What a controller must know about the camera and its motors."""

import math
from dataclasses import dataclass

from wisecam_core.errors import WiseCamError
from wisecam_core.geometry import Angles, clamp


@dataclass(frozen=True)
class Rig:
    """A pan-tilt camera. A head that pans without end has the `pan_range` (-inf, inf).

    The last three fields are a model of the energy, not a measurement.
    """

    hfov: float
    vfov: float
    pan_range: Angles
    tilt_range: Angles
    speed: float  # rad/s, each axis
    acceleration: float  # rad/s², each axis
    command_delay: float  # s from a decision until the motor starts
    video_delay: float  # s from exposure until the controller sees the frame
    move_power: float  # W for each axis while it turns
    start_energy: float  # J each time an axis starts or reverses
    idle_power: float = 0.0  # W for the whole camera, turning or not

    def __post_init__(self) -> None:
        for name in ("hfov", "vfov"):
            self._require(name, 0 < getattr(self, name) < math.pi, "between 0 and π radians")
        for name in ("pan_range", "tilt_range"):
            low, high = getattr(self, name)
            self._require(name, low <= high, "(lowest, highest)")
        for name in ("speed", "acceleration"):
            self._require(name, 0 < getattr(self, name) < math.inf, "above 0")
        for name in ("command_delay", "video_delay", "move_power", "start_energy", "idle_power"):
            self._require(name, 0 <= getattr(self, name) < math.inf, "0 or more")

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise WiseCamError(f"the rig's {name} must be {wanted}, not {getattr(self, name)}")

    @property
    def delay(self) -> float:
        """From an exposure until the motor answers it."""
        return self.command_delay + self.video_delay

    def delay_at(self, age: float | None) -> float:
        """The same, for a frame that is known to be that many seconds old."""
        return self.delay if age is None else self.command_delay + max(age, 0.0)

    @property
    def endless(self) -> bool:
        return math.isinf(self.pan_range[1] - self.pan_range[0])

    def clamp(self, goal: Angles) -> Angles:
        return clamp(goal, self.pan_range, self.tilt_range)

    def move_time(self, start: Angles, goal: Angles) -> float:
        """From rest to rest, with both axes turning at once."""
        distance = max(abs(goal[0] - start[0]), abs(goal[1] - start[1]))
        peak = min(self.speed, math.sqrt(distance * self.acceleration))
        return distance / peak + peak / self.acceleration if peak else 0.0
