"""What 0.2.0 (commit 183cdc5) left on users' disks opens whole.

The samples were made by that version, in its simulator, and the numbers here are what it read from them itself.
Never make them anew with later code. Its calibration is in test_camera_model.py.
"""

import math
import os
import re
import shutil
import threading
import time
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import yaml

from visitors import ClipRecorder, fetch
from wisecam_bags.recording import Recording
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import load, plan_replay
from wisecam_core import Command, Observation
from wisecam_core.controls import SetZones
from wisecam_core.messages import to_command
from wisecam_home.visits.log import VisitLog
from wisecam_policy import PathMemory, make_controller
from wisecam_policy.model_file import ACTOR_OF_0_2
from wisecam_policy.saved_paths import SavedPaths
from wisecam_ros.share import share_folder
from wisecam_sim.rigs import SERVO
from wisecam_tracker.saved_zones import SavedZones
from wisecam_training.learner.bags import walks_in
from wisecam_training.learner.store import Store
from wisecam_training.weights import agent_with, read_weights
from wisecam_viz.server import PageServer
from wisecam_viz.settings import ViewerSettings

STORED = Path(__file__).resolve().parent / "stored"
CONFIGS, BAG, ACTOR = STORED / "config_0.2", STORED / "bag_0.2", STORED / "actor_0.2.onnx"
CLIP = STORED / "clips_0.2/wisecam_visit_2027-01-01_08-03-12_614.mp4"
# 0.2.0 took these as parameters, but filled them in by itself.
DERIVED = {"camera.names_outages", "camera.awaits_recorder", "camera.zooms", "learner.actor", "recorder.graph"}
FILES = {"bag", "clips", "home_view", "model", "password_file", "reid_model", "store", "video"}


def written(file):
    """Each parameter of a config, as NODE.NAME. Nearly all differ from their defaults, so that a dropped one shows."""
    return {
        f"{node}.{name}": str(CONFIGS / value) if name in FILES else value
        for node, body in yaml.safe_load((CONFIGS / file).read_text()).items()
        for name, value in body["ros__parameters"].items()
        if node != "wisecam"
    }


def in_force(plans):
    return {f"{plan.node}.{name}": value for plan in plans for name, value in plan.settings.model_dump().items()}


@pytest.mark.parametrize(
    ("kind", "profile", "count"),
    [
        ("sim", "sim", 87),
        ("servo", "servo", 35),
        ("stepper", "stepper", 31),
        ("visca", "ptz", 37),
        ("pelco", "ptz", 37),
    ],
)
def test_every_setting_of_a_config_is_in_force(kind, profile, count):
    """sim.yaml has every node; the others have their drivers."""
    wanted, found = written(f"{kind}.yaml"), in_force(load(profile, config=CONFIGS / f"{kind}.yaml").nodes())
    assert len(wanted) == count
    assert {name: found.get(name) for name in wanted} == wanted | dict.fromkeys(DERIVED & wanted.keys())


def test_the_derived_values_of_a_config_follow_from_its_other_settings():
    wiring = {plan.node: plan.wiring for plan in load("sim", config=CONFIGS / "sim.yaml").nodes()}
    camera = wiring["camera"]
    assert (camera.driver_names_outages, camera.awaits_recorder, camera.zooms) == (False, True, True)
    assert Path(wiring["learner"].actor).samefile(ACTOR)
    assert wiring["recorder"].settings["policy"]["economy"] == 0.55


def test_the_settings_of_a_bag_and_of_its_player_are_in_force():
    plans, recording, _ = plan_replay(BAG, CONFIGS / "player.yaml", [])
    wanted = written("player.yaml") | {
        f"{node}.{name}": value
        for node in ("detector", "tracker", "policy")
        for name, value in recording.settings[node].items()
    }
    assert (len(wanted), wanted["policy.economy"]) == (26, 0.25)
    assert wanted["detector.model"] == ""  # which meant motion alone
    assert wanted["policy.model"] == ""  # which meant that version's actor
    wanted |= {"detector.model": "none", "policy.model": str(ACTOR_OF_0_2)}
    assert {name: in_force(plans).get(name) for name in wanted} == wanted


