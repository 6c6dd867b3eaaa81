"""The second paper's objects, as if carried about the yard by an unseen hand."""

import math
from abc import ABC, abstractmethod

import numpy as np

from wisecam_core.arrays import Array
from wisecam_sim.figure import Capsules

_GREEN = (70, 205, 40)
_PERIOD = 40.0  # s for the way out and back


class Prop(ABC):
    @abstractmethod
    def middle(self, time: float) -> Array: ...

    @abstractmethod
    def capsules(self, time: float) -> Capsules: ...

    def place(self, time: float) -> Array:
        return self.middle(time)[:2]


class Bottle(Prop):
    """Swings from side to side, rolls by up to 70° each way, and recedes to three times its distance."""

    def middle(self, time: float) -> Array:
        distance = 2.4 - 1.2 * math.cos(math.tau * time / _PERIOD)
        return np.array([distance, 0.5 * math.sin(0.7 * time), 2.8 - 0.25 * distance + 0.12 * math.sin(1.1 * time)])

    def axis(self, time: float) -> Array:
        """From its foot to its cap."""
        roll = math.radians(70) * math.sin(0.55 * time)
        return np.array([0.0, -math.sin(roll), math.cos(roll)])

    def capsules(self, time: float) -> Capsules:
        along = np.array([(-0.125, 0.05), (0.06, 0.15)])[..., None]
        return Capsules(
            self.middle(time) + along * self.axis(time), np.array([0.05, 0.025]), np.array([_GREEN] * 2, float)
        )


class Ball(Prop):
    """Is swung in loops, faster than the bottle."""

    def middle(self, time: float) -> Array:
        distance = 2.4 - 1.0 * math.cos(math.tau * time / _PERIOD)
        return np.array([distance, 0.7 * math.sin(0.9 * time), 2.8 - 0.25 * distance + 0.25 * math.sin(1.4 * time)])

    def capsules(self, time: float) -> Capsules:
        return Capsules(np.tile(self.middle(time), (1, 2, 1)), np.array([0.11]), np.array([_GREEN], float))


PROPS: dict[str, type[Prop]] = {"bottle": Bottle, "ball": Ball}
