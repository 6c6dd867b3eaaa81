"""What a detector finds."""

from __future__ import annotations

from dataclasses import dataclass

from wisecam_core import Box
from wisecam_core.arrays import Array


@dataclass(frozen=True)
class Detection:
    box: Box
    velocity: tuple[float, float]  # pixels a second, without the camera's own turning
    contour: Array  # (points, xy)
    score: float  # 0 to 1: how much like one whole person
    moving: bool = True


@dataclass(frozen=True)
class Detections:
    stamp: float  # of the frame that they are in
    found: list[Detection]  # best first
    recognised: bool = False  # the user's model looked, so whatever is not listed is not of a wanted class
