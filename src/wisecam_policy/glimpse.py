"""What controllers work from."""

from typing import NamedTuple

from wisecam_core import Angles
from wisecam_policy import layout

USUAL_PERIOD = 0.1  # s


class Glimpse(NamedTuple):
    """An observation made complete, with every pan counted in one unbroken run of turns."""

    time: float
    gaze: Angles
    centroid: Angles | None
    boundary: Angles
    view: Angles
    goal: Angles
    delay: float  # from this exposure until a motor can answer it
    period: float = USUAL_PERIOD  # between frames, lately

    def delay_for(self, period: float) -> float:
        """For a controller that is used to frames that often: one that comes later counts as a longer delay."""
        return self.delay + max(self.period - period, 0.0)

    @property
    def sighting(self) -> tuple[float, ...]:
        """Of one that shows the person."""
        assert self.centroid is not None
        return layout.sighting(self.time, self.gaze, (*self.centroid, *self.boundary), self.view)
