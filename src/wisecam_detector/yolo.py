"""An ONNX object detector of the YOLO family, run on a part of a picture."""

import ast
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wisecam_core import Box, WiseCamError
from wisecam_core.arrays import Array, Pixels
from wisecam_core.geometry import box_slices, clip_box
from wisecam_core.onnx_file import giving_back, open_model, picture_input, run_on_trial
from wisecam_detector.classes import class_numbers
from wisecam_detector.detection import STRIDE, Crop
from wisecam_detector.layouts import Layout, find_layout
from wisecam_vision.intake import shrink

_PADDING = 114  # the grey that all of the family train with
_USUAL_SIDE = 640  # for models whose input size is left open
_PROBE, _LARGE = (96, 128), 3 * 192 * 192  # pixels, and numbers in more than a crop around one person
_SAME_THING = 0.45  # overlap, for non-maximum suppression


class Yolo:
    def __init__(self, path: Path, classes: Sequence[int | str]) -> None:
        self._model = open_model(path, any_size=True)
        taken, told = picture_input(self._model, path), self._model.get_modelmeta().custom_metadata_map
        if (task := told.get("task", "detect")) not in ("detect", "pose", "segment"):
            raise WiseCamError(f"the model {path} is for the task {task}; it must detect, segment or find poses")
        self._input, self._only_size = taken.name, None
        try:
            names, pose = (ast.literal_eval(told.get(key, "[]")) for key in ("names", "kpt_shape"))
        except (SyntaxError, ValueError):
            raise WiseCamError(f"the model {path} has names or a kpt_shape that cannot be read") from None
        self._pose_numbers = math.prod(pose or [0])
        layout = None
        with suppress(WiseCamError), run_on_trial(path):
            layout = self._probe(_PROBE)[0]
        if layout is None:  # its own size is built into it
            self._model = open_model(path)
            sides = self._model.get_inputs()[0].shape[:1:-1]
            width, height = (side if isinstance(side, int) else _USUAL_SIDE for side in sides)
            self._only_size = width, height
            with run_on_trial(path):
                layout, shape = self._probe(self._only_size)
            if layout is None:
                raise WiseCamError(
                    f"the model {path} gives {shape}, not the boxes and scores of YOLOX, YOLOv5 or Ultralytics"
                )
        self._layout = layout
        self._classes = class_numbers(
            classes, list(names.values() if isinstance(names, dict) else names), layout.classes
        )

    @property
    def takes_crops(self) -> bool:
        return self._only_size is None

    def recognise(self, picture: Pixels, crop: Crop, least_score: float) -> list[tuple[Box, float]]:
        """Boxes in the picture and scores of the wanted classes, best first."""
        rows, columns = box_slices(crop.box)
        if not (part := picture[rows, columns]).size:
            return []
        height, width = part.shape[:2]
        scale = min(self._only_size[0] / width, self._only_size[1] / height) if self._only_size else crop.scale
        fitted = max(round(width * scale), 1), max(round(height * scale), 1)
        # What rounding adds to a whole number of cells is squeezed in.
        size = self._only_size or (_whole_cells(fitted[0]), _whole_cells(fitted[1]))
        fitted = min(fitted[0], size[0]), min(fitted[1], size[1])
        canvas = np.full((size[1], size[0], 3), _PADDING, np.uint8)
        canvas[: fitted[1], : fitted[0]] = cv2.resize(shrink(part, 2 * max(fitted)), fitted)
        planes = canvas.transpose(2, 0, 1)[None].astype(np.float32, order="C")
        blob = planes[:, ::-1] / 255 if self._layout.takes_rgb else planes
        boxes, scores, classes = self._layout.decode(self._run(blob)[0][0], size, least_score)
        wanted = (classes[:, None] == self._classes).any(axis=1)
        boxes = boxes[wanted] * ((width / fitted[0], height / fitted[1]) * 2) + (columns.start, rows.start, 0, 0)
        listed, best = boxes.tolist(), scores[wanted].tolist()
        kept = np.ravel(cv2.dnn.NMSBoxes(listed, best, 0.0, _SAME_THING)).astype(int)
        found = [(clip_box(listed[index], *picture.shape[1::-1]), best[index]) for index in kept]
        return [(box, score) for box, score in found if min(box[2:]) >= 2]

    def _probe(self, size: tuple[int, int]) -> tuple[Layout | None, tuple[int, ...]]:
        output, *more = self._run(np.zeros((1, 3, size[1], size[0]), np.float32))
        mask_numbers = sum(prototypes.shape[1] for prototypes in more if prototypes.ndim == 4)
        return find_layout(output[0], size, self._pose_numbers + mask_numbers), output.shape

    def _run(self, blob: Array) -> Any:
        return self._model.run(None, {self._input: blob}, giving_back() if blob.size > _LARGE else None)


def _whole_cells(pixels: int) -> int:
    return STRIDE * max(math.ceil(pixels / STRIDE - 0.2), 1)
