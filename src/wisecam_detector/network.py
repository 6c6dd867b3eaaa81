"""The detector's network: the default one or the user's, and what it finds in a crop."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wisecam_core import Box, WiseCamError
from wisecam_core.arrays import Array, Pixels
from wisecam_core.files import names_a_file, user_path
from wisecam_core.geometry import box_slices, overlap
from wisecam_core.onnx_file import unless_damaged
from wisecam_detector import weights
from wisecam_detector.classes import COCO, class_numbers
from wisecam_detector.detection import Crop, Detection, NetworkState
from wisecam_detector.reid import ReidModel
from wisecam_detector.settings import DetectorSettings
from wisecam_detector.yolo import Yolo

_FAINT = 0.4  # of `model_score`; that is enough to go on with someone known
_SAME_THING = 0.4  # the overlap of a mover and a recognised thing


class Network:
    def __init__(self, settings: DetectorSettings) -> None:
        """It downloads nothing: until `fetch` has succeeded, a default network that is not at hand is missing."""
        self._settings, self.state, self.fetched = settings, NetworkState.OFF, 0.0
        if settings.topic:  # whoever has the boxes gives them to `believe`
            self.state, self._reid = NetworkState.ON, None
            return
        if not (names_a_file(settings.model) or settings.uses_default_network):
            return
        reid = partial(ReidModel, user_path(settings.reid_model))
        self._reid = unless_damaged(reid, "colours") if names_a_file(settings.reid_model) else None
        if names_a_file(settings.model):
            self._load(user_path(settings.model))
        else:
            class_numbers(settings.classes, COCO, len(COCO))  # a mistake must not wait for the download
            self.state = NetworkState.MISSING
            if path := weights.at_hand():
                self._load(path)

    @property
    def takes_crops(self) -> bool:
        return bool(self._settings.topic) or self._yolo.takes_crops

    def fetch(self) -> None:
        """On any thread."""
        try:
            self._load(weights.fetch(lambda share: setattr(self, "fetched", share)))
        finally:
            self.fetched = 0.0

    def insist(self) -> None:
        """For a program that would rather wait or fail than go on with motion alone."""
        if self.state == NetworkState.MISSING:
            self._load(weights.fetch_with_bar())
        if self.state == NetworkState.DAMAGED:
            raise WiseCamError("the network's file is damaged")

    def recognise(self, picture: Pixels, crop: Crop, movers: Sequence[Detection] = ()) -> list[Detection]:
        """On any thread."""
        return self.believe(picture, self._yolo.recognise(picture, crop, _FAINT * self._settings.model_score), movers)

    def believe(
        self, picture: Pixels, boxes: Iterable[tuple[Box, float]], movers: Sequence[Detection]
    ) -> list[Detection]:
        found, least = [], self._settings.model_score
        for box, score in (one for one in boxes if one[1] >= _FAINT * least):
            believed = score >= least and max(box[2:]) >= self._settings.smallest * picture.shape[0]
            one = replace(Detection.standing(box, score), faint=not believed, embedding=self._embed(picture, box))
            mover = next((mover for mover in movers if overlap(mover.box, box) > _SAME_THING), None)
            found.append(replace(one, velocity=mover.velocity, moving=True) if mover else one)
        return found

    def _embed(self, picture: Pixels, box: Box) -> Array | None:
        return self._reid.embed(picture[box_slices(box)]) if self._reid else None

    def _load(self, path: Path) -> None:
        if yolo := unless_damaged(partial(Yolo, path, self._settings.classes), "motion alone"):
            self._yolo = yolo
        self.state = NetworkState.ON if yolo else NetworkState.DAMAGED
