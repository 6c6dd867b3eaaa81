"""Learning on the device: walks from sightings, the store, the trial, and the node."""

import json
import math
import os
import signal
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from wisecam.msg import Actor

from ros_helpers import WISECAM, collect, start_node, wait_until
from scenarios import HOME, walk, yard
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import load
from wisecam_core import Frame, Observation, WiseCamError
from wisecam_core.files import digest
from wisecam_core.messages import to_seconds
from wisecam_eval.sites import passers_by, wall_episodes
from wisecam_eval.steering import score
from wisecam_policy.layout import HINT_SIZE
from wisecam_policy.model_file import open_actor, receive_actor
from wisecam_ros import topics
from wisecam_sim.box_world import Episode, bearing
from wisecam_sim.rigs import SERVO
from wisecam_tracker.reid import ColourDescriber, ModelDescriber, portrait
from wisecam_training.export import to_onnx
from wisecam_training.learner.learner import Learner
from wisecam_training.learner.session import Session
from wisecam_training.learner.settings import LearnerSettings
from wisecam_training.learner.store import Model, Person, Store
from wisecam_training.learner.walk_collector import WalkCollector
from wisecam_training.rehearsal import CameraSetup, Repertoire
from wisecam_training.trajectory import Walk, to_walk
from wisecam_training.trial import judge
from wisecam_training.weights import agent_with, aggregate, read_weights
from wisecam_vision.background import BackgroundModel

SHIPPED = read_weights()
WALKS = [Walk(episode.path[:80], episode.body) for episode in wall_episodes(SERVO, passers_by(8, 20, 1))]


def changed(name, change):
    return SHIPPED | {name: change(SHIPPED[name]).astype(np.float32)}


FIDGETY = changed("actor.head.4.bias", lambda bias: bias + (9, 9, 0, 0))
BROKEN = changed("actor.head.4.bias", lambda bias: bias * np.nan)


def someone(number, **rest):
    return Person(number, Model("kin", SHIPPED), turn=number, walks=WALKS[:2], held_out=WALKS[2:3], **rest)


def learner_in(folder, **settings):
    return Learner(
        LearnerSettings(steps=1000, **settings), Store(folder), CameraSetup(SERVO), ColourDescriber(), seed=1
    )


def test_weights_read_from_onnx_decide_as_the_file_does():
    inputs = {"history": np.random.default_rng(0).normal(0, 0.2, (1, 10, 7)), "state": np.full((1, 21), 0.6)}
    inputs["hint"] = np.full((1, HINT_SIZE), 0.4)
    inputs = {name: array.astype(np.float32) for name, array in inputs.items()}
    with torch.no_grad():
        _, step = agent_with(SHIPPED).actor(*map(torch.from_numpy, inputs.values()))
    assert step.numpy() == pytest.approx(open_actor("wisecam").run(None, inputs)[1], abs=1e-5)


def test_aggregation_is_the_weighted_mean():
    models = [{"w": np.array([0.0, 6.0])}, {"w": np.array([3.0, 0.0])}, {"w": np.array([6.0, 0.0])}]
    assert aggregate(models, [1, 1, 4])["w"] == pytest.approx([4.5, 1.0])


def test_a_walk_is_recovered_from_what_a_turning_camera_saw():
    truth, seen = np.column_stack([walk((0, 8, -5), (10, 5, 5)), np.full(101, -1.95)]), []
    score([Episode(SERVO, truth)], "wisecam", {}, 0, lambda _, one: seen.extend([one] * bool(one.target)))
    found = to_walk(seen)
    assert np.abs(bearing(found.path) - bearing(truth[: len(found.path)])).max() < math.radians(1.5)
    assert np.median(np.linalg.norm(found.path, axis=1) / np.linalg.norm(truth[: len(found.path)], axis=1)) == (
        pytest.approx(1, abs=0.1)
    )


def sighting(time):
    pan = 0.5 * math.sin(0.5 * (time % 100))  # out to the edge, or there would be no move to learn from
    return Observation(time, (0.0, 0.0), (pan, -0.1, pan + 0.04, -0.22), (1.0, 0.8))


def test_visits_are_cut_at_a_new_target_a_gap_and_the_longest_walk():
    visits = WalkCollector()
    for target, times in ((1, np.arange(0, 30, 0.1)), (1, np.arange(33, 38, 0.1)), (2, np.arange(38, 41, 0.1))):
        for time in times:
            visits.add(sighting(time), target)
    visits.end()
    assert [[round(one.seconds) for one in visit.walks] for visit in visits.waiting] == [[24, 6, 5], [3]]


