import math
from dataclasses import replace
from math import degrees, inf, nan, radians

import numpy as np
import onnx
import pytest

from scenarios import chase
from wisecam_core import Observation, WiseCamError
from wisecam_core.geometry import wrap
from wisecam_eval.sites import passers_by, wall_episodes
from wisecam_eval.steering import score
from wisecam_policy import CONTROLLERS, make_controller
from wisecam_policy.model_file import SHIPPED
from wisecam_sim.rigs import COMMON_RIGS, SERVO, STEPPER, with_view

TEN_FPS = np.arange(0, 20, 0.1)


def to_and_fro(time):
    return 1.2 * math.sin(0.25 * time), -0.2


@pytest.mark.parametrize("name", CONTROLLERS)
def test_every_controller_keeps_a_walker_in_view(name):
    share, goals = chase(make_controller(name, with_view(SERVO, 90)), to_and_fro, TEN_FPS)
    # The paper's actor is not told its view, and here turns only after a loss: three times, for four frames each.
    frames_out = round((1 - share) * len(TEN_FPS))
    assert frames_out == (4 * len(goals) if name == "paper" else 0) <= 12
    assert all(goal == SERVO.clamp(goal) for goal in goals)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_nothing_moves_for_a_person_long_gone_or_a_senseless_sighting(name):
    controller = make_controller(name, SERVO)
    for time in TEN_FPS[:10]:
        controller.step(Observation(time, (0, 0), (0.3 * time, 0, 0.3 * time + 0.03, 0.1)))
    goals = [controller.step(Observation(time, (0, 0), (nan, 0, 0, 0))) for time in TEN_FPS[10:]]
    assert not any(goals[30:])


def test_grid_steps_past_the_person_and_rotates_back():
    _, goals = chase(
        make_controller("grid", SERVO), lambda time: (radians(18) * (time > 0), radians(14) * (time > 0)), TEN_FPS
    )
    assert np.degrees(goals).round().tolist() == [[15, 0], [30, 0], [15, 0], [15, 15]]


def test_boundary_and_pid_follow_their_equations():
    boundary = make_controller("boundary", SERVO, ratio=0.5)
    assert boundary.step(Observation(0, (0, 0), (0.28, 0, 0.3, 0.1))) is None
    assert boundary.step(Observation(0.1, (0, 0), (0.3, 0, 0.33, 0.1))) == pytest.approx((0.3, 0))
    pid = make_controller("pid", SERVO, kp=0.5, ki=2.0, kd=0.1)
    pid.step(Observation(0, (0, 0), (0.1, 0, 0.1, 0)))
    assert pid.step(Observation(0.1, (0, 0), (0.2, 0, 0.2, 0)))[0] == pytest.approx(0.5 * 0.2 + 2 * 0.02 + 0.1 * 1)


@pytest.mark.parametrize("rig", COMMON_RIGS.values(), ids=COMMON_RIGS)
@pytest.mark.parametrize("offset", [0.0, 0.5])
def test_a_person_who_sways_costs_no_moves(rig, offset):
    def swaying(time):
        return offset * rig.hfov / 2 * min(time / 15, 1) + 0.015 * math.sin(3 * time), -0.2

    assert chase(make_controller("wisecam", rig), swaying, np.arange(0, 60, 0.1)) == (1.0, [])


@pytest.mark.parametrize("fps", [5, 15, 30])
def test_frame_rate_and_jitter_hardly_matter(fps):
    times = np.cumsum(np.random.default_rng(0).uniform(0.4, 1.6, 20 * fps)) / fps
    share, goals = chase(make_controller("wisecam", STEPPER), to_and_fro, times)
    assert share == 1.0
    assert len(goals) <= len(chase(make_controller("wisecam", STEPPER), to_and_fro, TEN_FPS)[1]) + 2


