"""Decides whether a new actor may replace the one in use."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from wisecam_core.arrays import Array
from wisecam_policy.actors import moves_at
from wisecam_sim.box_world import Episode
from wisecam_training.env import TrackingEnv
from wisecam_training.networks import INPUTS
from wisecam_training.rehearsal import CameraSetup, StrangeWalks, remembering, varied
from wisecam_training.trajectory import Walk
from wisecam_training.weights import Weights, agent_with, are_finite

FEWEST_WALKS = 5

_TAKES, _STRANGE_TAKES = 600, 300
_SURE = 1.3  # standard errors by which it must win, so nine to one
_FRAMING_SLACK = 0.0002  # of the time; about what other box noise changes


class Outcomes(NamedTuple):
    """One entry for each episode."""

    seconds: Array
    framed: Array  # s
    joules: Array
    reward: Array
    escapes: Array


class Verdict(NamedTuple):
    passed: bool
    reason: str


@torch.no_grad()
def play(weights: Weights, episodes: Sequence[Episode], economy: float, seed: int) -> Outcomes:
    """Each episode once, without exploring. One seed gives every actor the same box noise."""
    actor, script = agent_with(weights).actor, itertools.cycle(episodes)
    env = TrackingEnv(len(episodes), lambda rng: lambda: next(script), whole_walks=True, economy=economy)
    observations, _ = env.reset(seed=seed)
    env.world.rng = np.random.default_rng(seed)
    sums, going = np.zeros((len(Outcomes._fields), len(episodes))), np.ones(len(episodes), bool)
    while going.any():
        chance, step = actor(*(torch.from_numpy(observations[name]) for name in INPUTS))
        moves = chance > torch.from_numpy(moves_at(observations["hint"]))
        observations, reward, ended, cut, infos = env.step(torch.where(moves, step, 0.0).nan_to_num().numpy())
        seconds = infos["seconds"]
        sums += np.array([seconds, infos["framed"] * seconds, infos["joules"], reward, infos["escaped"]]) * going
        going &= ~(ended | cut)
    return Outcomes(*sums)


def judge(
    new: Weights,
    old: Weights,
    held_out: Sequence[Walk],
    setup: CameraSetup,
    seed: int,
    known: Sequence[Walk] = (),
    sure: float = _SURE,
) -> Verdict:
    """It must clearly win on held-out walks, in reward and energy, frame them as well, and cope with strange ones.

    The `known` walks are in the path memory.
    """
    if not are_finite(new):
        return Verdict(False, "its weights are not finite")
    if len(held_out) < FEWEST_WALKS:
        return Verdict(
            False, f"only {len(held_out)} of the {FEWEST_WALKS} walks that a trial needs are held out so far"
        )
    rng, repeats = np.random.default_rng(seed), math.ceil(_TAKES / len(held_out))
    atlas = remembering(known, rng)
    episodes = [varied(walk, setup, atlas, rng) for walk in held_out for _ in range(repeats)]
    ours, theirs = (play(weights, episodes, setup.economy, seed) for weights in (new, old))
    # Repeats of one walk are not independent, so each walk counts once.
    gains, savings = np.reshape([ours.reward - theirs.reward, theirs.joules - ours.joules], (2, -1, repeats)).mean(
        axis=2
    )
    energy = (ours.joules.sum() + 1e-9) / (theirs.joules.sum() + 1e-9) - 1
    framing = (ours.framed.sum() - theirs.framed.sum()) / theirs.seconds.sum()
    found = f"{energy:+.1%} modelled energy and {framing:+.2%} framing on {len(held_out)} held-out walks"
    if not (_leads(gains, sure) and _leads(savings, sure) and framing >= -_FRAMING_SLACK):
        return Verdict(False, f"no clear gain: {found}")
    strange = StrangeWalks(rng, setup.rig)
    episodes = [strange() for _ in range(_STRANGE_TAKES)]
    ours, theirs = (play(weights, episodes, setup.economy, seed) for weights in (new, old))
    if _leads(ours.escapes - theirs.escapes, 2.0):
        return Verdict(False, "it loses more people on generated walks")
    return Verdict(True, found)


def _leads(differences: Array, errors: float) -> bool:
    return bool(differences.mean() > errors * differences.std(ddof=1) / math.sqrt(len(differences)))
