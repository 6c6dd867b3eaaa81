"""Three-frame differencing, after taking out the camera's turning and changes of exposure."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Frame, Lens
from wisecam_core.arrays import Array, Picture
from wisecam_vision.alignment import STILL
from wisecam_vision.camera_motion import CameraMotion
from wisecam_vision.intake import reduced
from wisecam_vision.lighting import exposure_gain, largest_channel, reshaded

SIDE = 320  # pixels along the longer side, for all motion analysis
_LONGEST_GAP, _LONGEST_SPAN = 1.5, 1.0  # s between frames, and over three that are compared
_MOST_FRAMES = 48
_UNCHANGED, _NOISE_MARGIN = 5, 3.2  # grey levels on average, and times the mean change
_EDGE_SLACK, _TURNED_EDGE_SLACK = 0.12, 0.4  # shares of an edge's contrast
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass
class _Past:
    stamp: float
    picture: Picture
    to_latest: Array


class Difference(NamedTuple):
    """All pictures are drawn as the latest frame's camera would have seen them."""

    changed: Picture  # mask of the paper's D: what differs between the middle frame and both others
    recently_changed: Picture  # mask of what differs between the middle frame and the latest
    middle: Picture  # grey
    latest: Picture  # grey
    interval: float  # s from the middle frame to the latest


class Differencer:
    def __init__(self, threshold: float, motion: CameraMotion) -> None:
        self._threshold, self._motion, self._turns = threshold, motion, motion.new_sum()
        self._past: deque[_Past] = deque(maxlen=_MOST_FRAMES)
        self._fixed: Picture | None = None  # mask of what is fixed to the sensor

    def add(self, frame: Frame) -> tuple[Lens, Array | None]:
        """Returns the lens of the small picture, and the turn since the frame before if that is known."""
        picture = cv2.GaussianBlur(reduced(frame, SIDE), (3, 3), 0)
        lens = frame.lens.resized(*picture.shape[1::-1])
        self._motion.see(frame)
        summed, is_measured = self._turns.take()
        turn = self._motion.for_lens(summed, lens) if is_measured else None
        fixed, size = self._motion.aligner.fixed, picture.shape[1::-1]
        self._fixed = None if fixed is None else cv2.resize(fixed, size, interpolation=cv2.INTER_NEAREST)
        gap = frame.stamp - self._past[0].stamp if self._past else 0.0
        if self._past and (self._past[0].picture.shape != picture.shape or not 0 < gap < _LONGEST_GAP):
            self._past.clear()
        if turn is None and self._past and cv2.mean(cv2.absdiff(self._past[0].picture, picture))[1] < _UNCHANGED:
            turn = STILL  # a bare wall has no corners, but nor has it changed
        if turn is None:
            self._past.clear()
        elif turn is not STILL:
            for past in self._past:
                past.to_latest = turn @ past.to_latest
        self._past.appendleft(_Past(frame.stamp, picture, STILL))
        while len(self._past) > 3 and frame.stamp - self._past[-2].stamp > _LONGEST_SPAN:
            self._past.pop()
        return lens, turn

    def repeat(self, stamp: float) -> None:
        """The latest picture still holds."""
        if self._past:
            self._past[0].stamp = stamp

    def difference(self, spacing: float) -> Difference | None:
        """Of three frames at least `spacing` seconds apart; None until there are three such that are aligned."""
        chosen = [self._past[0]]
        for past in self._past:
            if len(chosen) < 3 and chosen[-1].stamp - past.stamp >= spacing:
                chosen.append(past)
        if len(chosen) < 3:
            return None
        latest, middle, oldest = chosen[0].picture, *(self._redrawn(past) for past in chosen[1:])
        grey = cv2.cvtColor(latest, cv2.COLOR_BGR2GRAY)
        # Sharp edges flicker under compression, and after a turn they never quite line up.
        edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _CROSS)
        slack = cv2.convertScaleAbs(edges, alpha=_EDGE_SLACK if chosen[2].to_latest is STILL else _TURNED_EDGE_SLACK)
        recent, earlier = self._changed(latest, middle, slack), self._changed(middle, oldest, slack)
        if self._fixed is not None:
            recent &= ~self._fixed
        middle_grey = cv2.cvtColor(middle, cv2.COLOR_BGR2GRAY)
        return Difference(recent & earlier, recent, middle_grey, grey, chosen[0].stamp - chosen[1].stamp)

    def _redrawn(self, past: _Past) -> Picture:
        latest, picture = self._past[0].picture, past.picture
        if past.to_latest is STILL:
            return cv2.transform(picture, np.diag(exposure_gain(picture, latest)))
        size = latest.shape[1::-1]
        scenery = np.full(latest.shape[:2], 255, np.uint8) if self._fixed is None else ~self._fixed
        shared = (cv2.warpPerspective(scenery, past.to_latest, size) & scenery) == 255
        picture = reshaded(cv2.warpPerspective(picture, past.to_latest, size), latest, shared)
        picture = cv2.transform(picture, np.diag(exposure_gain(picture, latest, shared)))
        return cv2.copyTo(picture, shared.view(np.uint8), latest.copy())

    def _changed(self, first: Picture, second: Picture, slack: Picture) -> Picture:
        change = largest_channel(cv2.absdiff(first, second))
        noise = float(change[::5, ::5].clip(max=self._threshold).mean())
        return cv2.compare(cv2.subtract(change, slack), max(self._threshold, _NOISE_MARGIN * noise), cv2.CMP_GT)