@pytest.mark.parametrize(("view", "speed", "delay"), [(20, 400, 0.05), (20, 20, 1.2), (120, 20, 1.2), (120, 400, 0.05)])
def test_one_actor_serves_the_extreme_rigs(view, speed, delay):
    motors = {"speed": radians(speed), "acceleration": radians(5 * speed), "command_delay": 0, "video_delay": delay}
    controller = make_controller("wisecam", replace(with_view(STEPPER, view), **motors))
    share, goals = chase(controller, lambda time: (0.04 * min(view / 20, 3) * time - 1, -0.2), TEN_FPS)
    assert share > 0.98
    assert len(goals) < 12


@pytest.mark.parametrize("name", ["wisecam", "lazy", "boundary_pid"])
@pytest.mark.parametrize("report", [wrap, float])
def test_an_endless_head_follows_round_and_round(name, report):
    controller = make_controller(name, replace(STEPPER, pan_range=(-inf, inf)))
    assert chase(controller, lambda time: (0.25 * time, -0.2), np.arange(0, 60, 0.1), report)[0] == 1.0


def test_travel_may_span_180_degrees():
    controller = make_controller("wisecam", replace(STEPPER, pan_range=(0, radians(350))))
    share, goals = chase(controller, lambda time: (2 + 0.15 * time, -0.2), TEN_FPS)
    assert share == 1.0
    assert 230 < degrees(goals[-1][0]) < 350


@pytest.mark.parametrize("name", ["wisecam", "lazy", "target"])
def test_a_dead_sector_is_crossed_the_long_way_round_once(name):
    rig = replace(SERVO, pan_range=(radians(-165), radians(165)))
    share, goals = chase(make_controller(name, rig), lambda time: (2 + 0.12 * time, -0.2), TEN_FPS)
    assert share > 0.9
    assert np.count_nonzero(np.diff(np.sign([goal[0] for goal in goals]))) == 1


def test_with_no_supervisor_the_actor_still_turns_to_someone_who_vanished_at_the_edge():
    controller, gaze = make_controller("wisecam", SERVO), (0.0, 0.0)
    for time in TEN_FPS[:45]:
        gaze = controller.step(Observation(time, gaze, (0.35, 0, 0.38, 0.1) if time < 2 else None)) or gaze
    assert gaze == pytest.approx((0.35, 0), abs=0.2)


def test_the_shipped_actor_frames_well_for_less_and_economy_trades():
    episodes = wall_episodes(STEPPER, passers_by(30, 60, seed=7))
    ours, careful, thrifty = (score(episodes, "wisecam", {"economy": economy}).figures() for economy in (0.5, 0.0, 1.0))
    assert ours["framed"] > 0.985
    assert ours["joules_per_min"] < 0.5 * score(episodes, "boundary_pid", {}).figures()["joules_per_min"]
    assert thrifty["joules_per_min"] < ours["joules_per_min"] < careful["joules_per_min"]
    assert thrifty["framed"] < careful["framed"]


@pytest.mark.parametrize(("key", "value"), [("format", "3"), ("layout", "history[5]"), ("kind", "paper")])
def test_a_model_of_another_format_is_refused(tmp_path, key, value):
    model = onnx.load(SHIPPED / "wisecam_actor.onnx")
    onnx.helper.set_model_props(model, {entry.key: entry.value for entry in model.metadata_props} | {key: value})
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(WiseCamError, match=f"other.onnx does not fit: its {key} is"):
        make_controller("wisecam", SERVO, model=tmp_path / "other.onnx")


def test_wrong_requests_are_explained(tmp_path):
    (tmp_path / "cut.onnx").write_bytes((SHIPPED / "wisecam_actor.onnx").read_bytes()[:999])
    with pytest.raises(WiseCamError, match=r"cannot load the model .*cut.onnx"):
        make_controller("wisecam", SERVO, model=tmp_path / "cut.onnx")
    with pytest.raises(WiseCamError, match="choose from wisecam, paper"):
        make_controller("frigate", SERVO)
    with pytest.raises(WiseCamError, match="economy must be between 0 and 1"):
        make_controller("lazy", SERVO, economy=5)