def test_a_bag_has_every_frame_and_decision():
    recording = Recording(BAG, share_folder())
    frames = list(recording.frames(hfov=1.0))
    assert np.shape([frame.picture for frame in frames]) == (40, 120, 160, 3)
    assert np.mean([frame.picture for frame in frames]) == pytest.approx(151.82, abs=0.1)
    counts = {kind: len(messages) for kind, messages in recording.by_stamp.items()}
    assert counts == {"CameraInfo": 39, "CriticalPoints": 39, "RotationCommand": 39, "Detections": 21}
    assert [points.visit for points in recording.by_stamp["CriticalPoints"].values()] == [0] * 5 + [1] * 34
    decisions = list(recording.by_stamp["RotationCommand"].values())
    assert [one.state for one in decisions] == ["waiting"] * 5 + ["tracking"] * 26 + ["paused"] * 4 + ["tracking"] * 4
    commands = {index: command for index, one in enumerate(decisions) if (command := to_command(one)) != Command()}
    assert list(commands) == [6, 17, 31] and commands[31].stop
    assert commands[6].angles == pytest.approx((0, -0.34725), abs=1e-5)
    assert commands[17].angles == pytest.approx((-0.32099, -0.34725), abs=1e-5)
    assert recording.poses.at(frames[-1].stamp) == pytest.approx(commands[17].angles)
    assert np.degrees([*recording.head.pan_range, *recording.head.home]) == pytest.approx([-80, 80, 0, -14])


def test_a_bag_replays_to_the_same_decisions(capsys):
    """Its camera sent JPEG, so the bag has the very pixels that were seen."""
    assert main(["replay", str(BAG)]) == 0
    assert re.search(r"^39 decisions in .*; 0 of 39 differ", capsys.readouterr().out)


def outline(walks):
    """Of each walk: its samples, the body's half-width, and its mean place."""
    return np.array([(len(walk.path), walk.body[0], *walk.path.mean(axis=0)) for walk in walks]).reshape(-1, 5)


def near(*rows):
    return pytest.approx(np.reshape(rows, (-1, 5)), abs=1e-3)


def test_a_bag_gives_its_walk_and_its_camera_to_training():
    walks, setup = walks_in(BAG, share_folder())
    assert outline(walks) == near((67, 0.25, 6.568, -1.353, -2.054))
    found = math.degrees(setup.rig.hfov), setup.rig.delay, setup.frame_period, setup.economy
    assert found == pytest.approx((30, 0.1332, 0.2, 0.25), abs=1e-4)


def test_a_clip_is_listed_and_served_by_the_page_and_plays(tmp_path):
    shutil.copy(CLIP, tmp_path)
    server = PageServer(ViewerSettings(page=True, port=0, clips=str(tmp_path)), print, print)
    try:
        (visit,) = fetch(server.url, "/api/visits")[1]
        assert visit["start"] == pytest.approx(time.mktime((2027, 1, 1, 8, 3, 12, 0, 0, -1)) + 0.614, abs=1e-3)
        assert visit["end"] - visit["start"] == pytest.approx(40 / 5 - 3, abs=0.2)
        assert fetch(server.url, visit["clip"]) == (200, CLIP.read_bytes())
        assert cv2.imdecode(np.frombuffer(fetch(server.url, visit["snapshot"])[1], np.uint8), 1).shape == (120, 160, 3)
    finally:
        server.close()
    with av.open(CLIP) as video:
        assert [(frame.width, frame.height) for frame in video.decode()] == [(160, 120)] * 40


@pytest.mark.parametrize(("cap", "stays"), [(100_000, True), (20_000, False)])
def test_a_clip_counts_toward_the_cap(tmp_path, cap, stays):
    old = Path(shutil.copy(CLIP, tmp_path))
    recorder = ClipRecorder(tmp_path, cap)
    recorder.add(np.zeros((48, 64, 3), np.uint8), 1.9e9, visit=1)
    recorder.close()
    assert old.exists() == stays


