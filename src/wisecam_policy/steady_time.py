"""Keeps a clock that is set from upsetting the decisions."""

from __future__ import annotations

import math
from dataclasses import replace

from wisecam_core import Observation

_OLDEST = 10.0  # s; no driver takes a command for an older frame
_FRAME = 0.1  # s that are taken to have passed when the clock was set back


class SteadyTime:
    """Otherwise a wait that ends in a second might last for as long as the clock has jumped."""

    def __init__(self) -> None:
        self._latest, self._set_back = -math.inf, 0.0
        self._age: float | None = None

    def apply(self, observation: Observation) -> Observation:
        """Its time never goes back, and an age that spans a jump gives way to the last sound one."""
        if observation.time < self._latest:
            self._set_back += self._latest + _FRAME - observation.time
        self._latest = observation.time
        if observation.age is None or abs(observation.age) <= _OLDEST:
            self._age = observation.age
        return replace(observation, time=observation.time + self._set_back, age=self._age)