def test_only_a_clear_gain_on_enough_held_out_walks_passes_the_trial():
    setup = CameraSetup(SERVO)
    trailing = changed("actor.head.4.bias", lambda bias: bias - (0, 0, 1, 0))
    assert judge(SHIPPED, trailing, WALKS, setup, 1).passed
    assert "no clear gain" in judge(trailing, SHIPPED, WALKS, setup, 1).reason
    frozen = changed("actor.head.4.bias", lambda bias: bias - (99, 99, 0, 0))
    restless = changed("actor.head.4.bias", lambda bias: bias + (99, 99, 0, 0))
    standing = [Walk(np.tile((8.0 + number, 0.0, -1.5), (40, 1)), (0.25, 0.85)) for number in range(8)]
    assert "loses more people" in judge(frozen, restless, standing, setup, 1).reason
    assert "no clear gain: +0.0%" in judge(SHIPPED, SHIPPED, WALKS, setup, 1).reason
    assert judge(BROKEN, FIDGETY, WALKS, setup, 1) == (False, "its weights are not finite")
    assert not judge(SHIPPED, FIDGETY, WALKS[:4], setup, 1).passed


def test_each_person_gets_a_model_from_their_first_seconds_on_and_some_walks_are_never_trained_on(tmp_path):
    learner, session = learner_in(tmp_path), Session(lambda verdict: None)
    for target in (1, 2, 3):
        for time in np.arange(0, 4, 0.1):
            session.report(sighting(100.0 * target + time), target)
            while time == 2.5 and session.work(learner):  # it begins while they are still there
                assert learner.person.number == target
                assert Store(tmp_path).people()[-1].number == target
    for target in range(4, 13):  # these never get their turn
        for time in np.arange(0, 4, 0.1):
            session.report(sighting(100.0 * target + time), target)
    session.close(learner)
    first, *_ = people = Store(tmp_path).people()
    assert len(people) == 12 and {(len(one.walks), len(one.held_out)) for one in people} == {(1, 0), (0, 1)}
    assert (tmp_path / "person_1.npz").stat().st_mode & 0o077 == 0
    assert not np.array_equal(first.model.weights["actor.head.0.weight"], SHIPPED["actor.head.0.weight"])
    assert learner.in_use.keys() == SHIPPED.keys() and Store(tmp_path).in_use() is None


def test_the_next_model_starts_from_the_average_with_more_weight_for_a_regular(tmp_path):
    learner, looks = learner_in(tmp_path, regular_weight=4), np.eye(3, 8, dtype=np.float32)
    for look, spread in zip(looks[:2], (-1.0, -2.0), strict=True):
        assert not learner.meet(look, 0.0)
        learner.describe(look)
        learner.person.model.weights = SHIPPED | {"log_spread": np.full(2, spread, np.float32)}
        learner.save()
    stranger, regular = learner_in(tmp_path), learner_in(tmp_path, regular_weight=4)
    assert (stranger.meet(looks[2], 0.0), regular.meet(looks[0], 0.0)) == (False, True)
    assert [one.person.model.weights["log_spread"][0] for one in (stranger, regular)] == pytest.approx([-1.5, -1.2])
    assert (stranger.person.number, regular.person.number, regular.person.visits) == (3, 1, 2)


def test_a_stored_winner_is_used_again_even_if_it_stems_from_another_actor(tmp_path):
    (tmp_path / "poor.onnx").write_bytes(
        to_onnx(agent_with(changed("actor.head.4.bias", lambda bias: bias - (0, 0, 1, 0))), "wisecam", "actor")
    )
    (store := Store(tmp_path)).keep(Person(1, Model("earlier", FIDGETY), held_out=WALKS))
    store.use(Model("earlier", SHIPPED))
    learner = Learner(LearnerSettings(), store, CameraSetup(SERVO), ColourDescriber(), 1, str(tmp_path / "poor.onnx"))
    assert learner.take_up_stored_actor().passed
    learner.meet(None, 0.0)
    assert learner.person.model.weights["actor.head.4.bias"] == pytest.approx(FIDGETY["actor.head.4.bias"])