def test_visits_of_format_1_open_whole_from_their_log_and_from_their_files(tmp_path):
    shutil.copytree(STORED / "visits_0.3", tmp_path, dirs_exist_ok=True)
    (visit,) = VisitLog(tmp_path).between()
    assert (visit.start, visit.end, visit.camera, visit.moves, visit.joules) == (1.8e9, 1.8e9 + 1, "Hof & Tür", 2, 1.5)
    (tmp_path / "visits.sqlite").unlink()
    (log := VisitLog(tmp_path)).catch_up(threading.Event())
    assert log.between() == [visit] and len(visit.clips) == 1


def test_zones_of_format_1_open_whole():
    shutil.copytree(STORED / "state_0.3", Path(os.environ["XDG_STATE_HOME"], "wisecam"))
    assert SavedZones("10.0.0.7:80", SetZones((), ())).to_restore() == SetZones(
        ((20, 60, -10, 30),), ((-40, 15, -45, 0),)
    )


def test_paths_of_format_1_open_whole():
    shutil.copytree(STORED / "state_0.3", Path(os.environ["XDG_STATE_HOME"], "wisecam"))
    memory = PathMemory()
    memory.paths = SavedPaths("10.0.0.7:80").load(["-165.00", "165.00", "-75.00", "75.00", "0.00", "-14.00"])
    assert (len(memory), memory.digest) == (2, "0deb0b9553fe")


def test_an_actor_decides_as_it_did_and_can_be_trained_further():
    controller, gaze, turns = make_controller("wisecam", SERVO, model=ACTOR), (0.0, 0.0), []
    for frame in range(90):
        pan, tilt = 0.02 * frame, -0.004 * frame
        if goal := controller.step(Observation(frame / 10, gaze, (pan, tilt, pan + 0.03, tilt - 0.1))):
            turns.append((frame, *(gaze := goal)))
    assert turns == pytest.approx(np.array([(24, 0.6856, 0), (58, 1.3702, 0), (81, 1.3702, -0.3817)]), abs=2e-4)
    agent_with(read_weights(str(ACTOR)))  # it refuses weights that are missing or of another shape


def test_an_actor_of_format_2_decides_as_it_did():
    controller, gaze, turns = make_controller("wisecam", SERVO, model=STORED / "actor_0.3.onnx"), (0.0, 0.0), []
    for frame in range(60):
        if goal := controller.step(Observation(frame / 10, gaze, (0.02 * frame, 0, 0.02 * frame + 0.03, -0.1))):
            turns.append((frame, *(gaze := goal)))
    assert turns == pytest.approx(np.array([(24, 0.7035, 0.0), (59, 1.2699, 0.0)]), abs=2e-4)


def test_a_store_has_every_person_walk_and_model(tmp_path):
    store = Store(shutil.copytree(STORED / "store_0.2", tmp_path / "store"))  # a reader sets aside what it cannot read
    second, first = people = store.people()
    assert [(one.number, one.visits, one.turn, round(one.seen_at), one.look_kind) for one in people] == [
        (2, 2, 4, 1798790714, "colours"),
        (1, 3, 5, 1798790760, "colours"),
    ]
    assert [one.look.sum() for one in people] == pytest.approx([19.161, 20.802], abs=1e-3)
    assert outline(first.walks) == near((67, 0.417, 6.882, -1.222, -1.625))
    assert outline(first.held_out) == near(
        (70, 0.325, 8.534, -0.321, -1.866),
        (72, 0.317, 6.830, -0.202, -1.692),
        (55, 0.387, 5.500, 4.544, -1.540),
        (32, 0.424, 6.726, -0.272, -2.059),
    )
    assert outline(second.walks) == near((34, 0.245, 6.233, 3.150, -1.788), (23, 0.341, 5.143, -0.731, -1.928))
    assert second.held_out == []
    for model, size in ((first.model, 6700.434), (second.model, 6704.735), (store.in_use(), 6700.434)):
        assert model.origin == "7d4016ae3009"
        weights = agent_with(model.weights).state_dict().values()
        assert sum(float(tensor.double().abs().sum()) for tensor in weights) == pytest.approx(size, abs=1e-3)
