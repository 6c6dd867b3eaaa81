"""Which of a camera's frames are worth converting and sending."""

import math
from collections.abc import Callable
from enum import Enum, auto

import cv2
import numpy as np

from wisecam_core import EVERY_FRAME
from wisecam_core.arrays import Array, Picture

_TINY = 80, 48  # pixels of the grey picture in which an empty scene is watched
_RENEW_EVERY = 4.5  # s, for what the tiny picture misses
_GLANCE_EVERY, _EARLY = 0.2, 0.03  # s between tiny pictures, and by which a frame may come too soon
_LEAST_CHANGE, _MARGIN = 5.0, 3.0  # grey levels, and times the usual change
_GROWTH, _CALMS_IN = 1.3, 20.0  # of the usual change, with each picture; s


class Throttle:
    """Thins a camera's frames out to a rate, evenly."""

    def __init__(self, fps: float) -> None:
        self._period, self._due = 1 / fps, -math.inf

    def passes(self, now: float) -> bool:
        if now < self._due - 0.25 * self._period:
            return False
        self._due = max(self._due, now - 0.5 * self._period) + self._period
        return True


class Fate(Enum):
    SKIP = auto()
    SEND = auto()
    UNCHANGED = auto()  # only say so


class Pacer:
    """Thins them further, as the last decision allows. `pace` may be set from another thread."""

    def __init__(self, fps: float) -> None:
        self.pace = EVERY_FRAME
        self._throttle, self._sentry = Throttle(fps), Sentry()
        self._told_at = self._sent_at = self._glanced_at = -math.inf

    def judge(self, now: float, tiny: Callable[[], Picture]) -> Fate:
        if not self._throttle.passes(now):
            return Fate.SKIP
        pace = self.pace
        is_due = now - self._told_at >= pace.silence - _EARLY
        fate = Fate.SEND if is_due else Fate.SKIP
        if pace.until_change and (is_due or now - self._glanced_at >= _GLANCE_EVERY - _EARLY):
            has_changed = self._sentry.has_changed(picture := tiny())
            self._glanced_at = -math.inf if has_changed else now  # what stirs is watched in every frame
            if has_changed or (is_due and now - self._sent_at >= _RENEW_EVERY):
                self._sentry.remember(picture, now - self._sent_at)
                fate = Fate.SEND
            elif is_due:
                fate = Fate.UNCHANGED
        if fate is not Fate.SKIP:
            self.pace, self._told_at = EVERY_FRAME, now
            self._sent_at = now if fate is Fate.SEND else self._sent_at
        return fate


class Sentry:
    """Tells whether a tiny picture has changed. Each place learns how much leaves, rain or a clock change it anyway."""

    def __init__(self) -> None:
        self._before: Picture = np.zeros(_TINY[::-1], np.uint8)
        self._usual: Array = np.zeros(_TINY[::-1], np.float32)
        self._allowed = self._before

    def has_changed(self, picture: Picture) -> bool:
        return cv2.countNonZero(cv2.subtract(cv2.absdiff(picture, self._before), self._allowed)) > 0

    def remember(self, picture: Picture, elapsed: float) -> None:
        """The usual change grows only by small steps, so that a passer-by leaves no blind track."""
        change, usual = cv2.absdiff(picture, self._before), self._usual * math.exp(-elapsed / _CALMS_IN)
        self._usual = np.clip(change, usual, _GROWTH * usual + 1)
        self._allowed = cv2.convertScaleAbs(np.maximum(_MARGIN * cv2.dilate(self._usual, None), _LEAST_CHANGE))
        self._before = picture


def tiny_of(picture: Picture) -> Picture:
    """Of a grey or BGR picture. Sampling it first costs the same at any size."""
    sampled = cv2.resize(picture, (2 * _TINY[0], 2 * _TINY[1]))
    sampled = cv2.resize(sampled, _TINY, interpolation=cv2.INTER_AREA)
    return sampled if sampled.ndim == 2 else cv2.cvtColor(sampled, cv2.COLOR_BGR2GRAY)
