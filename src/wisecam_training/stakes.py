"""How much is at stake in each situation, so that PPO can learn as much from calm ones as from stormy ones.

The few steps in which someone may be lost have advantages a hundred times those of a well-cut move, and would drown
them. Stakes are guessed only from what the actor sees. So weighting by them changes no situation's best action.
"""

import torch
from torch import Tensor, nn

from wisecam_training.agent import layers

_LEAST = 0.04  # of a typical move
_EVENNESS = 0.9  # at 1, all situations count alike


class Stakes:
    def __init__(self, inputs: int) -> None:
        self._network = layers(inputs, 32, 1, nn.ReLU, gain=0.1)
        self._optimizer = torch.optim.Adam(self._network.parameters(), 2e-3)

    def weights(self, situations: Tensor, advantages: Tensor) -> Tensor:
        """For these steps, after learning from them."""
        for rows in torch.randperm(len(advantages)).tensor_split(min(16, len(advantages))):
            stakes = self._guess(situations[rows])
            self._optimizer.zero_grad()
            (advantages[rows].abs() / stakes + stakes.log()).mean().backward()
            self._optimizer.step()
        with torch.no_grad():
            return self._guess(situations) ** -_EVENNESS

    def _guess(self, situations: Tensor) -> Tensor:
        logarithm: Tensor = self._network(situations)[:, 0] - 1.5
        return logarithm.exp() + _LEAST
