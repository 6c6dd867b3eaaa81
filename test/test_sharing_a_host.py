"""WiseCams and cameras on one host keep out of each other's way."""

import os
import socket
import sys

import pytest

from ros_helpers import SMALL, WISECAM, collect, start_node, wait_until
from wisecam_bringup.config.loading import load
from wisecam_core import WiseCamError
from wisecam_core.claims import claim_devices
from wisecam_ros import topics
from wisecam_sim.wire.head import EmulatedHead


def refusal(process):
    errors = process.communicate(timeout=30)[1]
    assert process.returncode == 2 and errors.count("\n") == 1
    return errors


def test_a_second_wisecam_is_refused_the_same_topics_or_head_and_runs_on_its_own_otherwise(start, listener, tmp_path):
    head = EmulatedHead("visca", "udp", 1, [], (0.0, 0.0))
    port = head.port.whereabouts["port"]
    real = ["--set=camera.source=topic", "--set=driver.link=udp", "--set=driver.host=127.0.0.1"]
    real += [f"--set=driver.port={port}"]
    heads = collect(listener, topics.HEAD_STATE)
    first = start(WISECAM, "run", "ptz", *real)
    wait_until(listener, lambda: heads)

    demo = start(WISECAM, "run", "sim", "--duration=1", "--record", tmp_path / "bag")
    assert "another WiseCam runs in the namespace /" in refusal(demo) and not (tmp_path / "bag").exists()
    policy = start_node(start, next(node for node in load("sim").nodes() if node.node == "policy"))
    assert "--namespace" in refusal(policy)
    for second in (["run", "ptz", "--namespace=other", "--duration=1"], ["calibrate", "ptz"]):
        assert f"another WiseCam is using 127.0.0.1:{port}" in refusal(start(WISECAM, *second, *real, cwd=tmp_path))
    apart = start(WISECAM, "run", "sim", *SMALL, "--duration=1", "--namespace=other")
    assert (apart.communicate(timeout=60)[1], apart.returncode, first.poll()) == ("", 0, None)
    head.close()


def test_a_head_is_the_same_under_another_name(tmp_path):
    (tmp_path / "by-id").symlink_to(tmp_path / "tty")
    for first, second in (("127.0.0.1:1", "localhost:1"), (f"{tmp_path}/tty", f"{tmp_path}/by-id")):
        with claim_devices([first]), pytest.raises(WiseCamError, match=f"is using {second}"):
            claim_devices([second])
        claim_devices([second]).close()


def test_in_a_launch_of_several_a_node_that_cannot_run_waits_and_does_not_give_the_status_that_ends_them_all(start):
    script = "from wisecam_bringup.runtime import node_process as it; it.RETRY_AFTER = 0.1; exit(it.main('tracker'))"
    process = start(
        sys.executable, "-c", script, "--ros-args", "-p", "wrong:=1", env=os.environ | {"WISECAM_CAMERA": "shed"}
    )
    assert process.communicate(timeout=60)[1].startswith("wisecam: shed: tracker.wrong is not a parameter")
    assert process.returncode == 75


QUICK_RETRY = """
import sys
from wisecam_bringup import cli
from wisecam_bringup.runtime import camera_run
camera_run.RETRY_AFTER = 1.0
sys.exit(cli.main(sys.argv[1:]))
"""


def test_a_failed_camera_returns_with_its_page_and_a_failed_recorder_ends_nothing(start, listener, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "all.yaml").write_text(
        "wisecam: {cameras: [yard, shed]}\n/yard/recorder: {bag: all.yaml/bag}\n"
        f"/shed/camera: {{source: v4l2, device: /dev/none}}\n/shed/viewer: {{page: true, port: {port}}}"
    )
    process = start(sys.executable, "-c", QUICK_RETRY, "run", "sim", *SMALL, "--config=all.yaml", cwd=tmp_path)
    said = []
    while not (len(said) > 4 and "recorder" in "".join(said[:-2])):
        said.append(process.stderr.readline())
        assert said[-1] and "cannot serve the page" not in said[-1]
    assert "yard: the recorder cannot run" in "".join(said) and "no camera at /dev/none" in "".join(said[-2:])
    assert process.poll() is None
