"""One training run: its recipe, progress bar, checkpoints, learning curves and ONNX files."""

import dataclasses
import io
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from rich.progress import Progress, TimeElapsedColumn

from wisecam_core import WiseCamError
from wisecam_core.files import write_whole
from wisecam_policy.model_file import ACTOR_OF_0_2, metadata
from wisecam_training.agent import Agent
from wisecam_training.env import TrackingEnv, WalkerEnv
from wisecam_training.export import export
from wisecam_training.networks import WiseCamAgent
from wisecam_training.paper import PaperAgent, PaperEnv
from wisecam_training.ppo import Recipe, Trainer
from wisecam_training.weights import load_weights, read_weights, weights_of

KINDS: dict[str, tuple[type[Agent], type[WalkerEnv], Recipe]] = {
    "wisecam": (
        WiseCamAgent,
        TrackingEnv,
        Recipe(
            steps=90_000_000,
            minibatch=2048,
            learning_rate=1.5e-3,
            critic_lead=2_000_000,
            trace_decay=0.92,
            surprise_scale=1.0,
            stakes_from="summary",
        ),
    ),
    # The paper's discount and one-step advantage. Its learning rate of 0.1 is too high for Adam.
    "paper": (
        PaperAgent,
        PaperEnv,
        Recipe(
            steps=2_500_000,
            cameras=256,
            rollout=64,
            learning_rate=0.01,
            discount=0.95,
            trace_decay=0.0,
            entropy_bonus=0.02,
        ),
    ),
}
_UPDATES_BETWEEN_CHECKPOINTS = 20
_CURVES = {
    "reward": "reward a step",
    "framed": "share framed",
    "joules_per_min": "modelled J/min",
    "explained_variance": "variance that the critic explains",
    "divergence": "KL divergence of an update",
    "kept": "share of steps learned from",
}


def train(kind: str, folder: Path, steps: int | None = None, seed: int = 1, resume: bool = False) -> None:
    """Trains into `folder`. A resumed run keeps its seed, and its length unless `steps` is given."""
    checkpoint = folder / f"{kind}_checkpoint.pt"
    if not resume and any(folder.glob(f"{kind}_*")):
        raise WiseCamError(f"{folder} already holds a {kind} run; add --resume, or choose another --out")
    saved = _load(checkpoint, kind) if resume else {}
    folder.mkdir(parents=True, exist_ok=True)
    # One thread gives the same weights on any number of cores, and two are hardly faster on nets this small.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    seed = saved.get("seed", seed)
    trainer = _begin(kind, steps or saved.get("planned_steps"), seed, saved)
    curves: list[dict[str, float]] = saved.get("curves", [])
    with Progress(*Progress.get_default_columns(), TimeElapsedColumn()) as progress:
        task = progress.add_task(kind, total=trainer.recipe.steps, completed=trainer.steps)
        try:
            while trainer.steps < trainer.recipe.steps:
                curves.append(figures := trainer.improve())
                status = f"{kind}: framed {figures['framed']:.1%}, {figures['joules_per_min']:.1f} J/min"
                progress.update(task, completed=trainer.steps, description=status)
                if len(curves) % _UPDATES_BETWEEN_CHECKPOINTS == 0:
                    _save(trainer, checkpoint, kind, seed, curves)
        except KeyboardInterrupt:
            _save(trainer, checkpoint, kind, seed, curves)
            raise
    _save(trainer, checkpoint, kind, seed, curves)


def _begin(kind: str, steps: int | None, seed: int, saved: dict[str, Any]) -> Trainer:
    make_agent, make_env, recipe = KINDS[kind]
    recipe = dataclasses.replace(recipe, steps=steps or recipe.steps)
    torch.manual_seed(seed)
    agent, env = make_agent(), make_env(recipe.cameras)
    if not saved and kind == "wisecam":
        # From random weights PPO ends with shorter moves than real people call for. The critic begins anew.
        known = {name: one for name, one in read_weights(str(ACTOR_OF_0_2)).items() if name.startswith("actor.")}
        load_weights(agent, weights_of(agent) | known | {"log_spread": np.full(2, -1.9, np.float32)})
    # A resumed run meets new walkers, not those that it began with.
    trainer = Trainer(agent, env, recipe, seed + 1 + saved.get("steps", 0))
    if saved:
        agent.load_state_dict(saved["agent"])
        trainer.optimizer.load_state_dict(saved["optimizer"])
        trainer.steps = saved["steps"]
    return trainer


def _load(checkpoint: Path, kind: str) -> dict[str, Any]:
    try:
        saved: dict[str, Any] = torch.load(checkpoint, weights_only=True)
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise WiseCamError(f"cannot resume from {checkpoint}: {error}") from error
    if saved.get("model") != metadata(kind, "actor"):
        raise WiseCamError(f"cannot resume from {checkpoint}: it is of another format or feature layout")
    return saved


def _save(trainer: Trainer, checkpoint: Path, kind: str, seed: int, curves: list[dict[str, float]]) -> None:
    state = {"agent": trainer.agent.state_dict(), "optimizer": trainer.optimizer.state_dict()}
    progress = {"seed": seed, "steps": trainer.steps, "planned_steps": trainer.recipe.steps, "curves": curves}
    torch.save({"model": metadata(kind, "actor")} | state | progress, packed := io.BytesIO())
    write_whole(checkpoint, packed.getvalue())
    export(trainer.agent, kind, checkpoint.parent)
    write_whole(checkpoint.with_name(f"{kind}_curves.json"), json.dumps(curves).encode())
    figure = Figure(figsize=(12, 6), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(2, 3).flat, _CURVES.items(), strict=True):
        axes.plot([row["steps"] / 1e6 for row in curves], [row[name] for row in curves], linewidth=1)
        axes.set(title=title, xlabel="million steps")
    figure.savefig(checkpoint.with_name(f"{kind}_curves.png"), dpi=90)
