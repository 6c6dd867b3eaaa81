"""Proximal policy optimisation (the paper's Eq. 12) over a vectorised environment."""

from dataclasses import dataclass

import torch
from torch import Tensor

from wisecam_training.agent import Agent, Tensors, rows_of
from wisecam_training.env import Observations, WalkerEnv
from wisecam_training.stakes import Stakes


@dataclass(frozen=True)
class Recipe:
    steps: float  # of all cameras together
    cameras: int = 2048
    rollout: int = 96  # steps of each camera between updates
    epochs: int = 2
    minibatch: int = 1024
    learning_rate: float = 6e-4  # falls to nothing by the end
    critic_lead: int = 0  # steps in which only the critic learns, so that it cannot mislead a good start
    discount: float = 0.998  # a longer move pays off only seconds later; at 0.99 moves come out a fifth too short
    trace_decay: float = 0.965  # GAE's λ
    clip: float = 0.2
    entropy_bonus: float = 0.0
    surprise_scale: float = 0.0  # advantages beyond this count ever less, so rare disasters cannot drown the rest
    stakes_from: str = ""  # the input by which steps are weighted, if any; see `Stakes`


def advantages(rewards: Tensor, values: Tensor, lost: Tensor, ended: Tensor, recipe: Recipe) -> Tensor:
    """Generalised advantages. `values` has one step more; an episode cut short keeps its last value."""
    surprises = rewards + recipe.discount * values[1:] * ~lost - values[:-1]
    for step in reversed(range(len(surprises) - 1)):
        surprises[step] += recipe.discount * recipe.trace_decay * surprises[step + 1] * ~ended[step]
    return surprises


class Trainer:
    def __init__(self, agent: Agent, env: WalkerEnv, recipe: Recipe, seed: int) -> None:
        self.agent, self.env, self.recipe = agent, env, recipe
        self.optimizer = torch.optim.Adam(agent.parameters(), recipe.learning_rate, eps=1e-6, fused=True)
        self.steps = 0
        self.restart_cameras(seed)
        self._stakes = Stakes(self._inputs[recipe.stakes_from].shape[1]) if recipe.stakes_from else None

    def restart_cameras(self, seed: int) -> None:
        torch.manual_seed(seed)
        self._inputs = self._prepare(self.env.reset(seed=seed)[0])
        self._restarting = torch.zeros(self.env.num_envs, dtype=torch.bool)

    def improve(self) -> dict[str, float]:
        """Collect one rollout and learn from it. Returns figures for the learning curves."""
        for group in self.optimizer.param_groups:
            group["lr"] = self.recipe.learning_rate * max(1 - self.steps / self.recipe.steps, 0.01)
        batch, figures = self._collect()
        self.steps += self.recipe.rollout * self.env.num_envs
        return {"steps": self.steps} | figures | self._learn(batch)

    def _prepare(self, observations: Observations) -> Tensors:
        return self.agent.prepare({name: torch.from_numpy(array) for name, array in observations.items()})

    @torch.no_grad()
    def _collect(self) -> tuple[Tensors, dict[str, float]]:
        """Keeps each step with the chance of its interest, and weights it so that no gradient is biased."""
        samples, outcomes = [], []
        for _ in range(self.recipe.rollout):
            choice, value = self.agent.choose(self._inputs), self.agent.value(self._inputs)
            kept = (torch.rand_like(value) < choice.interest) & ~self._restarting
            sample = {"action": choice.action, "log_chance": choice.log_chance, "weight": 1 / choice.interest}
            rows = kept.nonzero()[:, 0]
            samples.append(rows_of(self._inputs | sample, rows))
            observations, reward, lost, truncated, infos = self.env.step(choice.command.numpy())
            outcome = {"reward": reward, "lost": lost, "ended": lost | truncated} | infos
            outcomes.append({name: torch.tensor(array) for name, array in outcome.items()})
            outcomes[-1] |= {"value": value, "kept": kept}
            self._inputs, self._restarting = self._prepare(observations), outcomes[-1]["ended"]
        steps = {name: torch.stack([outcome[name] for outcome in outcomes]) for name in outcomes[0]}
        values = torch.cat([steps["value"], self.agent.value(self._inputs)[None]])
        advantage = advantages(steps["reward"], values, steps["lost"], steps["ended"], self.recipe)
        batch = {name: torch.cat([sample[name] for sample in samples]) for name in samples[0]}
        batch |= {"advantage": advantage[steps["kept"]], "return": (advantage + steps["value"])[steps["kept"]]}
        figures = {
            "reward": steps["reward"].mean(),
            "framed": steps["framed"].float().mean(),
            "joules_per_min": 60 * steps["joules"].sum() / steps["seconds"].sum(),
            "explained_variance": 1 - batch["advantage"].var() / batch["return"].var(),
            "kept": steps["kept"].float().mean(),
        }
        return batch, {name: float(figure) for name, figure in figures.items()}

    def _learn(self, batch: Tensors) -> dict[str, float]:
        recipe, divergences = self.recipe, []
        if self._stakes:
            batch["weight"] *= self._stakes.weights(batch[recipe.stakes_from], batch["advantage"])
        batch["weight"] /= batch["weight"].mean()
        if recipe.surprise_scale:
            batch["advantage"] = torch.asinh(batch["advantage"] / recipe.surprise_scale)
        batch["advantage"] -= (batch["weight"] * batch["advantage"]).mean()
        batch["advantage"] /= batch["advantage"].std() + 1e-6
        parts = max(len(batch["weight"]) // recipe.minibatch, 1)
        for _ in range(recipe.epochs):
            for rows in torch.randperm(len(batch["weight"])).tensor_split(parts):
                part = rows_of(batch, rows)
                log_chance, entropy = self.agent.judge(part, part["action"])
                change = (log_chance - part["log_chance"]).clamp(max=2.0)
                ratio, advantage = change.exp(), part["advantage"]
                gain = torch.minimum(ratio * advantage, ratio.clamp(1 - recipe.clip, 1 + recipe.clip) * advantage)
                value_error = (self.agent.value(part) - part["return"]) ** 2
                merit = (gain + recipe.entropy_bonus * entropy) * (self.steps > recipe.critic_lead)
                loss = (part["weight"] * (0.25 * value_error - merit)).mean()
                self.optimizer.zero_grad()
                loss.backward()
                for network in self.agent.children():  # apart, or the critic's errors would slow the actor
                    torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                self.optimizer.step()
                divergences.append(float((ratio - 1 - change).detach().mean()))
        return {"divergence": sum(divergences) / len(divergences)}
