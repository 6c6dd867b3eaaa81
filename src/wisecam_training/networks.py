"""The `wisecam` actor and its critic."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wisecam_policy.layout import FORESIGHT_SIZE
from wisecam_training.agent import Agent, Choice, Tensors, layers
from wisecam_training.features import SEQUENCE_SIZE, SUMMARY_SIZE, features

INPUTS = ("history", "state", "hint")

_MEMORY = 16
HEAD_INPUTS = _MEMORY + SUMMARY_SIZE
_SHARPNESS = 4.0  # holding must become near certain, and small weights learn faster


class Actor(nn.Module):
    """For each axis: whether to move, and where to aim, in half-views from the person."""

    def __init__(self) -> None:
        super().__init__()
        self.memory = nn.LSTM(SEQUENCE_SIZE, _MEMORY, batch_first=True)
        self.head = layers(HEAD_INPUTS, 128, 4, nn.ReLU, gain=0.02)

    def decide(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        recalled = self.memory(inputs["sequence"])[1][0][0]
        urge, aim = self.head(torch.cat([recalled, inputs["summary"]], dim=1)).split(2, dim=1)
        return _SHARPNESS * urge - 2.5, aim

    def forward(self, history: Tensor, state: Tensor, hint: Tensor) -> tuple[Tensor, Tensor]:
        """Each axis's chance of moving, and the change of its goal in radians if it does."""
        inputs = features(history, state, hint)
        urge, aim = self.decide(inputs)
        return torch.sigmoid(urge), inputs["origin"] + aim * inputs["unit"]


class WiseCamAgent(Agent):
    def __init__(self) -> None:
        super().__init__()
        self.actor = Actor()
        self.critic = layers(FORESIGHT_SIZE, 128, 1, nn.ReLU, gain=1.0)
        self.log_spread = nn.Parameter(torch.full((2,), -1.7))

    def prepare(self, observations: Tensors) -> Tensors:
        return features(*(observations[name] for name in INPUTS)) | {"foresight": observations["foresight"]}

    def choose(self, inputs: Tensors) -> Choice:
        urge, aim = self.actor.decide(inputs)
        chance = torch.sigmoid(urge)
        moves, aimed = torch.bernoulli(chance), aim + self.log_spread.exp() * torch.randn_like(aim)
        action = torch.cat([moves, aimed], dim=1)
        # A near-certain hold has next to no gradient, and most steps are such.
        interest = torch.maximum(moves.amax(dim=1), (0.1 + 2 * chance.sum(dim=1)).clamp(max=1))
        command = moves * (inputs["origin"] + aimed * inputs["unit"])
        return Choice(action, command, self._log_chance(urge, aim, action), interest)

    def judge(self, inputs: Tensors, action: Tensor) -> tuple[Tensor, Tensor]:
        urge, aim = self.actor.decide(inputs)
        entropy = functional.binary_cross_entropy_with_logits(urge, torch.sigmoid(urge), reduction="none")
        return self._log_chance(urge, aim, action), entropy.sum(dim=1)

    def _log_chance(self, urge: Tensor, aim: Tensor, action: Tensor) -> Tensor:
        moves, aimed = action.split(2, dim=1)
        where = -0.5 * ((aimed - aim) / self.log_spread.exp()) ** 2 - self.log_spread
        return (functional.logsigmoid(urge * (2 * moves - 1)) + moves * where).sum(dim=1)

    def value(self, inputs: Tensors) -> Tensor:
        return self.critic(inputs["foresight"])[:, 0]

    def exports(self) -> dict[str, tuple[nn.Module, tuple[str, ...], tuple[str, ...]]]:
        return {
            "actor": (self.actor, INPUTS, ("chance", "step")),
            "critic": (self.critic, ("foresight",), ("value",)),
        }
