"""Scores controllers on walkers who are seen as noisy boxes, so that only the steering is tested."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wisecam_core import Observation
from wisecam_core.arrays import Array
from wisecam_eval.study import Study, ratio_with_error
from wisecam_policy import make_controller
from wisecam_sim.box_world import FRAMED_SHARE, VISIBLE_SHARE, BoxWorld, Episode
from wisecam_sim.walks import SAMPLE_PERIOD

STILL = "still"  # a camera that never moves
LOST_AFTER = 1.0  # s more than half out of the picture
ECONOMIES = (0.0, 0.25, 0.5, 0.6, 0.75, 0.85, 1.0)
Settings = dict[str, Any]


def _every(**options: Sequence[float]) -> list[Settings]:
    return [dict(zip(options, values, strict=True)) for values in itertools.product(*options.values())]


SEARCHES = {
    "boundary": _every(ratio=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)),
    "pid": _every(kp=(0.4, 0.7, 1.0), ki=(0.0, 0.3), kd=(0.0, 0.15, 0.4)),
    "boundary_pid": _every(ratio=(0.2, 0.4, 0.6), kp=(0.6, 1.0), ki=(0.0, 0.3), kd=(0.0, 0.3)),
    "lazy": _every(economy=(0.0, 0.25, 0.5, 0.75), lead=(0.0, 1.0, 2.0)),
}


@dataclass
class Scores:
    """One entry for each walk."""

    seconds: Array
    framed: Array  # s
    joules: Array
    moves: Array
    losses: Array
    duration: Array  # s until the first loss, or the whole walk
    joules_until_loss: Array

    def figures(self) -> dict[str, float]:
        framed = ratio_with_error(self.framed, self.seconds)
        energy = ratio_with_error(60 * self.joules, self.seconds)
        return {
            **{"framed": framed[0], "framed_error": framed[1]},
            **{"joules_per_min": energy[0], "joules_per_min_error": energy[1]},
            "moves_per_min": float(60 * self.moves.sum() / self.seconds.sum()),
            "losses": int(self.losses.sum()),
            "duration_mean": float(self.duration.mean()),
            "duration_median": float(np.median(self.duration)),
            "duration_min": float(self.duration.min()),
            "duration_max": float(self.duration.max()),
            "watts_until_loss": float(self.joules_until_loss.sum() / self.duration.sum()),
        }


def score(
    episodes: list[Episode],
    name: str,
    settings: Settings,
    seed: int = 0,
    on_observation: Callable[[int, Observation], object] = lambda episode, observation: None,
) -> Scores:
    longest = max(len(episode.path) for episode in episodes) * SAMPLE_PERIOD
    world = BoxWorld(len(episodes), longest, np.random.default_rng(seed))
    world.begin(np.arange(len(episodes)), episodes)
    controllers = [] if name == STILL else [make_controller(name, episode.rig, **settings) for episode in episodes]
    scores, out_for = Scores(*np.zeros((7, len(episodes)))), np.zeros(len(episodes))
    while (walking := world.time < world.walk_ends).any():
        goals = world.goal.copy()
        times, gazes, targets, seen = (column.tolist() for column in world.look())
        for row in np.flatnonzero(walking).tolist() if controllers else []:
            target, rig = tuple(targets[row]) if seen[row] else None, episodes[row].rig
            on_observation(row, observation := Observation(times[row], tuple(gazes[row]), target, (rig.hfov, rig.vfov)))
            goals[row] = controllers[row].step(observation) or goals[row]
        motion, share = world.advance(goals), world.share_in_view()
        joules, seconds = motion.joules(world.move_power, world.start_energy).sum(axis=1), world.period * walking
        before, out_for = out_for, (out_for + seconds) * (share < VISIBLE_SHARE)
        scores.seconds += seconds
        scores.framed += seconds * (share >= FRAMED_SHARE)
        scores.joules += joules * walking
        scores.moves += motion.starts.sum(axis=1) * walking
        scores.duration += seconds * (scores.losses == 0)
        scores.joules_until_loss += joules * walking * (scores.losses == 0)
        scores.losses += (before < LOST_AFTER - 1e-6) & (out_for >= LOST_AFTER - 1e-6)
    return scores


def tune(study: Study, episodes: list[Episode], name: str) -> Settings:
    """As in the paper, the settings that hold people longest; of those within 2% of that, the cheapest."""
    candidates = SEARCHES.get(name, [{}])
    if len(candidates) == 1:
        return candidates[0]
    tried = [scores.figures() for scores in study.each(score, [(episodes, name, settings) for settings in candidates])]
    longest = max(figures["duration_mean"] for figures in tried)
    costs = [one["watts_until_loss"] if one["duration_mean"] >= 0.98 * longest else np.inf for one in tried]
    return candidates[int(np.argmin(costs))]
