"""Waiting ever longer between attempts."""

import math


class BackOff:
    """Stays under a few seconds, so that a camera which returns is soon noticed."""

    def __init__(self) -> None:
        self.failures, self.next_try = 0, -math.inf

    def failed(self, now: float) -> None:
        self.next_try = now + min(0.25 * 2 ** min(self.failures, 8), 2.0)
        self.failures += 1

    def succeeded(self) -> None:
        self.failures = 0
