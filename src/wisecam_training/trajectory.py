"""What the camera saw of one person, turned back into a walk that a simulated camera can follow again."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wisecam_core import Observation
from wisecam_core.arrays import Array
from wisecam_policy import layout
from wisecam_sim.walks import SAMPLE_PERIOD

SHORTEST = 2.0  # s
LONGEST = 24.0  # s; a longer visit becomes several walks
LONGEST_GAP = 1.5  # s unseen, across which a walk is still guessed

_HALF_HEIGHT, _RADIUS = 0.85, 0.25  # m; only angles matter, so everyone may be this tall
_BEARING_BLUR, _RANGE_BLUR = 0.15, 0.8  # s; the replay adds box noise of its own
_CUT_OFF = 0.97  # of the half-view


class Walk(NamedTuple):
    path: Array  # the body's middle from the lens (ahead, left, up), every SAMPLE_PERIOD
    body: tuple[float, float]  # half-width and half-height

    @property
    def seconds(self) -> float:
        return len(self.path) * SAMPLE_PERIOD


def continues(run: Sequence[Observation], observation: Observation) -> bool:
    """Whether a sighting still belongs to the same walk as these."""
    return not run or (0 < observation.time - run[-1].time <= LONGEST_GAP and observation.time - run[0].time <= LONGEST)


def to_walk(run: Sequence[Observation]) -> Walk | None:
    """Of sightings that each have a target and a view. None if they are too few to learn from."""
    if len(run) < 5 or run[-1].time - run[0].time < SHORTEST:
        return None
    rows = np.array([layout.sighting(one.time - run[0].time, one.gaze, one.target, one.view) for one in run])
    time, pan, tilt, half_width, half_height, *reaches = rows[np.isfinite(rows).all(axis=1)].T
    if len(time) < 5:
        return None
    samples = np.arange(time[0], time[-1], SAMPLE_PERIOD)
    level, rise = np.cos(tilt), np.sin(tilt)
    distance = (_HALF_HEIGHT * level + _RADIUS * np.abs(rise)) / np.tan(np.clip(half_height, 2e-3, 1.2))
    whole = np.max(reaches, axis=0) < _CUT_OFF  # the size of someone half out of the picture tells nothing
    whole = whole if whole.any() else ~whole
    radius = float(np.median((np.tan(np.minimum(half_width, 1.2)) * distance)[whole]))
    distance = np.exp(_smoothed(samples, time[whole], np.log(distance[whole]), _RANGE_BLUR))
    rays = (level * np.cos(pan), level * np.sin(pan), rise)
    path = np.column_stack([_smoothed(samples, time, axis, _BEARING_BLUR) * distance for axis in rays])
    return Walk(path.astype(np.float32), (min(max(radius, 0.05), 2.0), _HALF_HEIGHT))


def _smoothed(samples: Array, times: Array, values: Array, blur: float) -> Array:
    reach = math.ceil(2.5 * blur / SAMPLE_PERIOD)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) * SAMPLE_PERIOD / blur) ** 2)
    # Mirrored through its ends, a steady walk stays steady up to them.
    padded = np.pad(np.interp(samples, times, values), reach, "reflect", reflect_type="odd")
    return np.convolve(padded, kernel / kernel.sum(), "valid")
