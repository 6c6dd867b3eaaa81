"""Tells a dome that pans without end from a head whose stop lies where its positions leap, by trying to pass there."""

import math
from collections.abc import Callable

from wisecam_calibration.capture import Capture
from wisecam_calibration.steering import Position
from wisecam_calibration.survey import Measured, Survey
from wisecam_core.geometry import Angles, nearest_turn

_BEYOND, _NEAR_ENOUGH, _STANDS = math.radians(8), math.radians(3), math.radians(0.5)
_LONGEST_STEP = math.radians(60)
_STEPS = 10


def meets_a_stop(
    survey: Survey,
    measured: Measured,
    limits: Angles,
    capture: Capture,
    position: Callable[[], Position | None],
    say: Callable[[str], None],
) -> bool:
    """Of a head whose positions span a whole turn. A seam beyond the pan's `limits` does not matter."""
    assert survey.home_position is not None
    kind, scale = survey.steering.kind, measured.scales[0]
    unit = math.copysign(math.pi, survey.position_unit(0) or 1)
    home = survey.home_position[0] * unit
    beyond = [way * (math.pi + _BEYOND) - home for way in (-1, 1)]
    if not (
        within := [angle for angle in beyond if limits[0] + _NEAR_ENOUGH < home + angle < limits[1] - _NEAR_ENOUGH]
    ):
        return False
    here = survey.steering.away(0)

    def reaches(goal: float) -> bool:
        """By its positions alone: the picture is soon far from any that was seen."""
        nonlocal here
        idle = 0
        for _ in range(_STEPS):
            if (told := position()) is None:
                return False
            before, here = here, nearest_turn(told[0] * unit - home, here)
            if abs(goal - here) < _NEAR_ENOUGH or (goal and abs(here) > abs(goal)):
                return True
            if (idle := idle + 1 if abs(here - before) < _STANDS else 0) > 2:
                break
            turn = math.copysign(min(0.9 * abs(goal - here), _LONGEST_STEP, kind.largest * abs(scale)), goal - here)
            kind.nudge(0, turn / scale)
            capture.wait(measured.delay + (0.0 if kind.timed else abs(turn) / measured.speeds[0]) + 1.0)
        return False

    say("Trying whether it pans without end")
    try:
        return not reaches(min(within, key=abs))
    finally:
        survey.halt()
        reaches(0.0)
        survey.look()
