"""The real nodes, over real DDS."""

import json
import math
import os
import signal
import sys
import threading
import time
from collections import deque
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ros_helpers import PROGRAMS, SMALL, WISECAM, call, collect, start_node, wait_until
from scenarios import walk, write_video, yard
from wisecam_bringup.config.loading import load
from wisecam_core.geometry import overlap
from wisecam_core.messages import to_seconds
from wisecam_ros import topics
from wisecam_ros.shortcut import Listener, Shortcut


def test_separate_processes_follow_the_walker_through_the_servo_driver(start, listener):
    points, commands, truth = (
        collect(listener, topic) for topic in (topics.CRITICAL_POINTS, topics.ROTATION_COMMAND, topics.TRUE_POSE)
    )
    processes = [
        start_node(start, node)
        for node in load("servo", sim=True, changes=["camera.hfov_deg=40", "camera.seed=3"]).nodes()
    ]

    def followed_out_of_the_first_view():
        return points and points[-1].seen and abs(points[-1].centroid[0]) > math.radians(28)

    wait_until(listener, followed_out_of_the_first_view)
    assert abs(truth[-1].position[0] - points[-1].centroid[0]) < math.radians(20)
    assert {command.mode for command in commands if command.state == "tracking"} == {0, 1}
    assert (
        len({to_seconds(one.header.stamp) for one in commands} & {to_seconds(one.header.stamp) for one in points}) > 10
    )
    assert np.median([one.age for one in points]) >= 0.1  # stamped at exposure, a video delay ago
    for process in processes:
        process.send_signal(signal.SIGINT)
    assert [(process.communicate(timeout=20)[1].count("Traceback"), process.returncode) for process in processes] == [
        (0, 0)
    ] * len(processes)


def test_parameters_are_described_and_guarded(start, listener):
    start_node(start, next(node for node in load("sim").nodes() if node.node == "policy"))
    (economy,) = call(listener, DescribeParameters, "policy/describe_parameters", names=["economy"]).descriptors
    assert "hardly move" in economy.description
    assert economy.floating_point_range[0].to_value == 1.0
    changes = [
        ("economy", 0.9),
        ("economy", 1),
        ("economy", 2.0),
        ("economy", 7),
        ("economy", "much"),
        ("controller", "pid"),
    ]
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in changes]
    results = call(listener, SetParameters, "policy/set_parameters", parameters=parameters).results
    assert [result.successful for result in results] == [True, True, False, False, False, False]


def test_a_node_refuses_an_unknown_parameter_by_name(start):
    process = start(sys.executable, PROGRAMS / "tracker_node", "--ros-args", "-p", "wait_fr:=1.0")
    assert "tracker.wait_fr is not a parameter; did you mean wait_for?" in process.communicate(timeout=60)[1]
    assert process.returncode == 2


def test_run_follows_someone_in_a_video_and_writes_its_files(start, tmp_path):
    video = tmp_path / 'it\'s: "é" #1 $(x).mp4'
    labels = np.loadtxt(write_video(video, yard(walk((0, 8, -1.5), (8, 8, 4))), 8), delimiter=",")
    process = start(WISECAM, "run", "sim", "--video", video, "--track", "t.txt", "--summary", "s.json", cwd=tmp_path)
    assert "Rotation energy, modelled" in process.communicate(timeout=90)[0]
    summary, track = json.loads((tmp_path / "s.json").read_text()), np.loadtxt(tmp_path / "t.txt", delimiter=",")
    assert summary["moves"] >= 1 and summary["joules"] > 0 and summary["degrees"] > 3 and summary["latency_ms_p99"] > 0
    assert summary["tracked_share"] == pytest.approx(len(track) / summary["frames"]) and summary["tracked_share"] > 0.6
    assert np.mean([overlap(row[2:6], labels[int(row[0]) - 1, 2:6]) > 0.3 for row in track]) > 0.9


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_run_stays_on_loopback_and_stops_cleanly(start, stop):
    process = start(
        WISECAM, "run", "sim", env=os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "PYTHONUNBUFFERED": "1"}
    )
    process.stdout.readline()
    sockets = {str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()}
    tables = [Path(f"/proc/{process.pid}/net/{kind}") for kind in ("udp", "tcp", "udp6", "tcp6")]
    rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
    assert {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets} == {"0100007F"}
    process.send_signal(stop)
    printed, errors = process.communicate(timeout=20)
    assert (process.returncode, errors) == (0, "")
    assert "Frames" in printed


