"""The last line of defence against chasing something that turns with the camera."""

import math
from collections import deque

from wisecam_core import Angles, Lens
from wisecam_core.geometry import angle_between

# The target stays within a share of its distance from the middle, while the head turns by a share of the view.
# Someone who walks steadily can nearly keep pace with a steady turn, but not with its start.
_FROM_REST, _IN_MID_TURN = (0.15, 0.6), (0.05, 1.2)
_AT_REST = 1e-3  # rad a frame
_ENDLESS_TURN, _ENDLESS_WITHIN = math.radians(900), 60.0  # and s


class RunawayGuard:
    """One for each target."""

    def __init__(self) -> None:
        self._gaze: Angles | None = None
        self._anchor, self._limits = (0.0, 0.0), _FROM_REST  # where the target has stayed
        self._turned = self._turned_at_anchor = 0.0
        self._past: deque[tuple[float, float]] = deque()

    def objection(self, stamp: float, gaze: Angles, lens: Lens, centroid: tuple[float, float]) -> str:
        """Why the target cannot be a person, if so."""
        step, self._gaze = angle_between(gaze, self._gaze or gaze), gaze
        self._turned += step
        place = (centroid[0] - lens.cx) / lens.fx, (centroid[1] - lens.cy) / lens.fy
        if math.dist(place, self._anchor) > self._limits[0] * math.hypot(*self._anchor):
            self._anchor, self._turned_at_anchor, self._limits = place, self._turned, _IN_MID_TURN
        if step < _AT_REST:
            self._limits = _FROM_REST
        elif (futile := self._turned - self._turned_at_anchor) > self._limits[1] * lens.view[0]:
            return f"it stayed put in the picture while the head turned {math.degrees(futile):.0f}°"
        self._past.append((stamp, self._turned))
        while stamp - self._past[0][0] > _ENDLESS_WITHIN:
            self._past.popleft()
        if self._turned - self._past[0][1] > _ENDLESS_TURN:
            return f"the head has turned {math.degrees(_ENDLESS_TURN):.0f}° after it within {_ENDLESS_WITHIN:g} s"
        return ""
