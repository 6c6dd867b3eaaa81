"""Where to look for a target who is not where they should be."""

import math
from collections.abc import Iterator

import numpy as np

from wisecam_core import Box
from wisecam_core.geometry import box_around, box_middle
from wisecam_tracker.appearance import Appearance, describe, likeness
from wisecam_tracker.motion_model import MotionModel
from wisecam_tracker.silhouette import moving_boxes
from wisecam_vision.background import BackgroundModel

_DESCRIBED, _RETURNED = 8, 3
_OUT_OF_REACH, _SURPRISE_PER_LIKENESS, _UNLIKE = 0.4, 3, 0.3  # the last is likeness under the usual
_SLACK, _SLACK_GROWS, _SLACK_GROWS_FOR = 1.5, 0.4, 3.0  # the ratio by which their size may change, more a second, s


def likely_places(scene: BackgroundModel, motion: MotionModel, appearance: Appearance, seconds: float) -> list[Box]:
    """The moving things within `seconds` of walking that have the most of the target's colours, best first."""
    near = sorted((motion.surprise(box, seconds), box) for box in _places(scene, motion))[:_DESCRIBED]
    judged = [(likeness(appearance.sure, describe(scene, box)), far, box) for far, box in near if far < _OUT_OF_REACH]
    judged.sort(key=lambda entry: entry[1] / _SURPRISE_PER_LIKENESS - entry[0])
    return [box for alike, _, box in judged[:_RETURNED] if alike > appearance.usual - _UNLIKE]


def _places(scene: BackgroundModel, motion: MotionModel) -> Iterator[Box]:
    width, height = motion.box[2:]
    slack = _SLACK + _SLACK_GROWS * min(motion.unseen_for, _SLACK_GROWS_FOR)
    for left, top, wide, tall in moving_boxes(scene):
        if wide * tall < width * height / slack**2 / _SLACK or scene.is_moth((left, top, wide, tall)):
            continue
        if wide * tall < width * height * slack**2 and tall > height / slack:
            growth = min(tall / height, math.sqrt(slack)) ** min(motion.unseen_for, 1)
            yield box_around(left + wide / 2, top + tall / 2, width * growth, height * growth)
        if wide > _SLACK * width:  # a group: try all along it
            margin = min(height, tall) / 2
            y = min(max(box_middle(motion.box)[1], top + margin), top + tall - margin)
            for x in np.linspace(left + width / 2, left + wide - width / 2, math.ceil(wide / width) + 1).tolist():
                yield box_around(x, y, width, height)