def test_run_without_the_chip_says_how_to_enable_i2c(start):
    process = start(WISECAM, "run", "servo", "--set", "driver.i2c_bus=250")
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert errors.startswith("wisecam: there is no I2C bus /dev/i2c-250") and errors.count("\n") == 1


@pytest.mark.parametrize(("topic", "focal"), [("/pi/image_raw", 0.0), ("/pi/image_raw/compressed", 100.0)])
def test_another_nodes_images_are_a_source(start, listener, topic, focal):
    changes = ["camera.source=topic", f"camera.topic={topic}", "camera.hfov_deg=90"]
    start_node(start, next(node for node in load("servo", changes=changes).nodes() if node.node == "camera"))
    red = np.full((48, 64, 3), (0, 0, 255), np.uint8)
    if topic.endswith("compressed"):
        image = CompressedImage(format="png", data=cv2.imencode(".png", red)[1].tobytes())
    else:
        image = Image(width=64, height=48, step=192, encoding="rgb8", data=red[..., ::-1].tobytes())
    info = CameraInfo(width=64, height=48, k=[focal, 0.0, 31.5, 0.0, focal, 23.5, 0.0, 0.0, 1.0])
    for name, message in (("/pi/camera_info", info), (topic, type(image)()), (topic, image)):  # one is broken
        listener.create_timer(
            0.07 + 0.01 * len(list(listener.timers)),
            partial(listener.create_publisher(type(message), name, 1).publish, message),
        )
    images, infos = collect(listener, topics.IMAGE), collect(listener, topics.CAMERA_INFO)
    wait_until(listener, lambda: len(images) > 5)
    assert list(images[-1].data[:3]) == [0, 0, 255]
    assert infos[-1].k[0] == pytest.approx(focal or 32)


COUNT_TURNS = """
import sys
from wisecam_bringup.cli import main
from wisecam_vision.alignment import Aligner
measured, measure = [], Aligner.turn
Aligner.turn = lambda *given: measured.append(1) or measure(*given)
main(["run", "sim", "--nodes=tracker,detector,policy", "--summary=s.json"])
print(len(measured))
"""


def test_frames_from_another_process_are_also_measured_only_once(start, listener, tmp_path):
    points = collect(listener, topics.CRITICAL_POINTS)
    start(WISECAM, "run", "sim", "--nodes=camera,driver", *SMALL, "--set=camera.people=0")
    process = start(sys.executable, "-c", COUNT_TURNS, cwd=tmp_path)
    wait_until(listener, lambda: len(points) > 15)
    process.terminate()
    measured = int(process.communicate(timeout=60)[0].split()[-1])
    assert 0 < measured < 1.4 * json.loads((tmp_path / "s.json").read_text())["frames"]


def test_cameras_take_turns_with_their_frames_but_one_that_hangs_stops_no_other():
    def camera(name, works_for):
        def on_frame(message, delivery):
            steps.append(f"{name} begins")
            works_for()
            steps.append(f"{name} ends")

        (shortcut := Shortcut()).add(Listener(name, "image", on_frame, deque(), False))
        shortcut.is_open = True
        shortcut.send("image", None, 0)
        return threading.Thread(target=shortcut.deliver_frame)

    steps, freed = [], threading.Event()
    (hanging := camera("first", freed.wait)).start()
    while not steps:
        time.sleep(0.01)
    began = time.monotonic()
    (other := camera("second", freed.set)).start()
    assert freed.wait(10) and time.monotonic() - began >= 0.1
    hanging.join()
    other.join()
    assert steps[:2] == ["first begins", "second begins"]
