from dataclasses import replace
from math import nan, radians

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wisecam_core import WiseCamError
from wisecam_core.head import ModelledHead
from wisecam_sim.rigs import STEPPER


def stepper(delay=0.0):
    return ModelledHead(STEPPER.speed, STEPPER.acceleration, delay)


def test_a_move_waits_for_the_delay_and_costs_a_start_and_its_time():
    head = stepper(delay=0.2)
    head.turn_to((radians(60), 0), now=0)
    assert head.pose(0.2) == (0, 0)
    assert head.pose(0.85)[0] == pytest.approx(radians(30))
    assert head.pose(5) == (radians(60), 0)
    assert head.usage.joules(move_power=1.2, start_energy=0.2) == pytest.approx(0.2 + 1.2 * 1.3)


def test_a_reversal_is_another_start_and_a_longer_goal_is_not():
    for second_goal, moves in ((-0.5, 2), (2.0, 1)):
        head = stepper()
        head.turn_to((1.0, 0), now=0)
        head.turn_to((second_goal, 0), now=0.5)
        assert head.pose(9)[0] == second_goal
        assert head.usage.moves == moves


@given(st.lists(st.tuples(st.floats(-2, 2), st.integers(1, 40)), min_size=1, max_size=4))
def test_limits_hold_and_the_step_size_does_not_matter(plan):
    fine, coarse, tick, angles = stepper(), stepper(), 0, [0.0]
    for goal, ticks in plan:
        for head in (fine, coarse):
            head.turn_to((goal, 0), tick * 0.02)
        angles += [fine.pose((tick + step + 1) * 0.02)[0] for step in range(ticks)]
        tick += ticks
    speeds = np.diff(angles, prepend=0) / 0.02
    assert np.abs(speeds).max() <= STEPPER.speed + 1e-6
    assert np.abs(np.diff(speeds)).max() <= STEPPER.acceleration * 0.02 + 1e-6
    assert coarse.pose(tick * 0.02)[0] == pytest.approx(angles[-1], abs=1e-6)
    assert coarse.usage.moves == fine.usage.moves


@pytest.mark.parametrize("change", [{"hfov": 62.0}, {"speed": 0}, {"pan_range": (1, -1)}, {"video_delay": nan}])
def test_a_wrong_rig_is_refused_by_name(change):
    with pytest.raises(WiseCamError, match=next(iter(change))):
        replace(STEPPER, **change)
