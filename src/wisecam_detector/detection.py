"""What a detector is asked, what it finds, and how seldom it looks at an empty scene. The tracker knows only this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from wisecam_core import Box, Lens
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_corners, box_middle, shared_area

DOZES_AFTER, DOZING_PERIOD = 3.0, 0.28  # s of an empty scene, and s between looks at it from then on
STRIDE = 32  # pixels; the network takes whole cells of this side
_BEST_SIZE, _MOST_ENLARGED = 80.0, 3.0  # pixels along a person's longer side, as the network sees them; a factor
_SHOWN = 0.7  # the share of a box
_WIDEST_CROP, _WHOLE_SIDE = 8 * STRIDE, 16 * STRIDE


class NetworkState(StrEnum):
    ON = "on"
    OFF = "off"  # by the user's choice
    MISSING = "missing"  # not yet fetched
    DAMAGED = "damaged"


class Crop(NamedTuple):
    """A part of a picture, and by how much it is enlarged for the network."""

    box: Box
    scale: float

    @classmethod
    def around(cls, person: Box, lens: Lens, margins: tuple[float, float] = (0.3, 0.25)) -> "Crop":
        """With at least those shares of their longer side beside and above them, but within the picture."""
        size, corner, sides = max(person[2:]), [], []
        scale = min(_BEST_SIZE / size, _MOST_ENLARGED)
        for middle, side, margin, room in zip(
            box_middle(person), person[2:], margins, (lens.width, lens.height), strict=True
        ):
            cells = math.ceil(min((side + 2 * margin * size) * scale, _WIDEST_CROP) / STRIDE)
            sides.append(min(cells * STRIDE / scale, room))
            corner.append(min(max(middle - sides[-1] / 2, 0.0), room - sides[-1]))
        return cls((corner[0], corner[1], sides[0], sides[1]), scale)

    @classmethod
    def whole(cls, lens: Lens) -> "Crop":
        return cls((0.0, 0.0, lens.width, lens.height), min(_WHOLE_SIDE / max(lens.width, lens.height), 1.0))

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Crop | None":
        """As messages carry one."""
        left, top, width, height, scale = map(float, numbers)
        return cls((left, top, width, height), scale) if scale else None

    @staticmethod
    def numbers(crop: "Crop | None") -> list[float]:
        return [*map(float, crop.box), float(crop.scale)] if crop else [0.0] * 5

    def shows(self, box: Box, share: float = _SHOWN) -> bool:
        return shared_area(self.box, box) > share * box[2] * box[3]


@dataclass(frozen=True)
class Detection:
    box: Box
    velocity: tuple[float, float]  # pixels a second, without the camera's own turning
    contour: Array  # (points, xy)
    score: float  # 0 to 1: how much like one whole person
    moving: bool = True
    faint: bool = False  # too doubtful or too small to be taken up
    embedding: Array | None = None  # by the user's re-identification model

    @classmethod
    def standing(cls, box: Box, score: float = 1.0) -> "Detection":
        return cls(box, (0.0, 0.0), box_corners(box), score, moving=False)


@dataclass(frozen=True)
class Detections:
    stamp: float  # of the frame that they are in
    found: list[Detection]  # what may be followed, best first
    network: NetworkState = NetworkState.OFF  # while it is on, only what it recognises is found
    crop: Crop | None = None  # where it looked in this frame
    movers: list[Detection] = field(default_factory=list)  # while it is on: whatever moves
    reid_cosine: float = 0.0  # the least between two embeddings of one person
