"""A user's re-identification model. It takes one RGB picture, normalised as for ImageNet, and gives one embedding."""

from pathlib import Path

import cv2
import numpy as np

from wisecam_core.arrays import Array, Picture
from wisecam_core.onnx_file import open_model, picture_input, run_on_trial

_USUAL_INPUT = 256, 128  # height and width, if a model leaves them open
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class ReidModel:
    def __init__(self, path: Path) -> None:
        self._model = open_model(path)
        taken = picture_input(self._model, path)
        sides = zip(taken.shape[2:], _USUAL_INPUT, strict=True)
        height, width = (side if isinstance(side, int) else usual for side, usual in sides)
        self._input, self._size = taken.name, (width, height)
        with run_on_trial(path):
            self.embed(np.zeros((height, width, 3), np.uint8))

    def embed(self, person: Picture) -> Array | None:
        """A unit vector, of a BGR or BGRA picture."""
        picture = (cv2.resize(person, self._size)[..., 2::-1] - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        inputs = {self._input: np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)}
        embedding = np.asarray(self._model.run(None, inputs)[0].ravel(), np.float32)
        return embedding / length if 0 < (length := float(np.linalg.norm(embedding))) < np.inf else None
