"""Takes jumps of the clock out where stamps come in, so that no algorithm has to guard against them."""

import math

_FRAME = 0.1  # s that are taken to have passed when the clock was set back


class SteadyClock:
    """A jump forward is left in: it looks like an outage, which every stage gets over anyway."""

    def __init__(self) -> None:
        self._latest, self.lead = -math.inf, 0.0  # of the steady time over the stamps

    def steady(self, stamp: float) -> float:
        """Of each stamp in its turn."""
        if stamp < self._latest:
            self.lead += self._latest + _FRAME - stamp
        self._latest = stamp
        return stamp + self.lead
