"""Writes an agent's actor and critic as ONNX files that say what they take."""

import io
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch

from wisecam_core.files import write_whole
from wisecam_policy.layout import SHAPES
from wisecam_policy.model_file import metadata
from wisecam_training.agent import Agent


def to_onnx(agent: Agent, kind: str, role: str) -> bytes:
    network, inputs, outputs = agent.exports()[role]
    example = tuple(torch.ones(1, *SHAPES[kind][name]) for name in inputs)
    traced: Any = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its files hold no source paths and open in old runtimes.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, example, traced, input_names=inputs, output_names=outputs, opset_version=17, dynamo=False
        )
    model = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, metadata(kind, role))
    return bytes(model.SerializeToString())


def export(agent: Agent, kind: str, folder: Path) -> None:
    for role in agent.exports():
        write_whole(folder / f"{kind}_{role}.onnx", to_onnx(agent, kind, role))
