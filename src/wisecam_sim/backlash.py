"""Play in a gear."""

import numpy as np

from wisecam_core import Angles


class Backlash:
    """The camera follows its motor only once the play is taken up."""

    def __init__(self, play: float) -> None:
        self._half = play / 2
        self._pose: Angles | None = None

    def follow(self, motor: Angles) -> Angles:
        pan, tilt = np.clip(self._pose or motor, np.subtract(motor, self._half), np.add(motor, self._half)).tolist()
        self._pose = pan, tilt
        return self._pose
