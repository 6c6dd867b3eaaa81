"""What controllers work from."""

from typing import NamedTuple

from wisecam_core import Angles


class Glimpse(NamedTuple):
    """An observation made complete, with every pan counted in one unbroken run of turns."""

    time: float
    gaze: Angles
    centroid: Angles | None
    boundary: Angles
    view: Angles
    goal: Angles
    delay: float  # from this exposure until a motor can answer it
