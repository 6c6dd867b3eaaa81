"""Whatever goes wrong, the head stops and tracking comes back by itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from std_srvs.srv import Trigger

import soak_day
from ros_helpers import WISECAM, call, collect, start_node, wait_until
from scenarios import HOME, LENS, Onlooker, walk, yard
from wisecam_bringup.config.loading import load
from wisecam_bringup.runtime.stuck import STUCK
from wisecam_core import Frame, WiseCamError
from wisecam_core.images import to_picture
from wisecam_core.messages import to_seconds
from wisecam_detector.detector import Detector
from wisecam_detector.settings import DetectorSettings
from wisecam_policy.actors import WiseCam
from wisecam_policy.lazy import Lazy
from wisecam_policy.settings import PolicySettings
from wisecam_ros import topics
from wisecam_ros.conversions import compressed, from_pose
from wisecam_ros.inputs import PoseInput
from wisecam_ros.stage import Stage
from wisecam_sim.rigs import SERVO
from wisecam_tracker import TRACKERS
from wisecam_tracker.freeze import FreezeGuard
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, take_in


def test_two_hosts_with_other_clocks_and_a_bad_cable_survive_every_fault(tmp_path):
    equipped = any(Path("/usr/lib").glob("*/faketime")) and os.geteuid() == 0
    if not equipped and not os.environ.get("CI"):
        pytest.skip("it needs root, for network namespaces, and libfaketime")
    bench = Path(soak_day.__file__).with_name("soak_faults.py")
    subprocess.run(
        ["unshare", "-n", sys.executable, bench, "0", "--json", tmp_path / "s.json"], check=True, timeout=500
    )
    found = json.loads((tmp_path / "s.json").read_text())
    assert [name for name, (seconds,) in found["recoveries"].items() if seconds >= 40] == []  # it never gave up
    assert (len(found["recoveries"]), found["crashes"], found["beyond_limits"]) == (19, 0, 0)
    assert found["megabytes_over_the_cable"] > 5


@pytest.mark.parametrize("controller", ["wisecam", "speed_servo"])
def test_every_fault_in_simulated_time(controller):
    found = soak_day.soak(0.34, controller)
    assert found["beyond_limits"] == 0 and all(0 < seconds < 10 for seconds in found["slowest_recovery"].values())


@pytest.mark.parametrize("tracker", TRACKERS)
def test_seeing_goes_on_across_any_change_of_size_and_any_jump_of_the_clock(tracker):
    scene, eyes, seen = (
        yard(walk((0, 8, -3), (6, 8, 3), (12, 8, -3))),
        Onlooker(tracker=tracker),
        [],
    )
    for number in range(110):
        size, lead = [((480, 360), 0), ((320, 180), 0), ((44, 33), 1e6), ((480, 360), -1e6)][min(number // 25, 3)]
        picture = cv2.resize(scene.expose(number / 10, HOME).picture, size)
        seen.append(eyes.see(picture, 2e6 + lead + number / 10, HOME, LENS.resized(*size)).sighting is not None)
    assert seen[24] and seen[-1]


@pytest.mark.parametrize("jump", [86400, -86400, 3])
def test_the_other_hosts_clock_is_known_from_the_first_pose_after_it_jumps(jump, listener):
    stage = Stage("tracker", TrackerSettings)
    poses, leads = PoseInput(stage, topics.JOINT_STATES), []
    for number, lateness in enumerate([3600.0, 3600.3, 3600.0 + jump, 3600.3 + jump]):
        delivery = {"source_timestamp": 10**15, "received_timestamp": 10**15 + round(lateness * 1e9)}
        poses._on_pose(from_pose(1.0 + number, HOME), delivery)
        leads.append(poses.clock_lead)
    stage.close()
    assert leads == pytest.approx([3600, 3600, 3600 + jump, 3600 + jump], abs=0.01)


def test_a_picture_is_frozen_only_if_it_stays_the_same_while_the_head_turns():
    guard, scene = FreezeGuard(), yard()
    first, second = (Frame(scene.expose(time, HOME).picture, time, LENS) for time in (0.0, 0.1))
    steps = (first, (0, 0)), (first, (0, 0)), (first, (0.1, 0)), (second, (0.1, 0))
    assert [guard.is_frozen(*step) for step in steps] == [False, False, True, False]


def test_an_empty_scene_is_looked_at_less_often_and_a_newcomer_is_still_found_soon():
    scene, detector, looks, found = yard(walk((0, 8, 9), (8, 8, 9), (14, 8, 1))), Detector(DetectorSettings()), [], []
    for stamp in np.arange(0, 14, 0.1).tolist():
        picture, people = scene.expose(stamp, HOME)
        looks.append(detector.looks_at(stamp, wanted=True))
        if people[0][0] > 0:
            found.append(looks[-1] and bool(detector.detect(Frame(picture, stamp, LENS)).found))
        elif looks[-1]:
            detector.detect(Frame(picture, stamp, LENS))
    assert sum(looks[45:75]) == 10 and found.index(True) <= 7 and all(looks[-10:])


@pytest.mark.parametrize("size", [(8200, 4000), (5000, 5000), (31, 31), (900, 100)])
def test_a_frame_beyond_the_stated_limits_is_refused_by_its_size(size):
    with pytest.raises(WiseCamError, match=f"has {size[0]}×{size[1]} pixels"):
        take_in(RawFrame(np.broadcast_to(np.uint8(0), (size[1], size[0], 3)), 0.0, CameraModel.from_view(size, 1.0)))


def test_a_damaged_model_is_named_and_something_else_steers(tmp_path, caplog, monkeypatch):
    (damaged := tmp_path / "wisecam_actor.onnx").write_bytes(b"\x00" * 500)
    assert isinstance(PolicySettings(model=str(damaged)).supervisor(SERVO, HOME).controller, WiseCam)
    assert f"cannot load the model {damaged}" in caplog.text
    monkeypatch.setattr("wisecam_policy.model_file.SHIPPED", tmp_path)
    assert isinstance(PolicySettings().supervisor(SERVO, HOME).controller, Lazy)


def test_a_policy_that_is_started_again_stays_paused(start, listener):
    commands = collect(listener, topics.ROTATION_COMMAND)
    start(
        WISECAM, "run", "sim", "--nodes", "camera,driver,tracker", "--set=camera.width=160", "--set=camera.height=120"
    )
    heads = collect(listener, topics.HEAD_STATE)
    paused, plain = (
        next(one for one in load("sim", changes=changes).nodes() if one.node == "policy")
        for changes in (["policy.paused=true"], [])
    )
    process = start_node(start, paused)
    wait_until(listener, lambda: heads and heads[-1].paused)
    process.kill()
    later = to_seconds(heads[-1].header.stamp) + 1
    wait_until(listener, lambda: to_seconds(heads[-1].header.stamp) > later)
    commands.clear()
    start_node(start, plain)
    wait_until(listener, lambda: len(commands) > 3)
    assert {command.state for command in commands} == {"paused"}


def test_several_cameras_outlive_one_that_fails_and_a_republished_frame_counts_once(start, listener, tmp_path):
    (tmp_path / "all.yaml").write_text(
        "wisecam: {cameras: [yard, shed, door]}\ncamera: {width: 320, height: 240}\n/door/camera: {people: 0}\n"
        "/shed/camera: {source: v4l2, device: /dev/none}\ndetector: {model: none}"
    )
    yard_points, door_points = (
        collect(listener, topics.CRITICAL_POINTS._replace(name=f"{name}/critical_points")) for name in ("yard", "door")
    )
    commands = collect(listener, topics.ROTATION_COMMAND._replace(name="yard/rotation_command"))
    republish = listener.create_publisher(*topics.COMPRESSED._replace(name="yard/image_raw/compressed")).publish
    listener.create_subscription(
        topics.IMAGE.type,
        "yard/image_raw",
        lambda image: republish(compressed(to_picture(image), to_seconds(image.header.stamp))),
        1,
    )
    process = start(WISECAM, "run", "sim", "--config", "all.yaml", "--summary", "s.json", cwd=tmp_path)
    wait_until(listener, lambda: len(door_points) > 20 and sum(one.seen for one in yard_points) > 10)
    process.terminate()
    assert process.communicate(timeout=20)[1].startswith("ERROR: shed: there is no camera at /dev/none")
    summary, stamps = json.loads((tmp_path / "s.json").read_text()), [to_seconds(one.header.stamp) for one in commands]
    assert summary["door"]["tracked_share"] == 0 < summary["yard"]["tracked_share"]
    assert stamps == sorted(set(stamps))


def test_a_node_that_is_always_busy_still_answers_its_services(start, listener):
    script = """
