"""Speeds that have been sent, but do not show in the picture yet."""

from collections import deque


class InFlight:
    """Of one axis. Without it, a delayed camera seems to ignore each command, and is told more and more."""

    def __init__(self) -> None:
        self._sent: deque[tuple[float, float]] = deque(maxlen=256)

    def add(self, exposed_at: float, speed: float) -> None:
        self._sent.appendleft((exposed_at, speed))

    def still_to_come(self, exposed_at: float, delay: float) -> float:
        """How far the axis moves between this exposure and the moment at which an answer to it can act."""
        total, until = 0.0, exposed_at
        for since, speed in self._sent:
            total += speed * (until - max(since, exposed_at - delay))
            if (until := since) <= exposed_at - delay:
                break
        return total
