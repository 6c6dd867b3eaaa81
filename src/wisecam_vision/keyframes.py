"""The backgrounds of the places where the camera has rested, so that it need not learn them again on its return."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Angles, Lens
from wisecam_core.arrays import Picture
from wisecam_core.geometry import angle_between
from wisecam_vision.alignment import align
from wisecam_vision.lighting import exposure_gain, largest_channel, reshaded

_KEPT, _TRIED = 8, 2
_SAME_PLACE, _NEAR = 0.25, 0.8  # of the view
_CHANGED, _MOST_CHANGE = 25, 0.15  # grey levels, and the share that may differ so; beyond it the light has changed


class _Keyframe(NamedTuple):
    gaze: Angles
    lens: Lens
    background: Picture
    known: Picture


class Keyframes:
    def __init__(self) -> None:
        self._kept: list[_Keyframe] = []

    def keep(self, gaze: Angles, lens: Lens, background: Picture, known: Picture) -> None:
        elsewhere = [one for one in self._kept if _distance(one.gaze, gaze) > _SAME_PLACE * lens.view[0]]
        self._kept = [_Keyframe(gaze, lens, background.copy(), known.copy()), *elsewhere][:_KEPT]

    def recall(self, gaze: Angles, lens: Lens, picture: Picture, fixed: Picture) -> Iterator[tuple[Picture, Picture]]:
        """Backgrounds, each with its mask, lined up with this picture; the reported gaze is only a first guess."""
        size = lens.width, lens.height
        near = [one for one in self._kept if one.lens == lens and angle_between(one.gaze, gaze) < _NEAR * lens.view[0]]
        for keyframe in sorted(near, key=lambda one: _distance(one.gaze, gaze))[:_TRIED]:
            hint = lens.homography(keyframe.gaze, lens, gaze)
            if (turn := align(keyframe.background, picture, lens, hint, fixed)) is None:
                continue
            known = cv2.erode(cv2.warpPerspective(keyframe.known, turn, size, flags=cv2.INTER_NEAREST), None) & ~fixed
            background = cv2.warpPerspective(keyframe.background, turn, size, borderMode=cv2.BORDER_REPLICATE)
            background = reshaded(background, picture, known)
            background = cv2.transform(background, np.diag(exposure_gain(background, picture, known)))
            changed = cv2.compare(largest_channel(cv2.absdiff(background, picture)), _CHANGED, cv2.CMP_GT) & known
            if cv2.countNonZero(changed) < _MOST_CHANGE * cv2.countNonZero(known):
                yield background, known


def _distance(first: Angles, second: Angles) -> float:
    """In motor angles: looking down, two gazes that point alike may hold the picture quite differently."""
    return float(np.hypot(*np.subtract(first, second)))
