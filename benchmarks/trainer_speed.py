"""Our PPO's speed beside Stable-Baselines3's, with the same environment, networks and recipe.

Needs `pip install stable-baselines3`. Both get the features ready-made, and both act by the shipped actor, so that
they meet the same states. Stable-Baselines3 has no move-or-hold action with a continuous aim; it gets a Gaussian.
"""

import time
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from wisecam_policy.layout import AGES, FORESIGHT_SIZE
from wisecam_training.env import TrackingEnv, unbounded
from wisecam_training.features import SEQUENCE_SIZE, SUMMARY_SIZE
from wisecam_training.networks import WiseCamAgent
from wisecam_training.ppo import Recipe, Trainer
from wisecam_training.weights import agent_with, read_weights

RECIPE = Recipe(steps=100_000_000)
UPDATES = 2
SIZES = [len(AGES) * SEQUENCE_SIZE, SUMMARY_SIZE, FORESIGHT_SIZE]


class Adapter(VecEnv):
    def __init__(self, env: TrackingEnv) -> None:
        self.env, self.agent = env, agent_with(read_weights())
        super().__init__(env.num_envs, unbounded(sum(SIZES)), spaces.Box(-9, 9, (4,)))

    def _flat(self, observations: dict[str, np.ndarray]) -> np.ndarray:
        self.inputs = self.agent.prepare({name: torch.from_numpy(array) for name, array in observations.items()})
        return torch.cat([self.inputs[name].flatten(1) for name in ("sequence", "summary", "foresight")], 1).numpy()

    def reset(self) -> np.ndarray:
        return self._flat(self.env.reset(seed=0)[0])

    def step_wait(self) -> tuple[Any, ...]:
        with torch.no_grad():
            command = self.agent.choose(self.inputs).command
        observations, rewards, lost, truncated, _ = self.env.step(command.numpy())
        return self._flat(observations), rewards, lost | truncated, [{}] * self.num_envs

    def _unused(self, *_: object, **__: object) -> list[None]:
        return [None] * self.num_envs

    step_async = close = get_attr = set_attr = env_method = env_is_wrapped = _unused


class Trunks(nn.Module):
    """Our networks, without their last layers."""

    latent_dim_pi = latent_dim_vf = 128

    def __init__(self) -> None:
        super().__init__()
        agent = WiseCamAgent()
        self.memory, self.actor, self.critic = agent.actor.memory, agent.actor.head[:-1], agent.critic[:-1]

    def forward_actor(self, flat: Tensor) -> Tensor:
        sequence, summary, _ = flat.split(SIZES, dim=1)
        return self.actor(torch.cat([self.memory(sequence.unflatten(1, (len(AGES), -1)))[1][0][0], summary], dim=1))

    def forward_critic(self, flat: Tensor) -> Tensor:
        return self.critic(flat.split(SIZES, dim=1)[2])

    def forward(self, flat: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(flat), self.forward_critic(flat)


class Policy(ActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = Trunks()


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    steps, agent, env = (
        UPDATES * RECIPE.cameras * RECIPE.rollout,
        agent_with(read_weights()),
        TrackingEnv(RECIPE.cameras),
    )
    trainer = Trainer(agent, env, RECIPE, seed=0)
    began = time.process_time()
    for _ in range(UPDATES):
        trainer.improve()
    ours = steps / (time.process_time() - began)

    rival = PPO(Policy, Adapter(env), n_steps=RECIPE.rollout, batch_size=RECIPE.minibatch, n_epochs=RECIPE.epochs)
    rival.learn(0)
    began = time.process_time()
    rival.learn(steps, reset_num_timesteps=False)
    theirs = steps / (time.process_time() - began)
    print(f"ours {ours:.0f} steps/s, Stable-Baselines3 {theirs:.0f} steps/s, ratio {ours / theirs:.1f}")


if __name__ == "__main__":
    main()
