"""The path memory: what it keeps, what it suggests, what that saves, and its file."""

import json
import math
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ros_helpers import WISECAM, collect, wait_until
from wisecam_bags.recording import Recording
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import load
from wisecam_camera.settings import CameraSettings
from wisecam_core import Observation, WiseCamError
from wisecam_core.geometry import wrap
from wisecam_eval.sites import regulars, wall_episodes
from wisecam_eval.steering import score
from wisecam_eval.visits import watch
from wisecam_policy import PathMemory, layout, make_controller
from wisecam_policy.path_keeper import PathKeeper
from wisecam_policy.path_memory import MOST_PATHS
from wisecam_policy.saved_paths import SavedPaths, mount_of, saved_paths
from wisecam_policy.supervisor import Supervisor
from wisecam_ros import topics
from wisecam_ros.share import share_folder
from wisecam_sim.rigs import SERVO, STEPPER

HEAD = SimpleNamespace(pan_range=(-2.0, 2.0), tilt_range=(-1.0, 1.0), home=(0.0, -0.1))


def come(memory, start, rate, seconds, reach=0.5):
    for time in np.arange(0, seconds + 0.01, 0.1):
        memory.see((time, wrap(start + rate * time), -0.2, 0.03, 0.1, reach, 0.5))


def remembering(people, start=0.0, rate=0.1, seconds=10, reach=0.5, memory=None):
    memory, rng = PathMemory() if memory is None else memory, np.random.default_rng(people)
    for _ in range(people):
        come(memory, start + rng.normal(0, 0.01), rate, seconds, reach)
        memory.end()
    return memory


def median_outcomes(memory):
    return dict(zip(layout.OUTCOMES, memory.hint[0, len(layout.OUTCOMES) :], strict=False))


@given(st.floats(-math.pi, math.pi), st.sampled_from([-1, 1]))
def test_it_tells_how_much_farther_people_go_in_any_direction(start, way):
    memory = remembering(2, start, 0.1 * way)
    come(memory, start, 0.1 * way, 4)
    found = median_outcomes(memory)
    assert [found["left"], found["right"]][::way] == pytest.approx([0.6, 0], abs=0.04)
    assert found["seconds"] == pytest.approx(6, abs=0.4)


def test_those_who_came_the_other_way_have_little_say():
    memory = remembering(3, memory=remembering(9, start=1.0, rate=-0.1))
    come(memory, 0.0, 0.1, 4)
    assert median_outcomes(memory)["left"] == pytest.approx(0.6, abs=0.04)


def test_whoever_slipped_out_of_the_picture_has_not_shown_a_way_out():
    for reach, is_way_out in ((0.5, True), (1.0, False)):
        come(memory := remembering(5, reach=reach), 0.0, 0.1, 10)
        assert memory.is_at_a_way_out == is_way_out


def test_a_jump_to_someone_else_begins_another_path():
    memory = PathMemory()
    for time in np.arange(0, 10, 0.1):
        memory.see((time, 0.05 * time + (time > 5), -0.2, 0.03, 0.1, 0.5, 0.5))
    memory.end()
    assert memory.paths[:, 0, 1] / 1000 == pytest.approx([0, 1.255], abs=0.01)


def test_it_is_bounded_and_the_oldest_give_way():
    memory = remembering(MOST_PATHS, seconds=3, memory=remembering(3, seconds=20))
    assert len(memory) == MOST_PATHS and memory.paths.nbytes < 80_000
    assert memory.paths[:, -1, 0].max() == 300


def test_older_paths_are_set_aside_when_the_camera_seems_turned_and_none_is_lost():
    memory = remembering(40)
    for start, people in ((0.3, 7), (0.0, 9)):
        come(remembering(people, start, memory=memory), start, 0.1, 4)
        assert median_outcomes(memory)["left"] == pytest.approx(0.6, abs=0.04)
        memory.end(left=False)
    assert len(memory) == 58


@pytest.mark.parametrize(
    "change",
    [lambda paths: paths / 1000, lambda paths: paths[:, ::2], lambda paths: paths[:, ::-1], lambda paths: paths * 0],
)
def test_paths_that_no_camera_saw_are_refused(change):
    memory = remembering(2)
    with pytest.raises(WiseCamError, match="path"):
        memory.paths = change(memory.paths)
    assert len(memory) == 2


def test_it_saves_energy_where_people_have_habits_and_frames_as_well():
    sites = [wall_episodes(STEPPER, [walk[:200] for walk in walks]) for walks in regulars(4, 20, seed=5)]
    remembering, without = (watch(sites, "wisecam", remembers, seed=1) for remembers in (True, False))
    assert remembering.joules.sum() < 0.9 * without.joules.sum()
    assert remembering.framed.sum() > 0.99 * without.framed.sum()


def test_an_empty_memory_changes_no_decision():
    (episode,) = wall_episodes(SERVO, regulars(1, 1, seed=2)[0])
    empty, none = (score([episode], "wisecam", settings) for settings in ({"memory": PathMemory()}, {}))
    assert (empty.joules, empty.framed) == (none.joules, none.framed) and none.moves > 0
    with pytest.raises(WiseCamError, match="must be a PathMemory"):
        make_controller("wisecam", SERVO, memory=[])


