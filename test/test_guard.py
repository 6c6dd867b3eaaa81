"""A head that turns until it is told to stop is stopped, whatever happens to the process that drives it."""

import json
import math
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from broadcast import PASSWORD
from ros_helpers import WISECAM
from scenarios import HOME, yard
from wisecam_sim.onvif.server import EmulatedCamera
from wisecam_sim.rigs import STEPPER
from wisecam_sim.wire.head import EmulatedHead

HANG, SPIN, CTRL_Z = signal.SIGUSR1, signal.SIGUSR2, signal.SIGSTOP
DRIVE = """
import json, signal, sys, time
from wisecam_core import Command
from wisecam_ptz_driver.driver import Driver
from wisecam_ptz_driver.opening import open_head
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ptz_driver.wire.settings import PelcoSettings, ViscaSettings

signal.signal(signal.SIGUSR1, lambda *_: time.sleep(99))
signal.signal(signal.SIGUSR2, lambda *_: sum(range(10**15)))  # never lets go of the lock
values = json.loads(sys.argv[1])
Settings = {"stepper": StepperSettings, "visca": ViscaSettings, "pelco": PelcoSettings}[values["kind"]]
command = Command((2.8, 0.0)) if values["kind"] == "stepper" else Command(speeds=(0.4, 0.0))
settings = Settings(pan_max_deg=170, **values)
driver = Driver(open_head(settings), settings, time.monotonic())
while True:
    if driver.gimbal.responding:
        driver.obey(command, 0.0, time.monotonic())
    print(driver.poll(time.monotonic())[0], flush=True)
    time.sleep(0.02)
"""


def seconds_until(condition, serve=lambda now: None, longest=60):
    began = time.monotonic()
    while not condition() and time.monotonic() - began < longest:
        serve(time.monotonic())
        time.sleep(0.005)
    return time.monotonic() - began


@pytest.fixture
def drive(start):
    started = []

    def drive(*command):
        started.append(start(*command, process_group=0))
        return started[-1]

    yield drive
    for process in started:
        process.kill()


@pytest.fixture
def turning_head(drive):
    heads = []

    def make(kind, link, **settings):
        heads.append(head := EmulatedHead(kind, link, 1, [], (0.0, 0.0)))
        settings |= {"kind": kind, "link": link} | head.port.whereabouts
        process = drive(sys.executable, "-c", DRIVE, json.dumps(settings))
        assert seconds_until(lambda: abs(head.mechanics.pose(time.monotonic())[0]) > 0.03, head.serve) < 60
        return head, process

    yield make
    for head in heads:
        head.close()


def rests(head):
    head.mechanics.pose(time.monotonic())
    return head.mechanics.axes[0].at_rest


@pytest.mark.parametrize(
    ("kind", "link", "blow"),
    [
        ("visca", "serial", signal.SIGKILL),
        ("visca", "sony", HANG),
        ("visca", "tcp", CTRL_Z),
        ("pelco", "serial", CTRL_Z),
        ("pelco", "udp", signal.SIGKILL),
    ],
)
def test_a_wired_head_stops_within_a_second(turning_head, kind, link, blow):
    head, process = turning_head(kind, link)
    head.port._stream = False  # like a serial server, it takes no second connection
    os.killpg(process.pid, blow)
    assert seconds_until(lambda: rests(head), head.serve, longest=3) < 1


def test_a_head_is_left_to_turn_while_all_is_well_and_is_driven_again_after_ctrl_z(turning_head):
    head, process = turning_head("visca", "sony")
    assert seconds_until(lambda: rests(head), head.serve, longest=1.5) >= 1.5
    process.send_signal(CTRL_Z)
    assert seconds_until(lambda: rests(head), head.serve, longest=3) < 1
    process.send_signal(signal.SIGCONT)
    assert seconds_until(lambda: not rests(head), head.serve, longest=10) < 10


def test_a_guard_that_was_killed_is_replaced(turning_head):
    head, process = turning_head("visca", "udp")
    tasks = Path(f"/proc/{process.pid}/task")
    (guard,) = (int(pid) for children in tasks.glob("*/children") for pid in children.read_text().split())
    os.kill(guard, signal.SIGKILL)
    assert seconds_until(lambda: rests(head), head.serve, longest=1.5) >= 1.5
    process.kill()
    assert seconds_until(lambda: rests(head), head.serve, longest=3) < 1


@pytest.fixture
def onvif(monkeypatch):
    monkeypatch.setenv("WISECAM_PASSWORD", PASSWORD)
    camera = EmulatedCamera(STEPPER, "admin", PASSWORD, ["continuous_only", "ignores_timeout"], HOME)
    yield camera
    camera.power_off()


def is_told_to_stop(camera):
    stops = camera.services.calls["Stop"]
    return lambda: camera.services.calls["Stop"] > stops


@pytest.mark.parametrize(
    ("blow", "quirk"), [(signal.SIGKILL, "digest_only"), (CTRL_Z, "clock_skew"), (SPIN, "ignores_stop")]
)
def test_a_continuous_onvif_move_ends_within_a_second(drive, onvif, blow, quirk):
    onvif.quirks.append(quirk)
    settings = {"kind": "stepper", "host": onvif.host, "moves": "continuous", "pan_step_deg": -30}
    process = drive(sys.executable, "-c", DRIVE, json.dumps(settings))
    assert seconds_until(lambda: onvif.mechanics.true_pose()[0] > 0.05) < 60
    os.killpg(process.pid, blow)
    assert seconds_until(is_told_to_stop(onvif), longest=3) < 1
    assert seconds_until(lambda: not onvif.mechanics.moving, longest=3) < 1
    assert onvif.mechanics.true_pose()[0] < math.radians(90)


def test_a_relative_move_that_runs_away_is_stopped_when_calibration_is_killed(drive, onvif, broadcast, tmp_path):
    onvif.quirks[:], onvif.services.rtsp_port = ["runaway_relative", "no_fov_moves"], broadcast.port
    picture = yard().expose(0.0, HOME).picture
    broadcast.picture = lambda: picture
    with broadcast.running(fps=10):
        process = drive(WISECAM, "calibrate", "stepper", f"--set=driver.host={onvif.host}", f"--out={tmp_path}/c.yaml")
        assert seconds_until(lambda: onvif.services.calls["RelativeMove"]) < 60
        process.kill()
        assert seconds_until(is_told_to_stop(onvif), longest=3) < 1


def test_a_calibration_that_was_suspended_in_mid_move_says_so_and_writes_nothing(drive, onvif, broadcast, tmp_path):
    onvif.services.rtsp_port, picture = broadcast.port, yard().expose(0.0, HOME).picture
    broadcast.picture = lambda: picture
    with broadcast.running(fps=10):
        process = drive(WISECAM, "calibrate", "stepper", f"--set=driver.host={onvif.host}", f"--out={tmp_path}/c.yaml")
        turn = onvif.mechanics.continuous

        def suspend_once(x, y, seconds):
            if x or y:
                process.send_signal(CTRL_Z)
                onvif.mechanics.continuous = turn
            turn(x, y, seconds)

        onvif.mechanics.continuous = suspend_once
        assert seconds_until(lambda: onvif.mechanics.continuous is turn) < 60
        assert seconds_until(is_told_to_stop(onvif), longest=3) < 1
        process.send_signal(signal.SIGCONT)
        assert "held up in mid-move" in process.communicate(timeout=60)[1] and not (tmp_path / "c.yaml").exists()
