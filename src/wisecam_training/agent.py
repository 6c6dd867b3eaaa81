"""What PPO needs from a pair of networks."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

Tensors = dict[str, Tensor]


def rows_of(tensors: Tensors, rows: Tensor) -> Tensors:
    return {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}


class Choice(NamedTuple):
    action: Tensor  # as drawn, to be judged again later
    command: Tensor  # as the environment takes it
    log_chance: Tensor
    interest: Tensor  # the chance that this step is worth learning from


class Agent(nn.Module, ABC):
    @abstractmethod
    def prepare(self, observations: Tensors) -> Tensors:
        """Whatever is computed from observations without weights, so that PPO does it only once."""

    @abstractmethod
    def choose(self, inputs: Tensors) -> Choice: ...

    @abstractmethod
    def judge(self, inputs: Tensors, action: Tensor) -> tuple[Tensor, Tensor]:
        """The action's log-probability, and the policy's entropy."""

    @abstractmethod
    def value(self, inputs: Tensors) -> Tensor: ...

    @abstractmethod
    def exports(self) -> dict[str, tuple[nn.Module, tuple[str, ...], tuple[str, ...]]]:
        """For "actor" and "critic": the module to ship, the observations it takes, its outputs' names."""


def layers(inputs: int, hidden: int, outputs: int, activation: type[nn.Module], gain: float) -> nn.Sequential:
    """Two hidden layers. A small `gain` on the last makes a new policy start from its biases."""
    linear = [nn.Linear(inputs, hidden), nn.Linear(hidden, hidden), nn.Linear(hidden, outputs)]
    for layer, layer_gain in zip(linear, (1.2, 1.2, gain), strict=True):
        nn.init.orthogonal_(layer.weight, layer_gain)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(linear[0], activation(), linear[1], activation(), linear[2])
