"""A user's own ONNX object detector, in the export layout of YOLOX or of Ultralytics (YOLOv8 and later)."""

from pathlib import Path

import cv2
import numpy as np

from wisecam_core import Box, WiseCamError
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import clip_box
from wisecam_core.onnx_file import open_model

_STRIDES = (8, 16, 32)
_PADDING = 114  # the grey that both families train with
_USUAL_SIDE = 640  # for models whose input size is left open
_SAME_THING = 0.5  # overlap, for non-maximum suppression


class Yolo:
    def __init__(self, path: Path, classes: list[int], least_score: float) -> None:
        self._model, self._classes, self._least_score = open_model(path), classes, least_score
        inputs = self._model.get_inputs()
        shapes = [one.shape for one in inputs]
        if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] != 3 or inputs[0].type != "tensor(float)":
            raise WiseCamError(f"the model {path} must take one float32 picture, as (1, 3, height, width)")
        self._input = inputs[0].name
        self._height, self._width = (side if isinstance(side, int) else _USUAL_SIDE for side in inputs[0].shape[2:])
        self._anchors = _anchors(self._width, self._height)
        shape = self._run(np.zeros((self._height, self._width, 3), np.float32)).shape
        if len(shape) != 2 or len(self._anchors) not in shape:
            raise WiseCamError(
                f"the model {path} gives {shape}, not YOLOX's ({len(self._anchors)}, 5 + classes) or Ultralytics's "
                f"(4 + classes, {len(self._anchors)}). Export it without built-in non-maximum suppression."
            )
        self._is_yolox = shape[0] == len(self._anchors)
        known = shape[1] - 5 if self._is_yolox else shape[0] - 4
        if max(classes) >= known:
            raise WiseCamError(f"detector.classes names class {max(classes)}, but {path} has only 0 to {known - 1}")

    def recognise(self, picture: Picture) -> list[tuple[Box, float]]:
        """Boxes and scores of the wanted classes, best first."""
        height, width = picture.shape[:2]
        scale = min(self._width / width, self._height / height)
        fitted = cv2.resize(picture, (max(round(width * scale), 1), max(round(height * scale), 1)))
        canvas = np.full((self._height, self._width, 3), _PADDING, np.float32)
        canvas[: fitted.shape[0], : fitted.shape[1]] = fitted
        middles, sizes, scores = self._yolox(canvas) if self._is_yolox else self._ultralytics(canvas)
        best = scores.max(axis=1)
        wanted = np.isin(scores.argmax(axis=1), self._classes) & (best >= self._least_score)
        boxes, best = (np.hstack([middles - sizes / 2, sizes])[wanted] / scale).tolist(), best[wanted].tolist()
        kept = np.ravel(cv2.dnn.NMSBoxes(boxes, best, 0.0, _SAME_THING)).astype(int)
        found = [(clip_box(boxes[index], width, height), best[index]) for index in kept]
        return [(box, score) for box, score in found if min(box[2:]) >= 2]

    def _run(self, canvas: Array) -> Array:
        return self._model.run(None, {self._input: np.ascontiguousarray(canvas.transpose(2, 0, 1)[None])})[0][0]

    def _ultralytics(self, canvas: Array) -> tuple[Array, Array, Array]:
        rows = self._run(canvas[..., ::-1] / 255).T
        return rows[:, :2], rows[:, 2:4], rows[:, 4:]

    def _yolox(self, canvas: Array) -> tuple[Array, Array, Array]:
        rows, cells, strides = self._run(canvas), self._anchors[:, :2], self._anchors[:, 2:]
        scores = rows[:, 4:5] * rows[:, 5:]
        if rows[:, 0].max() > self._width / 2:  # exported with --decode_in_inference, so already in pixels
            return rows[:, :2], rows[:, 2:4], scores
        return (rows[:, :2] + cells) * strides, np.exp(rows[:, 2:4]) * strides, scores


def _anchors(width: int, height: int) -> Array:
    """Column, row and stride of every output cell."""
    return np.array([(x, y, stride) for stride in _STRIDES for y, x in np.ndindex(height // stride, width // stride)])
