"""Measures a zoom from the picture: the magnification at each position, and how fast it changes."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from wisecam_calibration.capture import Capture, Shot
from wisecam_vision.intake import shrink
from wisecam_vision.registration import landmarks, matches

_STEPS = 12  # of the whole travel; two pictures a step apart must still look alike
_STEP_TAKES, _WHOLE_WAY_TAKES = 1.5, 7.0  # s, beyond the delay


def go_wide(capture: Capture, zoom_to: Callable[[float], None]) -> None:
    zoom_to(0.0)
    capture.wait(_WHOLE_WAY_TAKES)


def measure_zoom(capture: Capture, zoom_to: Callable[[float], None], cap: float, delay: float) -> dict[str, Any]:
    """The driver's parameters, as far as `cap` or as the picture has detail. Begins and ends at the wide end."""
    try:
        return _measure(capture, zoom_to, cap, delay)
    except BaseException:
        zoom_to(0.0)
        capture.wait(0.3)  # for the packet to leave
        raise


def _measure(capture: Capture, zoom_to: Callable[[float], None], cap: float, delay: float) -> dict[str, Any]:
    zooms, before = [1.0], landmarks(capture.next_shot().picture)
    while len(zooms) <= _STEPS and zooms[-1] < cap:
        zoom_to(len(zooms) / _STEPS)
        capture.wait(delay + _STEP_TAKES)
        if (pair := matches(before, before := landmarks(capture.next_shot().picture))) is None:
            break
        if (growth := float(np.hypot(*cv2.estimateAffinePartial2D(*pair)[0][:, 0]))) < 1.01:
            break
        zooms.append(round(zooms[-1] * growth, 3))
    reach = (len(zooms) - 1) / _STEPS
    zoom_to(reach)
    capture.wait(delay + _STEP_TAKES)
    frames, began = list[Shot](), capture.now()
    zoom_to(0.0)
    while capture.now() - began < delay + _WHOLE_WAY_TAKES:
        frames.append(Shot(shrink((shot := capture.next_shot()).picture, 160), shot.stamp))
    if len(zooms) == 1:
        return {"zooms": zooms}
    changes = np.array([cv2.absdiff(one.picture, other.picture).mean() for one, other in itertools.pairwise(frames)])
    zooming = np.flatnonzero(changes > 0.3 * changes.max())
    seconds = frames[zooming[-1] + 1].stamp - frames[zooming[0]].stamp
    return {"zooms": zooms, "zoom_reach": reach, "zoom_rate": min(max(math.log(zooms[-1]) / seconds, 0.05), 10.0)}
