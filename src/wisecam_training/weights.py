"""An agent's parameters as plain arrays: read from ONNX files, and averaged as in the paper's section III-C."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch

from wisecam_core.arrays import Array
from wisecam_policy.layout import FORESIGHT_SIZE
from wisecam_policy.model_file import SHIPPED, actor_path, open_actor
from wisecam_training.agent import Agent
from wisecam_training.networks import HEAD_INPUTS, WiseCamAgent

Weights = dict[str, Array]

_LOG_SPREAD = -2.3  # of the aim while exploring; an ONNX actor does not explore, so its file has none


def weights_of(agent: Agent) -> Weights:
    return {name: tensor.detach().numpy().copy() for name, tensor in agent.state_dict().items()}


def load_weights(agent: Agent, weights: Weights) -> None:
    agent.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def with_hints(weights: Weights) -> Weights:
    """The weights of 0.2, whose networks had fewer inputs, give the new ones no say."""
    return weights | {
        name: np.pad(weights[name], ((0, 0), (0, inputs - weights[name].shape[1])))
        for name, inputs in (("actor.head.0.weight", HEAD_INPUTS), ("critic.0.weight", FORESIGHT_SIZE))
    }


def agent_with(weights: Weights) -> WiseCamAgent:
    load_weights(agent := WiseCamAgent(), with_hints(weights))
    return agent


def are_finite(weights: Weights) -> bool:
    return all(np.isfinite(array).all() for array in weights.values())


def aggregate(models: Sequence[Weights], shares: Sequence[float]) -> Weights:
    """The weighted mean of each parameter. The shares need not sum to 1."""
    return {
        name: np.average([model[name] for model in models], axis=0, weights=shares).astype(np.float32)
        for name in models[0]
    }


def read_weights(actor_file: str = "") -> Weights:
    """Of a `wisecam` actor, by default the shipped one, with the critic beside it or else the shipped critic."""
    open_actor("wisecam", actor_file)
    beside = (file := actor_path("wisecam", actor_file)).with_name("wisecam_critic.onnx")
    actor, critic = (onnx.load(path).graph for path in (file, beside if beside.exists() else SHIPPED / beside.name))
    found = {one.name: onnx.numpy_helper.to_array(one) for one in actor.initializer}
    weights = {f"actor.{name}": array for name, array in found.items() if name.startswith("head.")}
    weights |= {f"critic.{one.name}": onnx.numpy_helper.to_array(one) for one in critic.initializer}
    inputs, recurrent, biases = (
        found[name][0] for name in next(node for node in actor.node if node.op_type == "LSTM").input[1:4]
    )
    memory = zip(
        ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), (inputs, recurrent, *np.split(biases, 2)), strict=True
    )
    for name, gates in memory:  # ONNX has input, output, forget, cell; PyTorch has the output last
        weights[f"actor.memory.{name}_l0"] = np.concatenate([np.split(gates, 4)[gate] for gate in (0, 2, 3, 1)])
    return with_hints(weights | {"log_spread": np.full(2, _LOG_SPREAD, np.float32)})