def test_a_camera_without_a_path_memory_rehearses_without():
    known = [Walk(one.path[cut:], one.body) for cut, one in enumerate(WALKS)]
    for remembers in (True, False):
        repertoire = Repertoire(CameraSetup(SERVO, remembers_paths=remembers), np.random.default_rng(0), known)
        assert any(repertoire().hints is not None for _ in range(9)) == remembers


def test_an_update_that_is_not_finite_is_dropped(tmp_path, caplog):
    learner = learner_in(tmp_path)
    learner.meet(None, 0.0)
    learner.add(WALKS[0])
    learner._trainer.agent.critic[0].bias.data[:] = math.nan
    learner.practise()
    assert np.array_equal(learner.person.model.weights["critic.0.bias"], SHIPPED["critic.0.bias"])
    assert "not finite" in caplog.text


def test_the_store_gives_back_what_it_was_given_and_keeps_to_its_cap(tmp_path):
    (tmp_path / "notes.npz").write_text("mine")
    store = Store(tmp_path, cap_bytes=600e3)
    for person in (people := [someone(number, look=np.full(4, 0.5), look_kind="colours") for number in (1, 2, 3)]):
        store.keep(person)
    assert [one.number for one in store.trim(people)] == [one.number for one in store.people()] == [2, 3]
    found = store.people()[0]
    assert np.array_equal(found.held_out[0].path, WALKS[2].path) and found.walks[1].body == WALKS[1].body
    assert all(np.array_equal(found.model.weights[name], array) for name, array in SHIPPED.items())
    assert store.forget() == 2 and [file.name for file in tmp_path.iterdir()] == ["notes.npz"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:9000], lambda data: b"", lambda data: data[:9000] + b"x" + data[9001:]]
)
def test_a_damaged_entry_is_set_aside_and_the_rest_load(tmp_path, caplog, damage):
    store = Store(tmp_path)
    for number in (1, 2):
        store.keep(someone(number))
    (tmp_path / "person_2.npz").write_bytes(damage((tmp_path / "person_2.npz").read_bytes()))
    assert [one.number for one in store.people()] == [1]
    assert "person_2.npz is damaged" in caplog.text and (tmp_path / "person_2.npz.damaged").exists()
    assert store.free_number() == 3


def test_a_regular_goes_on_having_walks_on_both_sides(tmp_path):
    learner = learner_in(tmp_path)
    learner.meet(None, 0.0)
    for number in range(200):
        learner.add(Walk(WALKS[0].path, (number, 0.85)))
    assert min(walks[-1].body[0] for walks in (learner.person.walks, learner.person.held_out)) > 180


def test_a_later_format_is_named_and_left_alone(tmp_path, caplog):
    np.savez(tmp_path / "person_1.npz", about=json.dumps({"format": 2}))
    assert Store(tmp_path).people() == [] and "is of format 2" in caplog.text
    assert zipfile.is_zipfile(tmp_path / "person_1.npz")


def test_a_kill_in_mid_write_loses_no_stored_model(tmp_path, start):
    Store(tmp_path).keep(someone(1, visits=7))
    script = """
import os, pathlib, resource, signal, sys
from wisecam_training.learner.store import Store
(store := Store(pathlib.Path(sys.argv[1]))).lock()
person = store.people()[0]
person.visits = 8
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # dies on the spot when half of the file is written
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
store.keep(person)
"""
    assert start(sys.executable, "-c", script, tmp_path).wait(60) == -signal.SIGXFSZ
    assert (tmp_path / ".person_1.npz.partial").stat().st_size == 100_000
    (store := Store(tmp_path)).lock()
    assert [one.visits for one in store.people()] == [7]
    store.close()


def test_the_commands_list_and_forget(tmp_path, capsys):
    store, where = Store(tmp_path), ["--set", f"learner.store={tmp_path}"]
    for number in (1, 11):
        store.keep(someone(number))
    assert main(["learned", *where]) == 0 and "2 people and no learned actor" in capsys.readouterr().out
    store.lock()
    assert main(["learned", "forget", *where]) == 2 and "stop it first" in capsys.readouterr().err
    store.close()
    assert main(["learned", "forget", "1", *where]) == 0 and [one.number for one in store.people()] == [11]
    (tmp_path / "door").mkdir()
    (door := Store(tmp_path / "door")).keep(someone(1))
    assert main(["learned", "forget", *where]) == 0 and store.size() == door.size() == 0


