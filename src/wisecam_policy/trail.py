"""The way that one person is taking, smoothed as it is seen, and what of it is kept when they have gone."""

import math
from collections import deque

import numpy as np

from wisecam_core import Angles
from wisecam_core.arrays import Array
from wisecam_core.geometry import nearest_turn
from wisecam_policy.alpha_beta import AlphaBetaFilter

COLUMNS = ("time", "pan", "tilt", "half_height", "pan_rate", "tilt_rate")
POINTS = 48  # of a path, however long it is
STEP = 0.19  # s, at least, between the points of a trail

_LONGEST, _SHORTEST = 120.0, 2.0  # s
_SMALLEST = 0.01  # rad of half-height; a smaller figure gives no scale to measure by
_WALKS_ON_FOR = 1.5  # s


class Trail:
    def __init__(self, time: float, centroid: Angles, half_height: float) -> None:
        self._filter, self._half_height = AlphaBetaFilter(time, centroid, memory=0.45), max(half_height, _SMALLEST)
        self.points = deque([self.latest], maxlen=round(_LONGEST / STEP))

    @property
    def latest(self) -> tuple[float, ...]:
        return self._filter.time, *self._filter.place, self._half_height, *self._filter.rate

    def add(self, time: float, centroid: Angles, half_height: float | None) -> bool:
        """`half_height` is None for someone who is partly out of the picture. Returns whether it made a point."""
        if half_height is not None:
            gain = 1 - math.exp((self._filter.time - time) / 0.4)
            self._half_height += gain * (max(half_height, _SMALLEST) - self._half_height)
        self._filter.update(time, (nearest_turn(centroid[0], self._filter.place[0]), centroid[1]))
        if is_due := time - self.points[-1][0] >= STEP:
            self.points.append(self.latest)
        return is_due

    def path(self, walked_on: bool) -> Array | None:
        """(POINTS, COLUMNS), with time from 0; None if it is too short to tell anything.

        Someone who `walked_on` unseen did not leave here. Were that forgotten, a camera that lost one person at a
        place would learn to let everyone go there.
        """
        rows = np.array([*self.points, self.latest])
        rows[:, 0] -= rows[0, 0]
        if rows[-1, 0] < _SHORTEST:
            return None
        if walked_on:
            rows = np.vstack([rows, rows[-1] + _WALKS_ON_FOR * np.array([1, *rows[-1, 4:], 0, 0, 0])])
        # Mostly by distance, so that a long wait does not use the points up.
        pace = np.hypot(rows[:, 4] * np.cos(rows[:, 2]), rows[:, 5]) / rows[:, 3]
        progress = np.cumsum(np.diff(rows[:, 0], prepend=0) * (np.minimum(pace, 1.5) + 0.3))
        wanted = np.linspace(0, progress[-1], POINTS)
        return np.column_stack([np.interp(wanted, progress, column) for column in rows.T])
