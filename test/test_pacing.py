"""Frames are skipped while no decision needs them, and never while someone else listens."""

import json
import math
import signal
import time
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from wisecam.msg import CriticalPoints, HeadState

from broadcast import PASSWORD
from ros_helpers import WISECAM, collect, start_node, wait_until
from scenarios import HOME, walk
from wisecam_bringup.config.loading import load
from wisecam_camera.pacing import Fate, Pacer, tiny_of
from wisecam_core import Lens, Observation, Pace
from wisecam_eval.closed_loop import ClosedLoop, driver_for
from wisecam_pipeline.config import Config
from wisecam_pipeline.pipeline import Pipeline
from wisecam_policy import make_controller
from wisecam_policy.supervisor import Supervisor
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ros import topics
from wisecam_ros.conversions import header
from wisecam_sim.heads import emulated_head
from wisecam_sim.rigs import SERVO, STEPPER
from wisecam_sim.scene import Scene
from wisecam_viz.status import Status

EMPTY = Pace(math.inf, until_change=True)
YARD = np.random.default_rng(0).integers(60, 160, (360, 640), np.uint8)


def fates(pace, draw=lambda picture, now: None, seconds=30):
    """When a camera of 30 frames a second sends a picture, and when it tells of an unchanged one."""
    pacer, told = Pacer(10), {Fate.SEND: [], Fate.UNCHANGED: [], Fate.SKIP: []}
    for now in np.arange(30 * seconds) / 30:
        draw(picture := YARD.copy(), now)
        told[fate := pacer.judge(now, partial(tiny_of, picture))].append(now)
        if fate is not Fate.SKIP and pace:
            pacer.pace = pace
    return np.array(told[Fate.SEND]), np.array(told[Fate.UNCHANGED])


@pytest.mark.parametrize(("pace", "period"), [(None, 0.1), (Pace(0.3), 0.3), (Pace(60.0), 1.0)])
def test_frames_come_as_seldom_as_was_asked_but_once_a_second(pace, period):
    sent, unchanged = fates(pace)
    assert np.diff(sent[1:]) == pytest.approx(period, abs=0.04) and not len(unchanged)


def test_a_pace_holds_for_one_frame_so_a_policy_that_dies_starves_nobody():
    pacer = Pacer(10)
    pacer.judge(0.0, None)
    pacer.pace = Pace(0.5)
    assert [tenth for tenth in range(1, 9) if pacer.judge(tenth / 10, None) is Fate.SEND] == [5, 6, 7, 8]


def clock_and_leaves(picture, now):
    picture[8:24, 200:212] = 255 * (int(now) % 2)
    picture[100:200, :150] += np.random.default_rng(round(30 * now)).integers(0, 60, (100, 150), np.uint8)


@pytest.mark.parametrize("draw", [lambda picture, now: None, clock_and_leaves])
def test_an_empty_scene_sends_few_pictures_and_is_never_silent_for_long(draw):
    sent, unchanged = fates(EMPTY, draw, seconds=40)
    assert 4 <= (sent > 20).sum() <= 7
    assert np.diff(np.sort([*sent, *unchanged])).max() < 1.05


def test_a_small_dim_walker_brings_frames_at_once_also_beside_leaves():
    def draw(picture, now):
        clock_and_leaves(picture, now)
        if now >= 20:
            left = round(300 + 25 * (now - 20))
            picture[200:230, left : left + 10] -= 30

    sent = fates(EMPTY, draw, seconds=22)[0]
    assert sent[sent >= 20][0] < 20.25 and (sent >= 20).sum() >= 12


def patience_for(controller, rig, pan):
    supervisor = Supervisor(make_controller(controller, rig), (0.0, 0.0), home_after=8)
    for frame in range(10):
        seen = Observation(frame / 10, (0.0, 0.0), (pan, 0.0, pan + 0.02, 0.08))
        supervisor.decide(seen, target=1)
    return supervisor.patience(seen)


def test_the_policy_waits_longer_far_from_the_edge_and_not_at_all_for_other_controllers():
    assert patience_for("wisecam", SERVO, 0.0) > 1 > 0.1 > patience_for("wisecam", SERVO, 0.97 * SERVO.hfov / 2)
    assert patience_for("speed_servo", SERVO, 0.0) == patience_for("boundary_pid", SERVO, 0.0) == 0


class Skipping(Pipeline):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.pacer = Pacer(10)

    def step(self, raw, now):
        if self.pacer.judge(now, partial(tiny_of, raw.picture)) is Fate.SKIP:
            return None
        step, self.pacer.pace = super().step(raw, now), self.pace
        return step


