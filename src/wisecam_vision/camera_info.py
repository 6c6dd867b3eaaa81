"""ROS's camera_info: the message, by its fields alone, and the YAML file of camera_calibration_parsers."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from wisecam_core import Lens, WiseCamError
from wisecam_core.yaml_file import Bounded
from wisecam_vision.camera_model import PLUMB_BOB, CameraModel

_LARGEST = 1 << 16  # bytes


class _Loader(Bounded, yaml.BaseLoader):
    pass


class _Matrix(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    data: list[float]


class _CameraMatrix(_Matrix):
    data: list[float] = Field(min_length=9, max_length=9)


class _File(BaseModel):
    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _CameraMatrix
    distortion_model: str = PLUMB_BOB  # as ROS takes a file without one
    distortion_coefficients: _Matrix


def from_message(info: Any) -> CameraModel | None:
    """None if it is not calibrated."""
    return _model(info.width, info.height, tuple(info.k.tolist()), tuple(info.d), info.distortion_model)


def to_fields(camera: CameraModel) -> dict[str, Any]:
    """The message's. `p` is the pinhole picture that WiseCam works in, so image_proc makes the same one."""
    return {
        "width": camera.lens.width,
        "height": camera.lens.height,
        "distortion_model": camera.distortion_model,
        "d": list(camera.distortion or [0.0] * 5),
        "k": camera.lens.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": (camera.pinhole.matrix @ np.eye(3, 4)).ravel(),
    }


def read_yaml(path: Path) -> CameraModel:
    try:
        if path.stat().st_size > _LARGEST:
            raise WiseCamError("it is much too large")
        told = _File.model_validate(yaml.load(path.read_bytes(), _Loader))
        numbers = tuple(told.camera_matrix.data), tuple(told.distortion_coefficients.data)
        if camera := _model(told.image_width, told.image_height, *numbers, told.distortion_model):
            return camera
        raise WiseCamError("it is not calibrated: a focal length is not above 0")
    except OSError as error:
        reason = error.strerror
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" if fault["loc"] else "it has no camera_matrix"
    except (yaml.YAMLError, WiseCamError) as error:
        reason = str(error)
    raise WiseCamError(f"cannot read {path} as camera_info: {reason}")


def to_yaml(camera: CameraModel, name: str) -> str:
    fields = to_fields(camera)

    def matrix(rows: int, key: str) -> dict[str, Any]:
        return {"rows": rows, "cols": len(fields[key]) // rows, "data": np.round(fields[key], 6).tolist()}

    tree = {
        "image_width": fields["width"],
        "image_height": fields["height"],
        "camera_name": name,
        "camera_matrix": matrix(3, "k"),
        "distortion_model": fields["distortion_model"],
        "distortion_coefficients": matrix(1, "d"),
        "rectification_matrix": matrix(3, "r"),
        "projection_matrix": matrix(3, "p"),
    }
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, width=200)


@lru_cache(maxsize=32)
def _model(width: int, height: int, k: tuple[float, ...], d: tuple[float, ...], kind: str) -> CameraModel | None:
    fx, _, cx, _, fy, cy = k[:6]
    if not (fx > 0 and fy > 0 and width and height and np.isfinite(k).all()):
        return None
    return CameraModel(Lens(width, height, fx, fy, cx, cy), tuple(map(float, d)), kind or PLUMB_BOB)
