"""Pause, economy and Home, and the events and the status that follow from them."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_srvs.srv import SetBool, Trigger
from wisecam.msg import CriticalPoints, HeadState

from ros_helpers import WISECAM, call, collect, start_node, wait_until
from scenarios import HOME, walk, write_video, yard
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import load
from wisecam_core import ControlState, Observation
from wisecam_core.messages import to_seconds
from wisecam_policy import make_controller
from wisecam_policy.supervisor import Supervisor
from wisecam_ros import topics
from wisecam_ros.conversions import from_picture, header
from wisecam_sim.rigs import SERVO


class Graph:
    """A real policy node, with the test as its driver and its tracker."""

    def __init__(self, start, listener):
        self.start, self.listener, self.target, self.has_video, self.name = start, listener, 0, True, "10.0.0.7:80"
        self.commands, self.events = collect(listener, topics.ROTATION_COMMAND), collect(listener, topics.EVENTS)
        self.publishers = [listener.create_publisher(*topic) for topic in (topics.HEAD_STATE, topics.CRITICAL_POINTS)]
        self.policy = None

    def send(self):
        motors = {"pan_range": (-1.0, 1.0), "tilt_range": (-1.0, 1.0), "speed": 2.0, "acceleration": 20.0}
        self.publishers[0].publish(HeadState(name=self.name, move_power=1.0, **motors))
        if self.has_video:
            seen = {"target": self.target, "visit": self.target, "seen": bool(self.target), "picture_size": (640, 480)}
            self.publishers[1].publish(CriticalPoints(header=header(time.time()), view=(1.0, 0.8), age=0.1, **seen))

    def begin(self, *changes, **environment):
        """The controls of its first decision."""
        if self.policy:
            self.policy.terminate()
            self.policy.wait()
        else:
            self.listener.create_timer(0.1, self.send)
        began, node = time.time(), next(one for one in load("sim", changes=changes).nodes() if one.node == "policy")
        self.send()
        self.policy = start_node(self.start, node, env=os.environ | environment)
        wait_until(self.listener, lambda: self.commands and to_seconds(self.commands[-1].header.stamp) > began)
        first = next(one for one in self.commands if to_seconds(one.header.stamp) > began)
        return first.paused, first.economy

    def set(self, paused, economy=0.5):
        assert call(self.listener, SetBool, "pause", data=paused).success
        parameters = [Parameter("economy", value=economy).to_parameter_msg()]
        assert call(self.listener, SetParameters, "policy/set_parameters", parameters=parameters).results[0].successful

    def next_events(self, count):
        wait_until(self.listener, lambda: len(self.events) >= count, seconds=15)
        told, self.events[:] = [(event.kind, event.target) for event in self.events], []
        return told


@pytest.fixture
def graph(start, listener):
    return Graph(start, listener)


def test_pause_and_economy_are_saved_for_each_head_and_a_value_given_at_the_start_wins(graph):
    assert graph.begin("policy.paused=false", WISECAM_START="first") == (False, 0.5)
    graph.set(paused=True, economy=0.9)
    # As after a retry, a respawn or a new network interface: the same arguments, but no new start.
    assert graph.begin("policy.paused=false", WISECAM_START="first") == (True, 0.9)
    assert graph.begin("policy.economy=0.5", WISECAM_START="second") == (True, 0.5)
    graph.name = "10.0.0.8:80"
    assert graph.begin() == (False, 0.5)
    graph.name = "10.0.0.7:80"
    assert graph.begin("policy.paused=false") == (False, 0.5)


def test_controls_of_format_1_open_whole(graph):
    shutil.copytree(Path(__file__).parent / "stored/state_0.3", Path(os.environ["XDG_STATE_HOME"], "wisecam"))
    assert graph.begin() == (True, 0.8)


def test_every_acquired_has_its_lost(graph):
    graph.begin()
    graph.target = 1
    assert graph.next_events(1) == [("acquired", 1)]
    graph.target = 2
    assert graph.next_events(2) == [("lost", 1), ("acquired", 2)]
    graph.set(paused=True)
    assert graph.next_events(1) == [("lost", 2)]
    graph.set(paused=False)
    assert graph.next_events(1) == [("acquired", 2)]
    graph.has_video = False
    assert graph.next_events(1) == [("lost", 2)]
    graph.has_video = True
    assert graph.next_events(1) == [("acquired", 2)]
    graph.policy.terminate()
    assert graph.next_events(1) == [("lost", 2)]


def test_after_home_a_restarted_trackers_person_of_the_same_number_is_followed():
    supervisor, states = Supervisor(make_controller("target", SERVO), HOME, home_after=8), []
    for frame, (target, go_home) in enumerate([(1, False), (1, True), (1, False), (0, False), (1, False)]):
        observation = Observation(frame / 10, HOME, (0.1, -0.1) * 2 if target else None)
        supervisor.obey(observation, target, 0, ControlState(go_home=go_home))
        states.append(supervisor.state)
    assert states == ["tracking", "waiting", "waiting", "waiting", "tracking"]


def test_after_home_the_dismissed_person_is_left_alone_and_a_newcomer_is_followed(start, listener, tmp_path, capsys):
    pacing = [(2 * leg, 8, 0.5 + 1.5 * (leg % 2)) for leg in range(9)]
    late = walk((0, 7, -6), (6, 7, -6), (9, 7, -1), (11, 7, -2), (13, 7, -1), (16, 7, -2))
    write_video(tmp_path / "v.mp4", yard(walk(*pacing), late), 16)
    points, events = collect(listener, topics.CRITICAL_POINTS), collect(listener, topics.EVENTS)
    options = ["--set=camera.video_hfov_deg=62", "--set=camera.width=320", "--set=recorder.frames=png", "--record=bag"]
    process = start(WISECAM, "run", "sim", "--video=v.mp4", *options, cwd=tmp_path)
    wait_until(listener, lambda: sum(one.seen for one in points) > 10)
    assert call(listener, Trigger, "go_home").success
    wait_until(listener, lambda: len(events) >= 4 or process.poll() is not None)
    wait_until(listener, lambda: points[-1].target != 1 or process.poll() is not None)
    assert [(one.kind, one.target) for one in events] == [("acquired", 1), ("lost", 1), ("home", 0), ("acquired", 2)]
    assert points[-1].centroid[0] < 0
    process.terminate()
    process.wait()
    assert main(["replay", str(tmp_path / "bag")]) == 0 and "; 0 of" in capsys.readouterr().out


SHOW_OFTEN = {"FORCE_COLOR": "1", "TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "200"}


def test_the_status_line_says_when_the_video_has_gone(start, listener):
    scene, began = yard(walk((0, 8, -2), (4, 8, 2), (8, 8, -2))), time.monotonic()
    publish = listener.create_publisher(Image, "/pi/image_raw", 1).publish
    timer = listener.create_timer(
        0.1, lambda: publish(from_picture(scene.expose(time.monotonic() - began, HOME).picture, time.time()))
    )
    commands, source = collect(listener, topics.ROTATION_COMMAND), ["camera.source=topic", "camera.topic=/pi/image_raw"]
    process = start(WISECAM, "run", "sim", *(f"--set={one}" for one in source), env=os.environ | SHOW_OFTEN)
    wait_until(listener, lambda: sum(one.state == "tracking" for one in commands) > 7)
    timer.cancel()
    time.sleep(3)
    assert call(listener, SetBool, "pause", data=True).success
    time.sleep(2.5)
    process.terminate()
    shown = re.findall(r"\d+ s +(.+?)  ", process.communicate(timeout=20)[0])
    assert "tracking" in shown and "no video" in shown and shown[-1] == "paused, no video"
