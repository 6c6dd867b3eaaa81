import pytest

from wisecam_core import Observation
from wisecam_policy import make_controller
from wisecam_policy.supervisor import Supervisor
from wisecam_sim.rigs import SERVO

HOME = 0.0, -0.1


def goals_of(direction, start=HOME, seconds=15):
    """With a head that arrives at once, and a controller that never asks for a move."""
    supervisor, gaze, goals = Supervisor(make_controller("boundary", SERVO, ratio=9), HOME, home_after=8), start, []
    for frame in range(10 * seconds):
        person = direction(frame / 10)
        if goal := supervisor.decide(Observation(frame / 10, gaze, person and person * 2), target=1).angles:
            goals.append((frame / 10, gaze := goal, supervisor.state))
    return goals


def test_it_goes_home_at_the_start_and_only_once():
    assert goals_of(lambda time: None, start=(1.0, 0.5)) == [(0.0, HOME, "waiting")]


def test_a_loss_turns_to_the_last_centroid_looks_farther_and_goes_home():
    last, farther, home = goals_of(lambda time: (0.25 * time, -0.1) if time <= 2 else None)
    assert last == (pytest.approx(3.1, abs=0.11), pytest.approx((0.5, -0.1), abs=0.02), "searching")
    assert farther[1][0] > 1.0
    assert home == (pytest.approx(10, abs=0.11), HOME, "waiting")


def test_someone_hidden_in_the_middle_of_the_picture_costs_no_search():
    assert goals_of(lambda time: (0.05 * time, -0.1) if time <= 2 else None) == []
