"""Tells people apart, in a crowd and on a later visit: by their colours, or by a user's re-identification model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.files import digest
from wisecam_core.geometry import scale_box
from wisecam_detector.reid import ReidModel
from wisecam_tracker.appearance import BINS, band_colours, colour_bins
from wisecam_tracker.features import cut, cut_from_frame, patch
from wisecam_vision.background import BackgroundModel
from wisecam_vision.lighting import is_grey

PORTRAIT_EVERY = 0.4  # s

_PORTRAIT_SIZE, _LOOK_SIZE = (64, 128), (16, 32)
_INSIDE, _BESIDE = np.s_[:, 11:21], np.s_[:, np.r_[0:7, 25:32]]  # in a patch of twice the box's width
_AS_COMMON = 2.0  # so a colour is background if it is as common beside them as on them
_SAME_COLOURS = 0.86  # a cosine
_HALF_TRUSTED, _CENTRING_LOSS = 3, 0.18  # people known; and the cosine that taking out their mean costs


def look(scene: BackgroundModel, box: Box) -> Array:
    """A unit vector of their colours, to compare within a visit.

    After a turn the background is not known, so the colours beside them count as background too. From one visit to
    the next those differ, and taking them out would do harm.
    """
    showing = cut(scene.background_showing, scale_box(box, scene.scale), _LOOK_SIZE)
    if is_grey(scene.small):  # then every shade is beside them too
        return _colour_look(patch(scene, box, _LOOK_SIZE), showing)
    width, height = _LOOK_SIZE
    wide = patch(scene, (box[0] - box[2] / 2, box[1], 2 * box[2], box[3]), (2 * width, height))
    bins, middle = colour_bins(wide), np.s_[:, width // 2 : -width // 2]
    inside, beside = (np.bincount(bins[part].ravel(), minlength=BINS) / bins[part].size for part in (_INSIDE, _BESIDE))
    common = np.minimum(255 * _AS_COMMON * beside / (beside + inside + 1e-9), 255).astype(np.uint8)[bins[middle]]
    return _colour_look(np.ascontiguousarray(wide[middle]), np.maximum(common, showing))


def portrait(scene: BackgroundModel, box: Box) -> Picture:
    """BGRA; transparent where the background shows."""
    showing = cut(scene.background_showing, scale_box(box, scene.scale), _PORTRAIT_SIZE)
    return np.dstack([cut_from_frame(scene.frame, box, _PORTRAIT_SIZE), ~showing])


def as_look(embedding: Array | None, least_cosine: float) -> Array | None:
    """With a part that all have in common, such that one person's are as alike as their colours would be."""
    own = min((1 - _SAME_COLOURS) / max(1 - least_cosine, 1e-3), 1.0)
    return None if embedding is None else np.append(math.sqrt(own) * embedding, math.sqrt(1 - own))


def _colour_look(picture: Picture, background: Picture) -> Array:
    return np.sqrt(band_colours(picture, background)).ravel()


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
    kind, least_cosine = "colours", _SAME_COLOURS

    def _margins(self, look: Array, known: Array) -> Array:
        """What everyone here has, such as dark coats and the paving, tells nobody apart, so it is taken out."""
        trust = len(known) / (len(known) + _HALF_TRUSTED)
        centred = np.vstack([look, known]) - trust * known.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True)
        return centred[1:] @ centred[0] - (self.least_cosine - _CENTRING_LOSS * trust)

    def describe(self, portrait: Picture) -> Array | None:
        if is_grey(portrait):  # under infrared, everyone wears the same
            return None
        small = cv2.resize(portrait, _LOOK_SIZE, interpolation=cv2.INTER_AREA)
        return _colour_look(np.ascontiguousarray(small[..., :3]), ~small[..., 3])


class ModelDescriber(Describer):
    def __init__(self, path: Path, least_cosine: float) -> None:
        self._model, self.least_cosine = ReidModel(path), least_cosine
        self.kind = f"model {digest(path.read_bytes())}"

    def describe(self, portrait: Picture) -> Array | None:
        return self._model.embed(portrait)


def mean_look(looks: list[Array]) -> Array | None:
    total = np.asarray(np.sum(looks, axis=0), np.float32)
    return total / length if 0 < (length := float(np.linalg.norm(total))) < np.inf else None