def test_a_walker_is_taken_up_and_kept_on_half_the_frames():
    scene = Scene(Lens.from_view(480, 360, STEPPER.hfov), people=[walk((0, 7, -9), (10, 7, -9), (30, 7, 9))])
    loop = ClosedLoop(scene, Config(driver=driver_for(STEPPER, HOME)), STEPPER.video_delay, Skipping)
    moments = list(loop.run(30))
    assert len([one for one in moments if 4 < one.frame.stamp < 10]) <= 7
    followed = [one for one in moments if one.frame.stamp > 17]
    assert len(followed) < 80 and all(one.report.sighting and one.report.target == 1 for one in followed)
    assert followed[-1].truth.gaze[0] > math.radians(15)


def test_a_running_camera_skips_an_empty_scene_until_someone_listens(start, listener, broadcast, tmp_path):
    broadcast.picture, url = lambda: np.dstack([YARD] * 3), f"rtsp://admin:{PASSWORD}@127.0.0.1:{broadcast.port}/sub"
    with broadcast.running(fps=10):
        changes = "--set=camera.source=rtsp", f"--set=camera.url={url}", "--set=detector.model=none"
        process = start(WISECAM, "run", "sim", *changes, "--summary", tmp_path / "summary.json")
        unchanged, reports = collect(listener, topics.UNCHANGED), collect(listener, topics.DIAGNOSTICS)
        wait_until(listener, lambda: len(unchanged) >= 6)
        assert [one.message for one in reports[-1].status] == ["ok"] * 3
        points = collect(listener, topics.CRITICAL_POINTS)
        wait_until(listener, lambda: len(points) >= 10)
        began, quiet = time.monotonic(), len(unchanged)
        wait_until(listener, lambda: len(points) >= 40)
        assert time.monotonic() - began < 9 and len(unchanged) == quiet
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20)[1] == ""
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["frames"] < 10 * (summary["seconds"] - 5) and summary["moves"] == 0


def test_so_does_a_process_for_each_node(start, listener, broadcast):
    broadcast.picture, url = lambda: np.dstack([YARD] * 3), f"rtsp://admin:{PASSWORD}@127.0.0.1:{broadcast.port}/sub"
    with broadcast.running(fps=10):
        for node in load("sim", changes=["camera.source=rtsp", f"camera.url={url}", "detector.model=none"]).nodes():
            start_node(start, node)
        unchanged, reports = collect(listener, topics.UNCHANGED), collect(listener, topics.DIAGNOSTICS)
        wait_until(listener, lambda: len(unchanged) >= 6)
        assert [one.message for one in reports[-1].status] == ["ok"] * 3


@pytest.mark.parametrize(("is_watched", "told"), [(False, "ok"), (True, "few frames")])
def test_few_frames_are_no_fault_only_where_they_may_have_been_skipped(is_watched, told):
    status, points = Status(), SimpleNamespace(target=0, seen=False, patience=math.inf, age=0.2, network="", fetched=0)
    status.is_watched = is_watched
    for second in range(10):
        status.on_points(points, second)
    assert status.diagnoses(9.5)[0].message == told
    assert (status.has_video(11.5), status.has_video(12.5)) == (not is_watched, False)


def test_a_head_that_goes_by_the_picture_tells_a_correction_before_it_takes_the_next():
    head = emulated_head(StepperSettings(emulate=True, moves="relative"), in_lock_step=True)
    with closing(head):
        for now in np.arange(0, 5, 0.02):
            head.poll(now)
        head.correct((0.03, 0.0), now)
        head.correct((0.03, 0.0), now + head.ticks[1])  # of the last frame that the old pose is told for
        assert head.poll(now + head.ticks[1])[0] == pytest.approx(0.03, abs=1e-3)


def test_a_decision_that_wants_every_frame_cancels_the_pace_before_it(start, listener):
    start_node(start, next(node for node in load("sim").nodes() if node.node == "policy"))
    paces, commands = collect(listener, topics.PACE), collect(listener, topics.ROTATION_COMMAND)
    heads, points = (listener.create_publisher(*topic) for topic in (topics.HEAD_STATE, topics.CRITICAL_POINTS))
    heads.publish(HeadState(pan_range=(-1.0, 1.0), tilt_range=(-1.0, 1.0), speed=1.0, acceleration=9.0))

    def decide(patience):
        points.publish(CriticalPoints(header=header(time.time()), view=(1.0, 0.8), patience=patience))
        time.sleep(0.05)

    wait_until(listener, lambda: decide(0.5) or (paces and commands and paces[-1].seconds == 0.5))
    wait_until(listener, lambda: decide(0.0) or paces[-1].seconds == 0)
