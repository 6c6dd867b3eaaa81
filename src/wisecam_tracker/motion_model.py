"""The target's motion model. It is carried through every turn of the camera, so it lives on the panorama."""

import math

import numpy as np

from wisecam_core import Box, Lens
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_around, box_middle, carry_box, scale_box, share_within
from wisecam_vision.alignment import STILL
from wisecam_vision.background import BackgroundModel

LATELY = 0.5  # s for which a turn, or a sight of the target, still counts
_VELOCITY_MEMORY, _LONGEST_STEP, _SOON = 0.25, 1.0, 0.1  # s
_COASTS_FOR = 1.5  # s in which the speed of someone unseen fades
_MOVED, _IN_PICTURE = 0.3, 0.3  # shares of the box's shorter side, and of its area
_REACH, _PACE, _AT_REACH = 0.5, 0.75, 0.1  # own sizes, the same a second, and the surprise at that distance
_LARGEST_SIZE, _FARTHEST = 1 / 8, 2.0  # of the picture's width
_STRIDE, _CARRIED_FOR = 0.6, 1.0  # of the shorter side, from one frame to the next; s
_SMALLEST_SIDE = 6.0  # pixels


class MotionModel:
    def __init__(self, box: Box, velocity: tuple[float, float], picture_width: int) -> None:
        self.box, self._velocity, self._picture_width = box, np.array(velocity, float), picture_width
        self._last_seen, self.unseen_for, self.misses = box, 0.0, -1
        self.kept_in_frame: Box | None = None  # where they are if the camera turned with them, if that is elsewhere
        self._outside: tuple[Box, Array] | None = None  # the last box in the picture, and all turns since
        self._followed_for, self.turned_ago, self._carried_ago = 0.0, math.inf, math.inf

    def advance(self, scene: BackgroundModel) -> None:
        """To where the target should be in this frame."""
        if (resize := scene.frame.lens.width / self._picture_width) != 1:
            self.box, self._picture_width = scale_box(self.box, resize), scene.frame.lens.width
            self._velocity *= resize
        self._last_seen = self._last_seen if self.unseen_for else self.box
        self.turned_ago = self.turned_ago + scene.elapsed if scene.turn is STILL else 0.0
        if self.unseen_for:
            self._velocity *= math.exp(-scene.elapsed / _COASTS_FOR)
        x, y = (box_middle(self.box) + self._velocity * min(scene.elapsed, _LONGEST_STEP)).tolist()
        if self._outside is None and scene.turn is STILL:
            self.box = box_around(x, y, *self.box[2:])
        else:
            # The turn will undo the picture's stretch toward its edges, so the step outward must add it.
            lens = scene.frame.lens
            width, height = (self.box[2:] * _stretch(lens, x, y) / _stretch(lens, *box_middle(self.box))).tolist()
            self._carry(scene, box_around(x, y, width, height))
        moved = math.dist(box_middle(self._last_seen), box_middle(self.box)) > _MOVED * min(self.box[2:])
        # A hand turns a camera with the person. Motors do not, and all that stays in place then is the lens's own.
        by_hand = self.turned_ago < LATELY and not scene.is_motorised
        self._carried_ago = 0.0 if by_hand else self._carried_ago + scene.elapsed
        self.kept_in_frame = self._last_seen if moved and by_hand and self.unseen_for < LATELY else None
        self.unseen_for += scene.elapsed
        self.misses += 1

    def _carry(self, scene: BackgroundModel, box: Box) -> None:
        """Far outside the picture a box is stretched beyond use, so there only the turns are summed."""
        box, turn = self._outside or (box, STILL)
        turn = scene.turn @ turn
        self.box = self._bounded(carry_box(box, turn))
        self._outside = None if self.in_picture(scene) else (box, turn)
        if self._outside is None:
            soon_x, soon_y = (box[:2] + _SOON * self._velocity).tolist()
            soon = carry_box((soon_x, soon_y, *box[2:]), turn)
            self._velocity = np.subtract(box_middle(soon), box_middle(carry_box(box, turn))) / _SOON

    def correct(self, box: Box, confidence: float) -> None:
        self._followed_for += self.unseen_for
        self._outside = None
        if self.unseen_for:
            memory = min(_VELOCITY_MEMORY, self._followed_for / 2)
            gain = confidence * (1 - math.exp(-self.unseen_for / memory)) / self.unseen_for
            self._velocity += gain * np.subtract(box_middle(box), box_middle(self.box))
        self.box, self.unseen_for, self.misses = self._bounded(box), 0.0, -1

    @property
    def patience(self) -> float:
        """For how long the prediction can be trusted. Nothing predicts a camera that is carried about."""
        is_lost = self.unseen_for or self._carried_ago < _CARRIED_FOR
        return 0.0 if is_lost else _STRIDE * min(self.box[2:]) / max(float(np.hypot(*self._velocity)), 1.0)

    def jump(self, box: Box) -> None:
        self.box, self._velocity, self._followed_for = box, np.zeros(2), 0.0

    def surprise(self, box: Box, seconds: float | None = None) -> float:
        """How unlikely it is that the target has got to this box."""
        size = min(math.sqrt(self.box[2] * self.box[3]), _LARGEST_SIZE * self._picture_width)
        reach = size * (_REACH + _PACE * (seconds or self.unseen_for))
        return _AT_REACH * (math.dist(box_middle(box), box_middle(self.box)) / reach) ** 2

    def in_picture(self, scene: BackgroundModel) -> bool:
        return share_within(self.box, scene.frame.lens.width, scene.frame.lens.height) > _IN_PICTURE

    def _bounded(self, box: Box) -> Box:
        reach = _FARTHEST * self._picture_width
        x, y = (min(max(place, -reach), reach) for place in box_middle(box))
        return box_around(x, y, *(min(max(side, _SMALLEST_SIDE), reach) for side in box[2:]))


def _stretch(lens: Lens, x: float, y: float) -> Array:
    """How much wider and taller a thing looks here than in the picture's middle."""
    squares = np.square([(x - lens.cx) / lens.fx, (y - lens.cy) / lens.fy])
    return np.sqrt((1 + squares.sum()) * (1 + squares))
