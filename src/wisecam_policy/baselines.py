"""The controllers that the WiseCam paper measures itself against (its section II-A)."""

import math

from wisecam_core import Angles, Rig
from wisecam_core.geometry import to_plane
from wisecam_policy.controller import Controller
from wisecam_policy.glimpse import Glimpse

_LONGEST_GAP = 0.5  # s between sightings over which a PID still integrates and differentiates


class Grid(Controller):
    """Steps from grid line to grid line, pan before tilt, until past the person; then back if that was nearer."""

    narrowest_view = math.radians(30)

    def __init__(self, rig: Rig, cell: float = math.radians(15)) -> None:
        super().__init__(rig)
        self._cell = cell

    def _forget(self) -> None:
        self._route: list[Angles] = []
        self._ready = -math.inf

    def _steer(self, glimpse: Glimpse) -> Angles | None:
        if glimpse.time < self._ready:
            return None
        if not self._route and glimpse.centroid is not None:
            pan, tilt = self.rig.clamp(glimpse.centroid)
            pans, tilts = self._stops(glimpse.goal[0], pan), self._stops(glimpse.goal[1], tilt)
            last_pan = pans[-1] if pans else glimpse.goal[0]
            self._route = [(stop, glimpse.goal[1]) for stop in pans] + [(last_pan, stop) for stop in tilts]
        if not self._route:
            return None
        goal = self._route.pop(0)
        # After the last step it waits for a picture taken at rest.
        self._ready = glimpse.time + self.rig.move_time(glimpse.goal, goal) + (0.0 if self._route else glimpse.delay)
        return goal

    def _stops(self, start: float, person: float) -> list[float]:
        first, nearest = round(start / self._cell), round(person / self._cell)
        if first == nearest:
            return []
        way = 1 if nearest > first else -1
        lines = list(range(first + way, nearest + way, way))
        if (person / self._cell - nearest) * way > 0:
            lines += [nearest + way, nearest]  # the backward rotation
        return [line * self._cell for line in lines]


class Feedback(Controller):
    """Turns by a PID of the person's offset (Eq. 2) once they leave a boundary around the centre.

    `ratio` is the boundary's size over the frame's. The defaults centre the person on every frame.
    """

    def __init__(self, rig: Rig, ratio: float = 0.0, kp: float = 1.0, ki: float = 0.0, kd: float = 0.0) -> None:
        super().__init__(rig)
        self._ratio, self._gains = ratio, (kp, ki, kd)

    def _forget(self) -> None:
        self._last: tuple[float, list[float]] | None = None
        self._integral = [0.0, 0.0]

    def _steer(self, glimpse: Glimpse) -> Angles | None:
        if glimpse.centroid is None:
            return None
        errors = [person - gaze for person, gaze in zip(glimpse.centroid, glimpse.gaze, strict=True)]
        (then, earlier), self._last = self._last or (-math.inf, errors), (glimpse.time, errors)
        offsets = zip(to_plane(glimpse.gaze, glimpse.centroid), glimpse.view, strict=True)
        if all(abs(offset) < self._ratio * math.tan(view / 2) for offset, view in offsets):
            self._integral = [0.0, 0.0]
            return None
        (kp, ki, kd), elapsed, goal = self._gains, glimpse.time - then, list(glimpse.gaze)
        for axis, error in enumerate(errors):
            goal[axis] += kp * error
            if 0 < elapsed < _LONGEST_GAP:
                windup = glimpse.view[axis]
                self._integral[axis] = min(max(self._integral[axis] + error * elapsed, -windup), windup)
                goal[axis] += ki * self._integral[axis] + kd * (error - earlier[axis]) / elapsed
        return goal[0], goal[1]