import time
from std_srvs.srv import Trigger
from wisecam_ros.spinning import spinning
from wisecam_core.settings import Settings
from wisecam_ros.stage import Stage
with spinning([]) as host:
    stage = host.spinner().start(lambda: Stage("busy", Settings))
    stage.every(0.01, lambda: time.sleep(0.05))
    stage.create_service(Trigger, "ask", lambda request, response: Trigger.Response(success=True))
    host.spin()
    while host.goes_on():
        pass
"""
    start(sys.executable, "-c", script)
    assert call(listener, Trigger, "ask").success


def test_a_network_that_comes_up_late_is_used(start):
    if os.geteuid():
        pytest.skip("it needs root, for a network namespace")
    command = f"ip link set lo up; exec {WISECAM} run sim --network --set camera.width=160 --set camera.height=120"
    process = start("unshare", "-n", "sh", "-c", command, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    assert process.stdout.readline().startswith("   0 s")
    wire = "ip link add late type veth peer name other; ip addr add 10.77.1.1/24 dev late; ip link set late up"
    subprocess.run(["nsenter", "-t", str(process.pid), "-n", "sh", "-ec", wire], check=True)
    assert "late has come up" in process.stderr.readline() and process.stdout.readline().startswith("   0 s")


STUCK_AFTER_WORK = """
import time
from wisecam_bringup.runtime import node_process, stuck
from wisecam_policy.node import PolicyNode
stuck._LONGEST_SPIN = 1.0
def work(self):
    began = time.process_time()
    while time.process_time() - began < 2:
        pass
    print("worked", flush=True)
    sum(range(10**15))  # never lets go of the lock
start = PolicyNode.__init__
PolicyNode.__init__ = lambda self: start(self) or self.every(0.1, lambda: work(self))
node_process.main("policy")
"""


def test_a_node_that_spins_in_native_code_is_ended_but_a_busy_one_is_not(start):
    process = start(sys.executable, "-c", STUCK_AFTER_WORK)
    said, complained = process.communicate(timeout=120)
    assert (process.returncode, said) == (-STUCK, "worked\n") and " in work" in complained
