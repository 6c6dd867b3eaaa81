"""The last line of defence against chasing something that turns with the camera."""

from __future__ import annotations

import math
from collections import deque

from wisecam_core import Angles, Lens
from wisecam_core.geometry import angle_between

_STAYS_WITHIN = 0.15  # of the target's distance from the middle, which turning toward them should shrink
_FUTILE_TURN = 0.6  # of the view
_ENDLESS_TURN, _ENDLESS_WITHIN = math.radians(900), 60.0  # and s


class RunawayGuard:
    """One for each target."""

    def __init__(self) -> None:
        self._gaze: Angles | None = None
        self._anchor: tuple[float, float] | None = None  # where the target was when the head last rested
        self._turned = self._turned_at_anchor = 0.0
        self._past: deque[tuple[float, float]] = deque()

    def objection(self, stamp: float, gaze: Angles, lens: Lens, centroid: tuple[float, float]) -> str:
        """Why the target cannot be a person, if so."""
        step, self._gaze = angle_between(gaze, self._gaze or gaze), gaze
        self._turned += step
        place = (centroid[0] - lens.cx) / lens.fx, (centroid[1] - lens.cy) / lens.fy
        if self._anchor is None or math.dist(place, self._anchor) > _STAYS_WITHIN * math.hypot(*self._anchor):
            # Someone who walks steadily can keep pace with a steady turn, but not with its start.
            self._anchor, self._turned_at_anchor = None if step > 1e-3 else place, self._turned
        elif (futile := self._turned - self._turned_at_anchor) > _FUTILE_TURN * lens.view[0]:
            return f"it stayed put in the picture while the head turned {math.degrees(futile):.0f}°"
        self._past.append((stamp, self._turned))
        while stamp - self._past[0][0] > _ENDLESS_WITHIN:
            self._past.popleft()
        if self._turned - self._past[0][1] > _ENDLESS_TURN:
            return f"the head has turned {math.degrees(_ENDLESS_TURN):.0f}° after it within {_ENDLESS_WITHIN:g} s"
        return ""
