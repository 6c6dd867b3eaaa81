"""A user's click or dragged box, and the person whom they meant by it."""

import math
from typing import NamedTuple

import numpy as np

from wisecam_core import Box, Lens
from wisecam_core.controls import Select
from wisecam_core.geometry import box_around, box_middle, overlap, shared_area
from wisecam_detector.detection import Crop, Detection
from wisecam_tracker.history import SMALLEST_SIDE, History
from wisecam_tracker.silhouette import moving_boxes
from wisecam_vision.background import BackgroundModel

_MOSTLY_BACKGROUND = 0.2  # the covered share of a chosen box; they may have stood long enough to be taken for it
_CLICK_WIDTH, _CLICK_HEIGHT, _LEAST_CLICKED = 1 / 10, 1 / 4, 1 / 16  # of the picture's height
_BESIDE, _AROUND_THEM = 0.15, 0.5  # how far a click may miss, in their longer side; a dragged box's overlap
_SIZES = 1.0, 0.4, 2.5  # times that of the box that was guessed


class Choice(NamedTuple):
    box: Box  # in the latest frame
    clicked: bool

    def crop(self, box: Box, lens: Lens, tries: int) -> Crop:
        """A click tells nothing of their size, so each try is for another."""
        size = _SIZES[tries % len(_SIZES)] if self.clicked else 1.0
        return Crop.around(box_around(*box_middle(box), size * box[2], size * box[3]), lens, (0.5, 0.5))

    def meant(self, box: Box, found: list[Detection]) -> Detection | None:
        """Of those whom the network found in a frame where the chosen box had got to `box`."""
        if not self.clicked:
            return next((one for one in found if overlap(one.box, box) > _AROUND_THEM), None)
        x, y = box_middle(box)
        near = [one for one in found if shared_area(one.box, box_around(x, y, *[2 * _BESIDE * max(one.box[2:])] * 2))]
        return min(near, key=lambda one: (one.faint, math.dist(box_middle(one.box), (x, y))), default=None)


def choose(selection: Select, scene: BackgroundModel, history: History) -> Choice | None:
    stamp, lens, _ = min(history.views, key=lambda view: abs(view[0] - selection.stamp))
    left, top, width, height = np.multiply(selection.box, (lens.width, lens.height) * 2).tolist()
    clicked = min(width, height) < SMALLEST_SIDE
    usual = box_around(left, top, _CLICK_WIDTH * lens.height, _CLICK_HEIGHT * lens.height)
    drawn = usual if clicked else (left, top, width, height)
    if (box := history.brought_up_to_date(Detection.standing(drawn), stamp)) is None:
        return None
    if clicked:  # the person has walked on since that frame
        point, least = box_middle(box), _LEAST_CLICKED * lens.height
        near = [one for one in moving_boxes(scene) if shared_area(one, box) and one[3] > least]
        box = min(near, key=lambda one: math.dist(box_middle(one), point), default=box)
    if scene.moving_share(box)[0] < _MOSTLY_BACKGROUND:
        scene.doubt(box)
    return Choice(box, clicked)
