"""Goes on training an actor on recorded walks."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from wisecam_core import WiseCamError
from wisecam_training.env import TrackingEnv
from wisecam_training.ppo import Recipe, Trainer
from wisecam_training.rehearsal import CameraSetup, Repertoire
from wisecam_training.trajectory import Walk
from wisecam_training.trial import FEWEST_WALKS, Verdict, judge
from wisecam_training.weights import Weights, agent_with, weights_of

HOLD_OUT_EVERY = 3  # walks
STEPS = 4_000_000


def rehearser(weights: Weights, repertoire: Repertoire, steps: float, seed: int) -> Trainer:
    """With endless `steps` the learning rate stays as it is."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    recipe = Recipe(steps, cameras=512, epochs=4, learning_rate=3e-4, surprise_scale=1.0)
    env = TrackingEnv(recipe.cameras, lambda rng: repertoire)
    env.caution = 2.0  # a few known walks make every margin look too wide
    return Trainer(agent_with(weights), env, recipe, seed)


def refine(
    start: Weights,
    walks: Sequence[Walk],
    setup: CameraSetup,
    steps: int,
    seed: int,
    on_progress: Callable[[int], object],
) -> tuple[Weights, Verdict]:
    """All walks at once. The verdict is on those that were held out."""
    walks = list({walk.path.tobytes(): walk for walk in walks}.values())  # a copy would be on both sides
    held_out = walks[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    if len(held_out) < FEWEST_WALKS:
        raise WiseCamError(f"there are only {len(walks)} walks; refining needs {HOLD_OUT_EVERY * FEWEST_WALKS}")
    known = [walk for number, walk in enumerate(walks, 1) if number % HOLD_OUT_EVERY]
    trainer = rehearser(start, Repertoire(setup, np.random.default_rng(seed), known), steps, seed)
    while trainer.steps < steps:
        trainer.improve()
        on_progress(trainer.steps)
    return (weights := weights_of(trainer.agent)), judge(weights, start, held_out, setup, seed, known)
