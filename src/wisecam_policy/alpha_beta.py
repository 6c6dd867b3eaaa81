"""A smoothed estimate of where the person is and how fast they cross the panorama."""

import math

from wisecam_core import Angles


class AlphaBetaFilter:
    """An alpha-beta filter whose gains follow the time between sightings."""

    def __init__(self, time: float, centroid: Angles, memory: float = 0.2) -> None:
        self.time, self.place, self.rate = time, centroid, (0.0, 0.0)
        self._memory = memory

    def update(self, time: float, centroid: Angles) -> None:
        elapsed = time - self.time
        if elapsed <= 0:
            return
        keep = math.exp(-elapsed / self._memory)
        place_gain, rate_gain = 1 - keep**2, (1 - keep) ** 2 / elapsed
        pan, tilt = self.at(time)
        surprise = centroid[0] - pan, centroid[1] - tilt
        self.time, self.place = time, (pan + place_gain * surprise[0], tilt + place_gain * surprise[1])
        self.rate = self.rate[0] + rate_gain * surprise[0], self.rate[1] + rate_gain * surprise[1]

    def at(self, time: float) -> Angles:
        ahead = time - self.time
        return self.place[0] + self.rate[0] * ahead, self.place[1] + self.rate[1] * ahead
