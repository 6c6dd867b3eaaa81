"""A rule for those who want no learned model."""

import math

from wisecam_core import Angles, Rig
from wisecam_core.geometry import to_plane
from wisecam_policy.alpha_beta import AlphaBetaFilter
from wisecam_policy.controller import Controller
from wisecam_policy.glimpse import USUAL_PERIOD, Glimpse

_LEAST_ROOM = 0.25  # of the half-view, so that a person who fills the picture does not cause endless moves
_BLIND_PURSUIT = 0.6  # s for which an unseen person is assumed to walk on


class Lazy(Controller):
    """Turns an axis only when the person is about to reach its edge, and then aims ahead of them.

    `economy` runs from 0, which turns early, to 1, which lets the person touch the edge. `lead` is how many
    seconds of their walk it aims ahead.
    """

    moves_at_the_edge = True

    def __init__(self, rig: Rig, economy: float = 0.5, lead: float = 1.0) -> None:
        super().__init__(rig)
        self.economy, self._lead = economy, lead

    def _forget(self) -> None:
        self._pace: AlphaBetaFilter | None = None
        self._size = [0.0, 0.0]

    def _steer(self, glimpse: Glimpse) -> Angles | None:
        frame = [math.tan(view / 2) for view in glimpse.view]
        if glimpse.centroid is not None:
            self._pace = self._pace or AlphaBetaFilter(glimpse.time, glimpse.centroid)
            self._pace.update(glimpse.time, glimpse.centroid)
            middle, outer = to_plane(glimpse.gaze, glimpse.centroid), to_plane(glimpse.gaze, glimpse.boundary)
            self._size = [abs(outer[axis] - middle[axis]) / frame[axis] for axis in (0, 1)]
        if self._pace is None or glimpse.time - self._pace.time > _BLIND_PURSUIT:
            return None
        soon = self._pace.at(glimpse.time + glimpse.delay_for(USUAL_PERIOD) + 0.5 * (1 - self.economy))
        goal = list(glimpse.goal)
        for axis, offset in enumerate(to_plane(glimpse.goal, soon)):
            room = max(0.9 + 0.16 * self.economy - self._size[axis], _LEAST_ROOM)
            if abs(offset) > room * frame[axis]:
                farthest = 0.5 * room * glimpse.view[axis] / 2
                lead = self._pace.rate[axis] * self._lead * (1.0, 0.3)[axis]  # few walk far in tilt
                goal[axis] = soon[axis] + min(max(lead, -farthest), farthest)
        return goal[0], goal[1]
