"""The paper's own state, rewards (Eq. 6-10) and networks (its Fig. 7)."""

import dataclasses

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from wisecam_core import Rig
from wisecam_core.arrays import Array, Random
from wisecam_policy.layout import PAPER_FRAMES, PAPER_HISTORY, PAPER_LARGEST_TURN, PAPER_MISSES, PAPER_TURNS
from wisecam_sim.box_world import VISIBLE_SHARE, Episode, NoisyBoxes
from wisecam_sim.rigs import PAPER_RIGS
from wisecam_training.agent import Agent, Choice, Tensors, layers
from wisecam_training.env import Observations, TakeSource, WalkerEnv, unbounded
from wisecam_training.episodes import RandomEpisodes

LOSS_REWARD = -10.0
WEIGHTS = (1.0, 1.0, 2.0)  # position, direction, cost
_UNITS = 32


def paper_reward(latest: Array, change: Array, turn: Array, view: Array) -> Array:
    """Eq. 7-10 while the person is in view. `latest` is a row of the history, `change` the centroid's."""
    centroid, boundary = latest[:, :2], latest[:, 2:]
    position = 1 - (2 * np.abs(boundary) / view).sum(axis=1)
    sizes = np.abs(centroid).sum(axis=1) * np.abs(change).sum(axis=1)
    direction = -(centroid * change).sum(axis=1) / np.maximum(sizes, 1e-9)
    cost = 1 - np.abs(turn).sum(axis=1) / PAPER_LARGEST_TURN
    return np.column_stack([position, direction, cost]) @ WEIGHTS


class PaperEpisodes(RandomEpisodes):
    """The paper's actor is not told its rig, so it meets only the paper's three, at 10 frames a second."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng, walks=2000)

    def __call__(self) -> Episode:
        return dataclasses.replace(super().__call__(), frame_period=0.1)

    def rig(self, overhead: bool, in_room: bool) -> Rig:
        return PAPER_RIGS[self._rng.choice(["servo", "stepper"] if in_room else ["servo", "stepper", "outdoor"])]


class PaperEnv(WalkerEnv):
    REWARD_SCALE = 0.05  # so that the critic's targets are near 1; the best policy is the same
    single_action_space = spaces.Discrete(len(PAPER_TURNS))
    single_observation_space = spaces.Dict(history=unbounded(PAPER_FRAMES, len(PAPER_HISTORY)))

    def __init__(self, num_envs: int, episodes: TakeSource = PaperEpisodes) -> None:
        super().__init__(num_envs, episodes)
        self._history = np.zeros((num_envs, PAPER_FRAMES, len(PAPER_HISTORY)), np.float32)
        self._gaze, self._centroid, self._change = np.zeros((3, num_envs, 2))
        self._misses = np.zeros(num_envs, int)

    def _goals(self, actions: Array) -> Array:
        turns = PAPER_TURNS[actions] * (self._misses == 0)[:, None]
        goals = np.where(turns != 0, self._gaze + turns, self.world.goal)
        return np.where((self._misses == PAPER_MISSES)[:, None], self._centroid, goals)

    def _observe(self, sightings: NoisyBoxes, fresh: Array) -> Observations:
        seen = sightings.seen
        seen[fresh] = True
        rows = sightings.target - np.tile(sightings.gaze, 2)
        self._history[seen] = np.concatenate([self._history[seen, 1:], rows[seen, None]], axis=1)
        self._history[fresh] = rows[fresh, None]
        centroid = np.where(seen[:, None], sightings.target[:, :2], self._centroid)
        self._change, self._centroid = centroid - self._centroid, centroid
        self._gaze, self._misses = sightings.gaze, (self._misses + 1) * ~seen
        return {"history": self._history.copy()}

    def _rewards(self, actions: Array, joules: Array, share: Array, lost: Array, seconds: Array) -> Array:
        in_view = paper_reward(self._history[:, -1], self._change, PAPER_TURNS[actions], self.world.view)
        return self.REWARD_SCALE * np.where(share < VISIBLE_SHARE, LOSS_REWARD * (1 + 20 * lost), in_view)


class _Reader(nn.Module):
    """The LSTM that both networks share, and one of their heads."""

    def __init__(self, memory: nn.LSTM, head: nn.Module) -> None:
        super().__init__()
        self.memory, self.head = memory, head

    def forward(self, history: Tensor) -> Tensor:
        return self.head(self.memory(history)[1][0][0])


class PaperAgent(Agent):
    def __init__(self) -> None:
        super().__init__()
        memory = nn.LSTM(len(PAPER_HISTORY), _UNITS, batch_first=True)
        self.actor = _Reader(memory, layers(_UNITS, _UNITS, len(PAPER_TURNS), nn.Tanh, gain=0.01))
        self.critic = _Reader(memory, layers(_UNITS, _UNITS, 1, nn.Tanh, gain=1.0))

    def prepare(self, observations: Tensors) -> Tensors:
        return observations

    def _policy(self, inputs: Tensors) -> torch.distributions.Categorical:
        return torch.distributions.Categorical(logits=self.actor(inputs["history"]), validate_args=False)

    def choose(self, inputs: Tensors) -> Choice:
        policy = self._policy(inputs)
        action = policy.sample()
        return Choice(action, action, policy.log_prob(action), interest=torch.ones(len(action)))

    def judge(self, inputs: Tensors, action: Tensor) -> tuple[Tensor, Tensor]:
        policy = self._policy(inputs)
        return policy.log_prob(action), policy.entropy()

    def value(self, inputs: Tensors) -> Tensor:
        return self.critic(inputs["history"])[:, 0]

    def exports(self) -> dict[str, tuple[nn.Module, tuple[str, ...], tuple[str, ...]]]:
        return {
            "actor": (nn.Sequential(self.actor, nn.Softmax(dim=1)), ("history",), ("chances",)),
            "critic": (self.critic, ("history",), ("value",)),
        }
