"""The paper's Fig. 12: how soon its own actor, untrained at first, converges on each of its walkers."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from wisecam_core.arrays import Array
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.sites import room_episodes
from wisecam_eval.study import Study, panels
from wisecam_sim.box_world import VISIBLE_SHARE, Episode
from wisecam_sim.rigs import PAPER_RIGS
from wisecam_training.paper import PaperAgent, PaperEnv
from wisecam_training.ppo import Trainer
from wisecam_training.run import KINDS
from wisecam_training.weights import Weights, aggregate, load_weights, weights_of

SEEDS, IN_A_ROW, UPDATES = 5, 10, 10
STILL, AGGREGATED = "never moves", "PPO with aggregation"

_PPO = replace(KINDS["paper"][2], steps=math.inf, cameras=16, rollout=16, epochs=4)
# One step on each rollout, with no clipping, is Eq. 11.
_RECIPES = {"policy gradient": replace(_PPO, epochs=1, clip=math.inf), "PPO": _PPO, AGGREGATED: _PPO, STILL: _PPO}
_DECISIONS = UPDATES * _PPO.rollout
_T_95 = 2.776  # Student's, for five seeds


class Run(NamedTuple):
    decisions: Array  # for each walker, until the paper's test is passed; the median of the rehearsals
    returns: Array  # (walkers, updates): mean reward a decision


class _Counting(PaperEnv):
    """Rehearsals of one walk, each of which counts its decisions until IN_A_ROW keep the person in view."""

    def __init__(self, episode: Episode, still: bool) -> None:
        super().__init__(_PPO.cameras, lambda rng: lambda: episode)
        self._still, self._decisions, self._streak = still, 0, np.zeros(_PPO.cameras)
        self.passed_after = np.full(_PPO.cameras, np.inf)

    def _goals(self, actions: Array) -> Array:
        return self.world.goal if self._still else super()._goals(actions)

    def _rewards(self, actions: Array, joules: Array, share: Array, lost: Array, seconds: Array) -> Array:
        self._decisions, self._streak = self._decisions + 1, (self._streak + 1) * (share >= VISIBLE_SHARE)
        self.passed_after[np.isinf(self.passed_after) & (self._streak >= IN_A_ROW)] = self._decisions
        return super()._rewards(actions, joules, share, lost, seconds)


def converge(method: str, walkers: int, seed: int) -> Run:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    agent, models, decisions, returns = PaperAgent(), list[Weights](), [], []
    untrained = weights_of(agent)
    for number, episode in enumerate(room_episodes(PAPER_RIGS["servo"], walkers, 30.0, seed)):
        env = _Counting(episode, still=method == STILL)
        if method == STILL:
            env.reset(seed=seed + number)
            hold = np.full(env.num_envs, int(env.single_action_space.n) // 2)
            returns.append(np.reshape([env.step(hold)[1].mean() for _ in range(_DECISIONS)], (UPDATES, -1)).mean(1))
        else:
            load_weights(agent, aggregate(models, [1.0] * len(models)) if models else untrained)
            trainer = Trainer(agent, env, _RECIPES[method], seed + number)
            returns.append(np.array([trainer.improve()["reward"] for _ in range(UPDATES)]))
            models += [weights_of(agent)] * (method == AGGREGATED)
        decisions.append(np.median(np.minimum(env.passed_after, _DECISIONS)))
    return Run(np.array(decisions), np.array(returns) / PaperEnv.REWARD_SCALE)


def _over_seeds(values: Array) -> dict[str, float]:
    means = values.reshape(SEEDS, -1).mean(axis=1)
    return {"mean": float(means.mean()), "error": float(_T_95 * means.std(ddof=1) / math.sqrt(SEEDS))}


def convergence(study: Study) -> Section:
    calls = [(method, study.walkers, 1000 * (study.seed + seed)) for method in _RECIPES for seed in range(SEEDS)]
    results = iter(study.each(converge, calls))
    runs = {
        method: Run(*map(np.array, zip(*(next(results) for _ in range(SEEDS)), strict=True))) for method in _RECIPES
    }
    figure, (left, middle, right) = panels(["The paper's test", "Within one walker", "Walker after walker"], "", "")
    left.set(xlabel="decisions until ten in a row keep them in view", ylabel="share of walkers", xscale="log")
    middle.set(xlabel="update", ylabel="reward a decision")
    right.set(xlabel="walker")
    data = {}
    for method, (decisions, returns) in runs.items():
        level = returns >= runs[STILL].returns - 1e-6
        data[method] = {
            "decisions_to_ten_in_view": _over_seeds(decisions),
            "return": _over_seeds(returns),
            "first_return": _over_seeds(returns[..., 0]),
            "last_return": _over_seeds(returns[..., -1]),
            "share_of_rollouts_as_good_as_still": _over_seeds(level),
        }
        left.step(np.sort(decisions.ravel()), np.linspace(0, 1, decisions.size), where="post", label=method)
        middle.plot(np.arange(1, UPDATES + 1), returns.mean(axis=(0, 1)))
        right.plot(np.arange(1, study.walkers + 1), returns.mean(axis=(0, 2)))
    figure.legend(loc="outside lower center", ncols=len(runs), frameon=False)
    rows = [
        [method, *("{mean:.2f} ± {error:.2f}".format(**one) for one in row.values())] for method, row in data.items()
    ]
    headings = ["method", "decisions to ten in view", "return", "first rollout", "last rollout", "as good as still"]
    parts: list[Part] = [
        f"The paper's actor and rewards, in its room, before its servo camera: {study.walkers} walkers, one after "
        f"another, with {SEEDS} seeds. Each walker is rehearsed {_PPO.cameras} times at once, for {UPDATES} updates "
        f"of {_PPO.rollout} decisions. Without aggregation every walker starts from the same untrained weights; with "
        "it, from the mean of all earlier walkers' models. Return is the paper's reward a decision, while exploring.",
        Table("Convergence", headings, rows),
        figure,
        f"The paper's test says little: {IN_A_ROW} decisions are one second, and a camera that never moves nearly "
        "always passes it at once. The paper finds PPO faster than policy gradient, and aggregation faster still.",
    ]
    return Section("Convergence from an untrained start", parts, data)
