"""Opens ONNX models."""

import logging
import os
import runpy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, TypeVar

import onnxruntime

from wisecam_core.errors import WiseCamError

T = TypeVar("T")

onnxruntime.disable_telemetry_events()


class DamagedModel(WiseCamError):
    """The file is there, but it is not a sound model."""


def unless_damaged(use: Callable[[], T], instead: str) -> T | None:
    """A card that has gone bad must not leave an unattended camera blind."""
    try:
        return use()
    except DamagedModel as error:
        logging.getLogger(__name__).error("%s. Going on with %s.", str(error).rstrip(". "), instead)
        return None


@contextmanager
def run_on_trial(path: Path) -> Iterator[None]:
    """Around a first run, so that a model which cannot run is refused at the start."""
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise WiseCamError(f"the model {path} does not run on one picture: {' '.join(str(error).split())}") from None


def open_model(path: Path, any_size: bool = False) -> onnxruntime.InferenceSession:
    """With `any_size` it accepts pictures of any size. Whether it then runs on them has to be tried."""
    try:
        return _cached(path, path.resolve(), path.stat().st_mtime_ns, any_size)
    except OSError as error:
        raise WiseCamError(f"cannot load the model {path}: {error.strerror}") from None


def picture_input(model: onnxruntime.InferenceSession, path: Path) -> onnxruntime.NodeArg:
    inputs = model.get_inputs()
    if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] != 3 or inputs[0].type != "tensor(float)":
        raise WiseCamError(f"the model {path} must take one float32 picture, as (1, 3, height, width)")
    return inputs[0]


def load_model(source: str | bytes, name: str) -> onnxruntime.InferenceSession:
    """From a file's path or its content."""
    options = onnxruntime.SessionOptions()
    # A pool's idle threads would spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would plan for every size of crop
    options.log_severity_level = 4  # what it would print, it also raises
    try:
        return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise DamagedModel(f"cannot load the model {name}: {error}") from error


@cache
def giving_back() -> onnxruntime.RunOptions:
    """For a run on a large picture. Otherwise the model keeps all the memory that it ever needed."""
    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return options


@lru_cache(maxsize=4)
def _cached(named: Path, path: Path, modified: int, any_size: bool) -> onnxruntime.InferenceSession:
    path.open("rb").close()  # one that may not be read is not damaged
    if not any_size:
        return load_model(str(path), str(named))
    with os.fdopen(os.memfd_create("model"), "wb") as file:  # onnxruntime would keep the bytes
        file.write(_without_sizes(path, named))
        file.flush()
        return load_model(f"/proc/self/fd/{file.fileno()}", str(named))


def _without_sizes(path: Path, named: Path) -> bytes:
    try:
        graph = (model := _model_proto().FromString(path.read_bytes())).graph
        if any(weights.external_data for weights in graph.initializer):
            graph = (model := import_module("onnx").load(path, "protobuf")).graph
    except Exception as error:  # protobuf's, and onnx's own
        raise DamagedModel(f"cannot load the model {named}: {error}") from error
    del graph.value_info[:]
    for picture in graph.input[:1]:
        for side, name in zip(picture.type.tensor_type.shape.dim[2:], ("height", "width"), strict=False):
            side.dim_param = name
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


@cache
def _model_proto() -> Any:
    """Only the file format: the whole of onnx takes 13 MB, and longer to load than all else."""
    generated = distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")
    return runpy.run_path(str(generated))["ModelProto"]
