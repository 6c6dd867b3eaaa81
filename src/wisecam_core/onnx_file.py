"""Opens ONNX models."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import onnxruntime

from wisecam_core.errors import WiseCamError

onnxruntime.disable_telemetry_events()


def open_model(path: Path) -> onnxruntime.InferenceSession:
    try:
        return _session(path.resolve(), path.stat().st_mtime_ns)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise WiseCamError(f"cannot load the model {path}: {error}") from error


@lru_cache(maxsize=4)
def _session(path: Path, modified: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # A pool's idle threads would spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
