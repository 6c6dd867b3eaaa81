"""Someone whom the network has found, and the signs that they are alive: it can take a hydrant for a child."""

import math

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import box_middle, carry_box
from wisecam_core.messages import pair
from wisecam_detector.detection import Detection
from wisecam_tracker.features import cut_from_frame
from wisecam_vision.background import BackgroundModel

_BELIEVED, _MISS, _MOST_EVIDENCE = 1.2, 0.4, 2.0  # sums of scores, and what a look that misses them takes away
_LOOKS, _FIDGETING = 6, 2  # looks in a row: until one who shows no life is left to the next sweep, and that show it
_LATELY = 1.5  # s
_REACH, _PACE, _LIKE_SIZE, _ALIKE = 0.25, 2.0, 1.5, 0.7  # own heights, the same a second, a ratio, a likeness
_A_STEP = 0.12  # own heights
_STIRS, _CHANGED, _OVER_BESIDE = 15, 0.08, 3.0  # grey levels; the changed share of the box, and over that beside it
_SURROUND = 48, 32  # pixels of a box with its like on either side
_INSIDE, _LEFT, _RIGHT = np.s_[3:-3, 18:30], np.s_[:, :14], np.s_[:, 34:]


class Prospect:
    """Its boxes are in the latest frame, as if they had stood still."""

    def __init__(self, box: Box, look: Array, then: BackgroundModel) -> None:
        self.box, self._look, self.seen_at = box, look, then.frame.stamp
        self._origin, self._origin_at = box, -math.inf  # what a step or a fidget is measured from
        self._surround: Picture | None = None  # there, unless the camera has turned
        self._latest: Picture | None = None  # the same, at the last look
        self.evidence, self.looks_left, self._fidgets = 0.0, _LOOKS, 0
        self.velocity: tuple[float, float] | None = None  # if they walk

    @property
    def is_believed(self) -> bool:
        return self.evidence >= _BELIEVED

    @property
    def is_ready(self) -> bool:
        """Believed, and alive."""
        return self.is_believed and (self.velocity is not None or self._fidgets >= _FIDGETING)

    @property
    def promise(self) -> tuple[bool, int, float]:
        """A look that finds them well keeps them the most promising."""
        return self.is_ready, self._fidgets, self.looks_left + self.evidence * _LOOKS / _MOST_EVIDENCE / 2

    def carry(self, turn: Array) -> None:
        self.box, self._origin, self._surround = carry_box(self.box, turn), carry_box(self._origin, turn), None

    def distance(self, box: Box, look: Array, stamp: float) -> float:
        """Under 1 if this may be them."""
        size, seconds = max(box[2:]), stamp - self.seen_at
        if not 1 / _LIKE_SIZE < max(self.box[2:]) / size < _LIKE_SIZE or self._look @ look < _ALIKE:
            return math.inf
        reach = _REACH + (_PACE * seconds if seconds < _LATELY else 0.0)
        return math.dist(box_middle(self.box), box_middle(box)) / size / reach

    def miss(self, was_shown: bool) -> None:
        self.evidence, self.looks_left = self.evidence - _MISS * was_shown, self.looks_left - 1

    def see(self, one: Detection, box: Box, look: Array, then: BackgroundModel, alone: bool) -> None:
        """`box` is that of `one`, carried to the latest frame."""
        stamp, is_still = then.frame.stamp, box == one.box
        self.box, self._look, self.seen_at, self.looks_left = box, look, stamp, self.looks_left - 1
        self.evidence = min(self.evidence + one.score * (not one.faint) * (1 + one.moving), _MOST_EVIDENCE)
        now = _surround(then, self._origin) if is_still and self._surround is not None else None
        inside, beside = _change(self._latest, now)
        self._fidgets = self._fidgets + 1 if alone and inside > max(_CHANGED, _OVER_BESIDE * beside) else 0
        # One statue beside another would look like a step, but for the pixels where it began.
        self._latest, has_changed = now, _change(self._surround, now)[0] > _CHANGED
        step = self._step(box, stamp - self._origin_at) if has_changed else None
        self.velocity = step or (one.velocity if one.moving else None)
        if stamp - self._origin_at > _LATELY:
            self._origin, self._origin_at, self._surround = box, stamp, _surround(then, box) if is_still else None
            self._latest = self._surround
        if self.is_ready or self._fidgets or (self.is_believed and _CHANGED < inside < 1):  # steps can be slow
            self.looks_left = max(self.looks_left, 1)

    def _step(self, box: Box, seconds: float) -> tuple[float, float] | None:
        """What passes before them moves one side of their box. A step moves both."""
        near = np.subtract(box[:2], self._origin[:2])
        far = near + box[2:] - self._origin[2:]
        both = np.minimum(np.abs(near), np.abs(far))[near * far > 0].max(initial=0.0)
        return pair((near + far) / 2 / seconds) if both > _A_STEP * max(box[2:]) and seconds > 0 else None


def _change(before: Picture | None, now: Picture | None) -> tuple[float, float]:
    """The changed share of the box, and the larger of those beside it. After a turn, all has changed."""
    if before is None or now is None:
        return 1.0, 1.0
    changed = np.abs(now - np.median((now + 1.0) / (before + 1.0)) * before) > _STIRS
    return float(changed[_INSIDE].mean()), float(max(changed[_LEFT].mean(), changed[_RIGHT].mean()))


def _surround(scene: BackgroundModel, box: Box) -> Picture:
    window = box[0] - box[2], box[1], 3 * box[2], box[3]
    return cv2.blur(cv2.cvtColor(cut_from_frame(scene.frame, window, _SURROUND), cv2.COLOR_BGR2GRAY), (3, 3))