def portraits(seed, time):
    scene, background = yard(walk((0, 7, -2), (6, 7, 2.5)), seed=seed), BackgroundModel()
    for stamp in np.arange(time - 1.5, time, 0.1):
        picture, people = scene.expose(stamp, HOME)
        background.see(Frame(picture, stamp, scene.lens))
        background.learn(people[0])
    return portrait(background, people[0])


def test_colours_tell_a_regular_from_a_stranger_and_give_up_under_infrared():
    describer = ColourDescriber()
    known = {seed: describer.describe(portraits(seed, 2)) for seed in (1, 2)}
    assert [describer.recognise(describer.describe(portraits(seed, 5)), known) for seed in (1, 2, 4)] == [1, 2, None]
    assert describer.describe(np.full((128, 64, 4), 90, np.uint8)) is None


def test_a_users_model_gets_normalised_rgb(tmp_path):
    taken, given = (
        onnx.helper.make_tensor_value_info(name, 1, shape) for name, shape in (("x", [1, 3, 32, 16]), ("y", None))
    )
    graph = onnx.helper.make_graph([onnx.helper.make_node("GlobalAveragePool", ["x"], ["y"])], "mean", [taken], [given])
    onnx.save(
        onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8), tmp_path / "m"
    )
    red = np.full((128, 64, 4), (104, 116, 255, 255), np.uint8)
    assert ModelDescriber(tmp_path / "m", 0.7).describe(red) == pytest.approx([1, 0, 0], abs=0.01)


def test_an_actor_that_answers_nan_is_refused():
    with pytest.raises(WiseCamError, match="not a number"):
        receive_actor(to_onnx(agent_with(BROKEN), "wisecam", "actor"))


def test_the_policy_takes_a_sound_actor_between_two_frames_and_a_replay_repeats_it(start, listener, tmp_path, capsys):
    points, commands = collect(listener, topics.CRITICAL_POINTS), collect(listener, topics.ROTATION_COMMAND)
    small = ["--set", "camera.width=320", "--set", "camera.height=240", "--set", "recorder.frames=png"]
    process, sender = (
        start(WISECAM, "run", "sim", "--record", tmp_path / "bag", *small),
        listener.create_publisher(*topics.ACTOR),
    )
    wait_until(listener, lambda: len(commands) > 5)
    for content in (
        b"nonsense",
        to_onnx(agent_with(BROKEN), "wisecam", "actor"),
        to_onnx(agent_with(FIDGETY), "wisecam", "actor"),
    ):
        sender.publish(Actor(onnx=content))
        wait_until(listener, lambda count=len(commands): len(commands) > count + 12)  # noqa: B008
    wait_until(listener, lambda: sum(one.actor != "" and one.mode == one.ANGLES for one in commands) > 0)
    process.terminate()
    assert process.communicate(timeout=20)[1].count("keeping the actor in use") == 2
    seen, decided = ([to_seconds(one.header.stamp) for one in messages] for messages in (points, commands))
    assert {stamp for stamp in seen if decided[5] <= stamp <= decided[-1]} <= set(decided)
    assert {one.actor for one in commands} == {"", digest(content)}
    assert main(["replay", str(tmp_path / "bag")]) == 0 and "; 0 of" in capsys.readouterr().out
    assert main(["train", "--bags", str(tmp_path / "bag"), "--out", str(tmp_path / "out")]) == 2
    assert "refining needs 15" in capsys.readouterr().err


def test_the_node_learns_from_a_running_graph_which_outlives_it(start, listener, tmp_path):
    commands, changes = collect(listener, topics.ROTATION_COMMAND), ["learn=true", f"learner.store={tmp_path}"]
    changes += ["learner.steps=1000", "learner.cpu_share=1", "camera.width=320", "camera.height=240"]
    start(WISECAM, "run", "sim", *(word for change in changes[-2:] for word in ("--set", change)))
    learner = start_node(start, next(node for node in load("sim", changes=changes).nodes() if node.node == "learner"))
    wait_until(listener, (tmp_path / "person_1.npz").exists)
    assert os.SCHED_IDLE in {
        os.sched_getscheduler(int(task.name)) for task in Path(f"/proc/{learner.pid}/task").iterdir()
    }
    learner.kill()
    wait_until(listener, lambda count=len(commands): len(commands) > count + 10)  # noqa: B008
    assert Store(tmp_path).people()[0].visits == 1
