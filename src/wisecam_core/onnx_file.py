"""Opens ONNX models."""

import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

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


def open_model(path: Path) -> onnxruntime.InferenceSession:
    try:
        return _cached(path, path.resolve(), path.stat().st_mtime_ns)
    except OSError as error:
        raise WiseCamError(f"cannot load the model {path}: {error.strerror}") from None


def load_model(source: str | bytes, name: str) -> onnxruntime.InferenceSession:
    """From a file's path or its content."""
    options = onnxruntime.SessionOptions()
    # A pool's idle threads would spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise DamagedModel(f"cannot load the model {name}: {error}") from error


@lru_cache(maxsize=4)
def _cached(named: Path, path: Path, modified: int) -> onnxruntime.InferenceSession:
    path.open("rb").close()  # one that may not be read is not damaged
    return load_model(str(path), str(named))
