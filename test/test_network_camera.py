"""`wisecam run stepper` in real time, against an emulated camera with real SOAP and a real RTSP server."""

import math
import signal
import time
from pathlib import Path

import pytest

from broadcast import PASSWORD
from ros_helpers import WISECAM, collect, wait_until
from scenarios import HOME, walk
from wisecam_core import Lens
from wisecam_ros import topics
from wisecam_sim.onvif.server import EmulatedCamera
from wisecam_sim.rigs import STEPPER
from wisecam_sim.scene import Scene

CALIBRATED = [
    "driver.moves=continuous",
    "driver.pan_step_deg=-60",
    "driver.tilt_step_deg=60",
    "camera.video_delay=0.05",
    "detector.model=none",
]


def run(start, *changes):
    return start(WISECAM, "run", "stepper", *[word for change in (*CALIBRATED, *changes) for word in ("--set", change)])


@pytest.fixture
def camera():
    yield (camera := EmulatedCamera(STEPPER, "admin", PASSWORD, ["continuous_only", "ignores_timeout"], HOME))
    camera.power_off()


def test_a_camera_that_boots_late_and_reboots_is_followed_and_stopped_at_the_end(start, listener, camera, broadcast):
    scene, began = (
        Scene(Lens.from_view(480, 360, STEPPER.hfov), people=[walk((0, 6, -5), (8, 6, 6.5))]),
        time.monotonic(),
    )
    broadcast.picture = lambda: scene.expose(time.monotonic() - began, camera.mechanics.true_pose()).picture
    camera.services.rtsp_port = broadcast.port
    camera.power_off()
    points, poses = collect(listener, topics.CRITICAL_POINTS), collect(listener, topics.JOINT_STATES)
    process = run(start, f"driver.host={camera.host}")
    wait_until(listener, lambda: len(poses) > 30)
    for boot in range(2):
        moves, booted_at = camera.services.calls["ContinuousMove"], time.monotonic()
        camera.power_on()
        with broadcast.running(fps=10):
            points.clear()
            wait_until(listener, lambda: points and points[-1].seen)
            print(f"seen {time.monotonic() - booted_at:.1f} s after the boot")
            wait_until(
                listener,
                lambda moves=moves: camera.services.calls["ContinuousMove"] > moves + 3 and camera.mechanics.moving,
            )
            if boot:
                process.send_signal(signal.SIGTERM)
                errors = process.communicate(timeout=20)[1]
            else:
                camera.power_off()
        time.sleep(2)
    assert not camera.mechanics.moving and abs(camera.mechanics.true_pose()[0]) < math.radians(90)
    assert process.returncode == 0
    assert errors.startswith(
        "WARNING: the camera at 127.0.0.1 does not answer (no connection); waiting for it\nWARNING: the camera answers"
    )
    assert "s3cret" not in errors and "Traceback" not in errors


def test_a_wrong_password_gives_one_message_and_shows_nowhere(start, camera):
    process = run(start, f"driver.host=http://admin:hunter2@{camera.host}")
    while not camera.services.calls:
        assert process.poll() is None
        command_line = Path(f"/proc/{process.pid}/cmdline").read_text()
        time.sleep(0.01)
    printed, errors = process.communicate(timeout=60)
    assert process.returncode == 2
    assert errors.startswith("wisecam: the camera at 127.0.0.1 refuses the password") and errors.count("\n") == 1
    assert "admin:{password}@" in command_line and "hunter2" not in printed + errors + command_line


def test_sim_follows_through_the_real_driver(start, listener):
    start(WISECAM, "run", "stepper", "--sim", "--set", "camera.hfov_deg=45", "--set", "camera.seed=3")
    points, truth = collect(listener, topics.CRITICAL_POINTS), collect(listener, topics.TRUE_POSE)
    wait_until(listener, lambda: points and points[-1].seen and abs(points[-1].centroid[0]) > math.radians(30))
    assert abs(truth[-1].position[0] - points[-1].centroid[0]) < math.radians(23)
