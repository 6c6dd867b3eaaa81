"""What a detector finds, and how seldom it looks at an empty scene. This is all that the tracker knows of it."""

from dataclasses import dataclass

from wisecam_core import Box
from wisecam_core.arrays import Array

DOZES_AFTER, DOZING_PERIOD = 3.0, 0.28  # s of an empty scene, and s between looks at it from then on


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
