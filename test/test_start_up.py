"""Starting in a bare account, and being interrupted on the way."""

import os
import pwd
import signal
import sys
import time
from pathlib import Path

import pytest

from ros_helpers import PROGRAMS, SMALL, WISECAM
from wisecam_bringup.cli import main


@pytest.mark.parametrize("home", [{}, {"HOME": "/proc/none"}], ids=["none", "read-only"])
def test_it_runs_without_a_home_to_write_in(start, tmp_path, home):
    bare = {name: value for name, value in os.environ.items() if "HOME" not in name} | {"TMPDIR": str(tmp_path)}
    options = ["--duration=1", "--record=bag", "--summary=s.json"]
    process = start(WISECAM, "run", "sim", *SMALL, *options, env=bare | home, cwd=tmp_path)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)


def test_onnxruntime_keeps_no_record_for_its_makers(start, tmp_path):
    bare = {name: value for name, value in os.environ.items() if "HOME" not in name and "ORT_" not in name}
    script = "import wisecam_policy, wisecam_sim.rigs as rigs; wisecam_policy.make_controller('wisecam', rigs.SERVO)"
    assert start(sys.executable, "-c", script, env=bare | {"HOME": str(tmp_path)}).wait(60) == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["learned"], "there is no home folder"),
        (["run", "sim", "--video=~nobody-here.mp4"], "there is no video file ~nobody-here.mp4"),
    ],
)
def test_a_tilde_that_stands_for_nothing_is_named(monkeypatch, capsys, words, cause):
    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert main(words) == 2 and cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "loading"),
    [
        ([WISECAM, "run", "sim", "--record=bag"], "numpy"),
        ([WISECAM, "run", "sim", "--record=bag"], "_rclpy"),
        ([WISECAM, "calibrate", "servo", "--sim"], "scipy"),
        ([sys.executable, PROGRAMS / "recorder_node"], "numpy"),
    ],
)
def test_ctrl_c_during_start_up_ends_it_quietly(start, tmp_path, command, loading):
    process = start(*command, cwd=tmp_path, process_group=0)
    while loading not in Path(f"/proc/{process.pid}/maps").read_text():
        assert process.poll() is None
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=20)[1] == "" and process.returncode in (0, 130)


def test_ctrl_c_while_an_experiments_workers_start_ends_them_all_quietly(start, tmp_path):
    process = start(WISECAM, "eval", "tradeoff", "--jobs=2", cwd=tmp_path, process_group=0)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while len(children.read_text().split()) < 3:  # one of them keeps account of the semaphores
        time.sleep(0.002)
    time.sleep(0.2)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=10)[1], process.returncode) == ("", 130)


def test_ctrl_c_while_the_recorder_starts_ends_both_quietly(start, tmp_path):
    process = start(WISECAM, "run", "sim", "--record=bag", cwd=tmp_path, process_group=0)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while not children.read_text():
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=20)[1], process.returncode) == ("", 0)
