"""Recognises someone on a later visit, by their colours or by a user's re-identification model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from wisecam_core import Box, WiseCamError
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import scale_box
from wisecam_core.onnx_file import open_model
from wisecam_tracker.appearance import band_colours
from wisecam_tracker.features import cut
from wisecam_vision.background import BackgroundModel
from wisecam_vision.lighting import is_grey

PORTRAIT_EVERY = 0.4  # s

_PORTRAIT_SIZE, _USUAL_INPUT = (64, 128), (256, 128)  # width and height; height and width, if a model leaves them open
_HALF_TRUSTED, _CENTRING_LOSS = 3, 0.18  # people known; and the cosine that taking out their mean costs
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


def portrait(scene: BackgroundModel, box: Box) -> Picture:
    """BGRA; transparent where the background shows."""
    showing = cut(scene.background_showing, scale_box(box, scene.scale), _PORTRAIT_SIZE)
    return np.dstack([cut(scene.frame.picture, box, _PORTRAIT_SIZE), ~showing])


class Describer(ABC):
    """A look is a unit vector that sums a person up. Only looks of one `kind` can be compared."""

    kind: str
    least_cosine: float

    @abstractmethod
    def describe(self, portrait: Picture) -> Array | None: ...

    def recognise(self, look: Array, known: Mapping[int, Array]) -> int | None:
        if not known:
            return None
        margins = self._margins(look, np.array(list(known.values())))
        return list(known)[int(margins.argmax())] if margins.max() >= 0 else None

    def _margins(self, look: Array, known: Array) -> Array:
        return known @ look - self.least_cosine


class ColourDescriber(Describer):
    kind, least_cosine = "colours", 0.86

    def _margins(self, look: Array, known: Array) -> Array:
        """What everyone here has, such as dark coats and the paving, tells nobody apart, so it is taken out."""
        trust = len(known) / (len(known) + _HALF_TRUSTED)
        centred = np.vstack([look, known]) - trust * known.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True)
        return centred[1:] @ centred[0] - (self.least_cosine - _CENTRING_LOSS * trust)

    def describe(self, portrait: Picture) -> Array | None:
        if is_grey(portrait):  # under infrared, everyone wears the same
            return None
        small = cv2.resize(portrait, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        return np.sqrt(band_colours(np.ascontiguousarray(small[..., :3]), ~small[..., 3])).ravel()


class ModelDescriber(Describer):
    """For a model that takes one RGB picture, normalised as for ImageNet, and gives one embedding."""

    def __init__(self, path: Path, least_cosine: float) -> None:
        self._model, self.least_cosine = open_model(path), least_cosine
        self.kind = f"model {hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"
        taken, *more = self._model.get_inputs()
        if more or len(taken.shape) != 4 or taken.shape[1] != 3 or taken.type != "tensor(float)":
            raise WiseCamError(f"the model {path} must take one float32 picture, as (1, 3, height, width)")
        sides = zip(taken.shape[2:], _USUAL_INPUT, strict=True)
        height, width = (side if isinstance(side, int) else usual for side, usual in sides)
        self._input, self._size = taken.name, (width, height)

    def describe(self, portrait: Picture) -> Array | None:
        picture = (cv2.resize(portrait, self._size)[..., 2::-1] - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        inputs = {self._input: np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)}
        return mean_look([self._model.run(None, inputs)[0].ravel()])


def mean_look(looks: list[Array]) -> Array | None:
    total = np.asarray(np.sum(looks, axis=0), np.float32)
    return total / length if 0 < (length := float(np.linalg.norm(total))) < np.inf else None
