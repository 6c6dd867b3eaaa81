"""One head's motion and modelled energy over time, and a record of poses to look back into."""

from __future__ import annotations

import threading
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass

import numpy as np

from wisecam_core import motor
from wisecam_core.geometry import Angles, nearest_turn


@dataclass
class Usage:
    """Summed over both axes."""

    moves: int = 0  # starts and reversals
    travel: float = 0.0  # rad
    turning: float = 0.0  # s

    def joules(self, move_power: float, start_energy: float) -> float:
        return self.turning * move_power + self.moves * start_energy


class ModelledHead:
    """Two axes that answer each goal after a delay. Times must not go back."""

    def __init__(self, speed: float, acceleration: float, delay: float = 0.0, pose: Angles = (0.0, 0.0)) -> None:
        self.speed, self.acceleration, self._delay = speed, acceleration, delay
        self._waiting: deque[tuple[float, Angles | None]] = deque()
        self._time = -np.inf
        self.usage = Usage()
        self.place(pose)

    def place(self, pose: Angles) -> None:
        """Put the head at rest at this pose, at no cost."""
        self._angle, self._goal, self._velocity = np.array(pose, float), np.array(pose, float), np.zeros(2)
        self._turning = False
        self._waiting.clear()

    @property
    def at_rest(self) -> bool:
        return not self._turning and not self._waiting

    def turn_to(self, goal: Angles, now: float) -> None:
        self._waiting.append((now + self._delay, goal))

    def stop(self, now: float) -> None:
        self._waiting.append((now + self._delay, None))

    def pose(self, now: float) -> Angles:
        while self._waiting and self._waiting[0][0] <= now:
            due, goal = self._waiting.popleft()
            self._advance(due)
            braked = self._angle + self._velocity * np.abs(self._velocity) / (2 * self.acceleration)
            self._goal, self._turning = braked if goal is None else np.array(goal), True
        self._advance(now)
        return float(self._angle[0]), float(self._angle[1])

    def _advance(self, until: float) -> None:
        seconds, self._time = until - self._time, max(until, self._time)
        if self._turning and seconds > 0:
            motion = motor.advance(self._angle, self._velocity, self._goal, self.speed, self.acceleration, seconds)
            self.usage.moves += int(motion.starts.sum())
            self.usage.travel += float(np.abs(motion.angle - self._angle).sum())
            self.usage.turning += float(motion.turning.sum())
            self._angle, self._velocity, self._turning = motion.angle, motion.velocity, bool(motion.remaining.any())


class PoseHistory:
    """Recent poses, so that a late frame gets the pose of its exposure."""

    def __init__(self, seconds: float = 6.0) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._poses: deque[tuple[float, Angles]] = deque()

    def add(self, time: float, pose: Angles) -> None:
        with self._lock:
            if self._poses and time < self._poses[-1][0]:  # the clock was set back
                self._poses.clear()
            self._poses.append((time, pose))
            while time - self._poses[0][0] > self._seconds:
                self._poses.popleft()

    def at(self, time: float) -> Angles | None:
        """Interpolated; beyond either end, the pose at that end. None while there is none."""
        with self._lock:
            return self._at(self._poses, time)

    @staticmethod
    def _at(poses: deque[tuple[float, Angles]], time: float) -> Angles | None:
        if not poses:
            return None
        after = bisect_left(poses, time, key=lambda entry: entry[0])
        if after in (0, len(poses)):
            return poses[min(after, len(poses) - 1)][1]
        (start, (pan, tilt)), (end, later) = poses[after - 1], poses[after]
        share = (time - start) / (end - start)
        return pan + (nearest_turn(later[0], pan) - pan) * share, tilt + (later[1] - tilt) * share
