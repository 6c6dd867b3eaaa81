import math
from types import SimpleNamespace

import pytest

from wisecam_core import HOLD, Command, ControlState, Observation
from wisecam_policy import make_controller
from wisecam_policy.policy import Policy
from wisecam_policy.settings import PolicySettings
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


def test_nor_does_someone_who_stood_short_of_the_edge_but_one_who_was_heading_for_it_does():
    assert goals_of(lambda time: (0.4, -0.1) if time <= 2 else None) == []
    look, *_ = goals_of(lambda time: (0.2 + 0.1 * time, -0.1) if time <= 2 else None)
    assert look[1:] == (pytest.approx((0.4, -0.1), abs=0.01), "searching")


def obeyed(controls_at, person=lambda time: None, seconds=15):
    supervisor, gaze, orders = Supervisor(make_controller("target", SERVO), HOME, home_after=8), HOME, []
    for frame in range(10 * seconds):
        target = person(frame / 10)
        command = supervisor.obey(Observation(frame / 10, gaze, target and target * 2), 1, 0, controls_at(frame / 10))
        gaze = command.angles or gaze
        orders += [(frame / 10, command)] * (command != HOLD)
    return orders


def test_a_pause_stops_the_head_and_every_automatic_move_even_going_home():
    orders = obeyed(
        lambda time: ControlState(paused=time >= 1), lambda time: (0.2 * time + 0.1, 0.0) if time < 3 else None
    )
    assert orders[-1] == (1.0, Command(stop=True))


def test_a_nudge_works_while_paused_and_is_left_alone_for_a_while_otherwise():
    for paused in (True, False):
        orders = obeyed(lambda time, paused=paused: ControlState(paused=paused, nudge=(0.3 * (time == 1), 0.0)))
        assert len(orders) == 2 and (1.0, Command((0.3, -0.1))) in orders
    assert orders[-1] == (9.0, Command(HOME))


def test_calling_the_head_home_lets_the_person_go():
    assert obeyed(lambda time: ControlState(go_home=time == 2), lambda time: (0.1 * time, 0.0))[-1] == (
        2.0,
        Command(HOME),
    )


@pytest.mark.parametrize("target", [(math.nan, 0, 0, 0), (0, math.inf, 0, 0), (2.5, 0, 2.6, 0), (0, 50, 0, 50)])
def test_a_target_that_cannot_be_in_the_picture_is_not_followed(target):
    supervisor = Supervisor(make_controller("target", SERVO), (0.0, 0.0), 8.0)
    assert supervisor.decide(Observation(0.0, (0.0, 0.0), target), 1).angles is None
    assert supervisor.state == "waiting"


def gazes_of(controller, lead=lambda time: 0.0, age=lambda time: 0.1):
    """In each frame, for a person who walks off and is gone at 2 s."""
    policy, gaze = Policy(PolicySettings(), controller), HOME
    gazes = []
    for time in (frame / 10 for frame in range(200)):
        person = (0.25 * time, -0.1) * 2 if time <= 2 else None
        observation = Observation(1e6 + time + lead(time), gaze, person, age=age(time))
        gazes.append(
            gaze := policy.decide(observation, 1, 0, ControlState(), SimpleNamespace(home=HOME)).angles or gaze
        )
    return gazes


@pytest.mark.parametrize("back_at", [1.0, 2.5, 3.5, 6.0])
@pytest.mark.parametrize("ahead_for", [0.3, 99])
def test_the_head_comes_home_whenever_the_clock_is_set_back(back_at, ahead_for):
    unmoving = make_controller("boundary", SERVO, ratio=9)  # so that a search is under way
    gazes = gazes_of(unmoving, lead=lambda time: 86400 * (back_at - ahead_for <= time < back_at))
    assert max(gazes)[0] > 0.45 and gazes[-1] == HOME


@pytest.mark.parametrize("wrong", [86400.0, -86400.0, math.nan])
def test_an_age_from_two_clocks_that_disagree_changes_no_move(wrong):
    misled = gazes_of(make_controller("lazy", SERVO), age=lambda time: wrong if time > 0.5 else 0.1)
    assert misled == gazes_of(make_controller("lazy", SERVO))
