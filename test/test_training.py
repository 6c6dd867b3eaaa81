import json
from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch

from wisecam_core import Observation, WiseCamError
from wisecam_eval.steering import score
from wisecam_policy import PathMemory, layout, make_controller
from wisecam_policy.model_file import SHIPPED, metadata
from wisecam_sim.box_world import Episode
from wisecam_sim.rigs import SERVO, STEPPER
from wisecam_training import run
from wisecam_training.env import TrackingEnv
from wisecam_training.export import export
from wisecam_training.hints import atlas_of, charts_of, hints_along
from wisecam_training.paper import PaperAgent, PaperEnv, paper_reward
from wisecam_training.ppo import Recipe, Trainer, advantages
from wisecam_training.sites import SiteEpisodes
from wisecam_training.stakes import Stakes

torch.set_num_threads(1)


def few_episodes(rng):
    return SiteEpisodes(rng, walks=60)


@pytest.mark.parametrize("kind", run.KINDS)
def test_onnx_gives_what_pytorch_gives(kind, tmp_path):
    make_agent, make_env, _ = run.KINDS[kind]
    torch.manual_seed(0)
    agent, env = make_agent(), make_env(8, few_episodes)
    for weights in agent.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    observations, _ = env.reset(seed=0)
    for _ in range(25):
        with torch.no_grad():
            choice = agent.choose(agent.prepare({name: torch.from_numpy(one) for name, one in observations.items()}))
        observations = env.step(choice.command.numpy())[0]
    assert observations in env.observation_space
    export(agent, kind, tmp_path)
    for role, (network, inputs, _) in agent.exports().items():
        session = onnxruntime.InferenceSession(tmp_path / f"{kind}_{role}.onnx")
        for row in range(8):
            feed = {name: observations[name][row : row + 1] for name in inputs}
            expected = network(*map(torch.from_numpy, feed.values()))
            expected = torch.cat(expected, dim=1) if isinstance(expected, tuple) else expected
            assert np.hstack(session.run(None, feed)) == pytest.approx(expected.detach().numpy(), abs=2e-4)


@pytest.mark.parametrize("kind", run.KINDS)
@pytest.mark.parametrize("role", ["actor", "critic"])
def test_the_shipped_models_are_current_and_small(kind, role):
    file = SHIPPED / f"{kind}_{role}.onnx"
    assert onnxruntime.InferenceSession(file).get_modelmeta().custom_metadata_map == metadata(kind, role)
    assert file.stat().st_size < 500_000


def test_the_controller_feeds_the_actor_what_training_does(monkeypatch):
    path = np.column_stack([np.full(300, 5.0), np.linspace(-9, 20, 300), np.full(300, -2.0)])
    env = TrackingEnv(1, lambda rng: lambda: Episode(STEPPER, path, miss_chance=0.1), whole_walks=True, economy=0.4)
    observations, _ = env.reset(seed=1)
    controller = make_controller("wisecam", STEPPER, economy=float(observations["state"][0, -1]))
    fed, build = [], controller.inputs
    monkeypatch.setattr(controller, "inputs", lambda glimpse: fed.append(build(glimpse)) or fed[-1])
    moves = 0
    for frame in range(200):
        time, gaze, target, seen = (column[0].tolist() for column in env.sighted)
        goal = controller.step(Observation(time, tuple(gaze), tuple(target) if seen or not frame else None))
        for name, given in fed[-1].items():
            assert given == pytest.approx(observations[name], abs=1e-4)
        moves += goal is not None
        observations = env.step(np.array([goal]) - env.world.goal if goal else np.zeros((1, 2)))[0]
    assert moves >= 2


def test_training_gives_the_hints_that_a_cameras_memory_does():
    rng, body, memory = np.random.default_rng(0), (0.25, 0.85), PathMemory()
    paths = [np.linspace((7, -4 + aside, -2), (7, 5 + aside, -2), 90) for aside in rng.normal(0, 0.2, 7)]
    for path in [*paths[1:], paths[0][:52]]:
        score([Episode(SERVO, path)], "wisecam", {"memory": memory})
    hints = hints_along(paths[0], body, atlas_of(charts_of([(path, body) for path in paths[1:]], rng)), rng)
    ours, cameras = (one[9:18] for one in (hints[25], memory.hint[0]))  # the medians, after 5 s
    assert ours[4] == pytest.approx(cameras[4], abs=0.3) and 3 < ours[4] < 4.5
    assert np.delete(ours, 4) == pytest.approx(np.delete(cameras, 4), abs=0.05)