def test_nobody_is_searched_for_where_searches_have_found_that_people_leave():
    controller = make_controller("boundary", SERVO, ratio=9, memory=PathMemory())  # it never asks for a move
    supervisor, gaze, searches = Supervisor(controller, (0.0, -0.1), home_after=8), (0.0, -0.1), []
    for visit in range(5):
        searches.append(0)
        for time in np.arange(0, 20, 0.1):
            person = (0.12 * time, -0.1, 0.12 * time + 0.03, -0.2) if time <= 4 else None
            if goal := supervisor.decide(Observation(100 * visit + time, gaze, person), visit + 1).angles:
                gaze, searches[-1] = goal, searches[-1] + (supervisor.state == "searching")
    assert searches[0] == 2 and searches[2:] == [0, 0, 0]


def kept(camera="yard", namespace="", head=HEAD):
    return PathKeeper(PathMemory(), SavedPaths(camera, namespace), head)


def taught(people, **whose):
    remembering(people, memory=(keeper := kept(**whose)).memory)
    keeper.update()
    keeper.save()
    return keeper


def test_it_outlasts_a_restart_whole_and_holds_nothing_but_angles():
    assert np.array_equal(taught(4).memory.paths, kept().memory.paths) and len(kept().memory) == 4
    (file,) = Path(os.environ["XDG_STATE_HOME"]).rglob("paths_*.json")
    assert json.loads(file.read_text()).keys() == {"format", "camera", "namespace", "mount", "paths"}
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("other", [{"home": (0.5, -0.1)}, {"pan_range": (-1.8, 2.2)}])
def test_it_is_not_used_under_another_mount(other):
    keeper, moved = taught(4), SimpleNamespace(**vars(HEAD) | other)
    keeper.mounted(moved)
    assert len(keeper.memory) == len(kept(head=moved).memory) == 0


def test_no_decision_waits_for_the_disk_and_what_follows_a_forgetting_is_kept(monkeypatch):
    running = taught(4)
    SavedPaths("yard").forget()
    running.save()
    with monkeypatch.context() as patch:
        patch.setattr(running._saved, "_file", None)
        assert running.update() and len(running.memory) == 0
        running.mounted(moved := SimpleNamespace(**vars(HEAD) | {"home": (0.5, -0.1)}))
        remembering(2, memory=running.memory)
        assert running.update() and not running.update()
    running.save()
    assert len(kept(head=moved).memory) == 2


def test_each_video_has_its_own_paths():
    one, other = (CameraSettings(source="video", video=f"/{folder}/video.mp4").site for folder in "ab")
    assert mount_of(HEAD, one) != mount_of(HEAD, other)


def test_forgetting_reaches_a_running_camera_and_spares_other_namespaces(tmp_path, capsys):
    running, store = taught(4, namespace="front"), f"--set=learner.store={tmp_path / 'none'}"
    taught(2, camera="shed", namespace="frontier")
    assert main(["learned", store]) == 0
    assert "yard: the paths of 4 visits" in capsys.readouterr().out
    assert main(["learned", "forget", "--namespace=front", store]) == 0
    remembering(1, memory=running.memory)
    for _ in range(2):
        running.update()
        running.save()
    assert len(running.memory) == 0 and [one[:2] for one in saved_paths("")] == [("shed", 2)]
    assert main(["learned", "forget", store]) == 0 and not list(saved_paths(""))


@pytest.mark.parametrize("content", ["", '{"format": 1, "paths": [[[1, 2]]]}', '{"format": 2}'])
def test_a_file_that_cannot_be_read_is_named_and_the_camera_starts_without(content, caplog):
    taught(1)
    (file,) = Path(os.environ["XDG_STATE_HOME"]).rglob("paths_*.json")
    file.write_text(content)
    assert len(kept().memory) == 0 and file.name in caplog.text


def test_a_bag_has_the_memory_that_the_camera_had_and_replays_without_its_file(start, listener, tmp_path, capsys):
    commands, driver = collect(listener, topics.ROTATION_COMMAND), load("sim").driver
    busy = [f"--set=camera.{one}" for one in ("people=1", "hfov_deg=30", "seed=3", "width=400", "height=300")]
    memory = remembering(6, -0.4, 0.1, 8, memory=remembering(6, 0.4, -0.1, 8))
    SavedPaths("simulated_sim__").save(memory.paths, mount_of(driver, "yard"))

    process = start(WISECAM, "run", "sim", *busy, "--record", tmp_path / "bag", "--set=recorder.frames=png")
    wait_until(listener, lambda: sum(one.mode == 1 and one.paths == memory.digest for one in commands) >= 2)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[1] == ""
    assert np.array_equal(Recording(tmp_path / "bag", share_folder()).paths[0], memory.paths.ravel())
    assert [paths > 12 for _, paths, _ in saved_paths("")] == [True]  # the visit that was under way is kept too
    SavedPaths("simulated_sim__").forget()
    assert main(["replay", str(tmp_path / "bag")]) == 0 and "; 0 of" in capsys.readouterr().out
    assert main(["replay", str(tmp_path / "bag"), "--set=policy.path_memory=false"]) == 0
    assert "; 0 of" not in capsys.readouterr().out and not list(saved_paths(""))
