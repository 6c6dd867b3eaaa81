"""The target's motion model. It is carried through every turn of the camera, so it lives on the panorama."""

from __future__ import annotations

import math

import numpy as np

from wisecam_core import Box
from wisecam_core.geometry import box_around, box_middle, carry_box, clip_box, scale_box
from wisecam_detector.alignment import STILL
from wisecam_tracker.surroundings import Surroundings

_VELOCITY_MEMORY = 0.25  # s
_COASTS_FOR = 1.5  # s in which the speed of someone unseen fades
_SMALLEST_SIDE = 6.0  # pixels


class Course:
    def __init__(self, box: Box, velocity: tuple[float, float], picture_width: int) -> None:
        self.box, self._velocity, self._picture_width = box, np.array(velocity, float), picture_width
        self.unseen_for, self.misses = 0.0, -1
        self.kept_in_frame: Box | None = None  # where they are if the camera turned with them, if that is elsewhere
        self._followed_for, self.turned_ago = 0.0, math.inf

    def advance(self, scene: Surroundings) -> None:
        """To where the target should be in this frame."""
        if (resize := scene.frame.lens.width / self._picture_width) != 1:
            self.box, self._picture_width = scale_box(self.box, resize), scene.frame.lens.width
            self._velocity *= resize
        before, self.turned_ago = self.box, self.turned_ago + scene.elapsed if scene.turn is STILL else 0.0
        if self.unseen_for:
            self._velocity *= math.exp(-scene.elapsed / _COASTS_FOR)
        x, y = (box_middle(self.box) + self._velocity * min(scene.elapsed, 1.0)).tolist()
        if scene.turn is STILL:
            self.box = box_around(x, y, *self.box[2:])
        else:
            soon_x, soon_y = ((x, y) + 0.1 * self._velocity).tolist()
            ahead = carry_box(box_around(soon_x, soon_y, *self.box[2:]), scene.turn)
            carried = carry_box(box_around(x, y, *self.box[2:]), scene.turn)
            self.box = self._bounded(carried)
            self._velocity = np.subtract(box_middle(ahead), box_middle(carried)) / 0.1
        moved = math.dist(box_middle(before), box_middle(self.box)) > 0.3 * min(before[2:])
        self.kept_in_frame = before if moved and self.turned_ago < 0.5 and not self.unseen_for else None
        self.unseen_for += scene.elapsed
        self.misses += 1

    def correct(self, box: Box, confidence: float) -> None:
        self._followed_for += self.unseen_for
        memory = min(_VELOCITY_MEMORY, self._followed_for / 2)
        gain = confidence * (1 - math.exp(-self.unseen_for / memory)) / self.unseen_for
        self._velocity += gain * np.subtract(box_middle(box), box_middle(self.box))
        self.box, self.unseen_for, self.misses = self._bounded(box), 0.0, -1

    def jump(self, box: Box) -> None:
        self.box, self._velocity, self._followed_for = box, np.zeros(2), 0.0

    def surprise(self, box: Box, seconds: float | None = None) -> float:
        """How unlikely it is that the target has got to this box: 0.1 at the edge of a walk's reach."""
        reach = math.sqrt(self.box[2] * self.box[3]) * (0.5 + 0.75 * (seconds or self.unseen_for))
        return 0.1 * (math.dist(box_middle(box), box_middle(self.box)) / reach) ** 2

    def in_picture(self, scene: Surroundings) -> bool:
        showing = clip_box(self.box, scene.frame.lens.width, scene.frame.lens.height)
        return showing[2] * showing[3] > 0.3 * self.box[2] * self.box[3]

    def _bounded(self, box: Box) -> Box:
        reach = 2.0 * self._picture_width
        x, y = (min(max(place, -reach), reach) for place in box_middle(box))
        return box_around(x, y, *(min(max(side, _SMALLEST_SIDE), reach) for side in box[2:]))