def test_calm_situations_get_more_weight_than_stormy_ones():
    torch.manual_seed(0)
    stormy, stakes = torch.rand(2000, 1) < 0.5, Stakes(1)
    for _ in range(30):
        weights = stakes.weights(stormy.float(), torch.randn(2000) * torch.where(stormy[:, 0], 2.5, 0.25))
    assert weights[~stormy[:, 0]].mean() / weights[stormy[:, 0]].mean() == pytest.approx(10**0.9, rel=0.15)


def test_history_is_read_by_time():
    sightings = layout.History(cameras=1, kept=50)
    sightings.restart(0, (1.7e9, 0, 0, 0, 0, 0, 0))
    for time in np.cumsum(np.random.default_rng(0).uniform(0.03, 0.3, 30)):
        sightings.add(0, (1.7e9 + time, 0.1 * time, 0, 0, 0, 0, 0))
    history = sightings.history(goal_pan=0.1 * time)[0]
    assert history[:, 0] == pytest.approx(layout.AGES)
    assert history[:, 1] == pytest.approx(-0.1 * layout.AGES, abs=1e-6)


def test_a_cut_episode_keeps_its_value_and_a_lost_one_does_not():
    rewards, values = torch.ones(2, 3), torch.full((3, 3), 10.0)
    lost, ended = torch.tensor([[0, 0, 1], [0, 0, 0]]).bool(), torch.tensor([[0, 1, 1], [0, 0, 0]]).bool()
    found = advantages(rewards, values, lost, ended, Recipe(1, discount=0.5, trace_decay=0.5))
    assert found[0].tolist() == [-4 + 0.25 * -4, -4, -9]


def test_the_papers_reward():
    latest, view = np.array([[0.2, 0.0, 0.25, -0.1]]), np.array([[1.0, 0.8]])
    inward = paper_reward(latest, np.array([[-0.01, 0.0]]), np.radians([[-15, 0]]), view)
    assert inward == pytest.approx((1 - 0.5 - 0.25) + 1 + 2 * 0.5)
    assert paper_reward(latest, np.zeros((1, 2)), np.zeros((1, 2)), view) == pytest.approx(0.25 + 0 + 2)


def test_ppo_learns():
    torch.manual_seed(0)
    recipe = Recipe(60_000, cameras=64, rollout=32, minibatch=256, learning_rate=0.01, discount=0.95, trace_decay=0)
    standing = Episode(SERVO, np.tile((6.0, 0.0, -1.0), (300, 1)))
    trainer = Trainer(PaperAgent(), PaperEnv(64, lambda rng: lambda: standing), recipe, seed=0)
    curves = [trainer.improve() for _ in range(25)]
    assert curves[-1]["framed"] > 0.97 > curves[0]["framed"]
    assert curves[-1]["joules_per_min"] < curves[0]["joules_per_min"] / 10


def test_a_run_saves_resumes_and_overwrites_nothing_unasked(tmp_path, monkeypatch):
    agent, env, _ = run.KINDS["wisecam"]
    recipe = Recipe(1, cameras=32, rollout=16, critic_lead=512, stakes_from="summary")
    monkeypatch.setitem(run.KINDS, "wisecam", (agent, partial(env, episodes=few_episodes), recipe))
    run.train("wisecam", tmp_path, steps=1024)
    with pytest.raises(WiseCamError, match="--resume"):
        run.train("wisecam", tmp_path, steps=1024)
    run.train("wisecam", tmp_path, steps=2048, resume=True)
    assert [row["steps"] for row in json.loads((tmp_path / "wisecam_curves.json").read_text())] == [
        512,
        1024,
        1536,
        2048,
    ]
    assert (tmp_path / "wisecam_curves.png").read_bytes().startswith(b"\x89PNG")
    controller = make_controller("wisecam", SERVO, model=tmp_path / "wisecam_actor.onnx")
    assert controller.step(Observation(0, (0, 0), (0, 0, 0.03, 0.1))) is None
