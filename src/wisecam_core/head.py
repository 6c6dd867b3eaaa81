"""One head's motion and modelled energy over time, and a record of poses to look back into."""

import math
import threading
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass

import numpy as np

from wisecam_core import motor
from wisecam_core.arrays import Array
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

    def __init__(
        self, speed: float | Angles, acceleration: float, delay: float = 0.0, pose: Angles = (0.0, 0.0)
    ) -> None:
        self.speed, self.acceleration, self._delay = speed, acceleration, delay
        self._waiting: deque[tuple[float, Angles | None, bool]] = deque()  # when, what, and whether speeds
        self._time = -np.inf
        self.usage = Usage()
        self.place(pose)

    def place(self, pose: Angles) -> None:
        """Put the head at rest at this pose, at no cost."""
        self._angle, self._goal, self._velocity = np.array(pose, float), np.array(pose, float), np.zeros(2)
        self._turning = False
        self._speeds: Array | None = None  # in place of the goal
        self._waiting.clear()

    def shift(self, offset: Angles) -> None:
        """The head is that far from where it was thought to be. A move that is under way keeps its goal."""
        self._angle = self._angle + offset
        self._goal = self._goal if self._turning else self._angle

    @property
    def at_rest(self) -> bool:
        return not self._turning and not self._waiting

    def turn_to(self, goal: Angles, now: float) -> None:
        self._waiting.append((now + self._delay, goal, False))

    def turn_at(self, speeds: Angles, now: float) -> None:
        self._waiting.append((now + self._delay, speeds, True))

    def stop(self, now: float) -> None:
        self._waiting.append((now + self._delay, None, False))

    def pose(self, now: float) -> Angles:
        while self._waiting and self._waiting[0][0] <= now:
            due, goal, are_speeds = self._waiting.popleft()
            self._advance(due)
            braked = self._angle + self._velocity * np.abs(self._velocity) / (2 * self.acceleration)
            self._goal, self._turning = braked if goal is None else np.array(goal), True
            self._speeds = np.array(goal) if are_speeds else None
        self._advance(now)
        return float(self._angle[0]), float(self._angle[1])

    def _advance(self, until: float) -> None:
        seconds, self._time = until - self._time, max(until, self._time)
        if self._turning and seconds > 0:
            motion = (
                motor.advance(
                    self._angle, self._velocity, self._goal, np.asarray(self.speed), self.acceleration, seconds
                )
                if self._speeds is None
                else motor.cruise(self._angle, self._velocity, self._speeds, self.acceleration, seconds)
            )
            self.usage.moves += int(motion.starts.sum())
            self.usage.travel += float(np.abs(motion.angle - self._angle).sum())
            self.usage.turning += float(motion.turning.sum())
            self._angle, self._velocity, self._turning = motion.angle, motion.velocity, bool(motion.remaining.any())


class ModelledZoom:
    """A lens whose magnification changes by the same factor every second."""

    def __init__(self, rate: float, delay: float = 0.0) -> None:
        self._motor = ModelledHead(rate, 30 * rate, delay)

    @property
    def at_rest(self) -> bool:
        return self._motor.at_rest

    def zoom_to(self, zoom: float, now: float) -> None:
        self._motor.turn_to((math.log(zoom), 0.0), now)

    def stop(self, now: float) -> None:
        self._motor.stop(now)

    def shift(self, logarithm: float) -> None:
        self._motor.shift((logarithm, 0.0))

    def zoom(self, now: float) -> float:
        return math.exp(max(self._motor.pose(now)[0], 0.0))


class PoseHistory:
    """Recent poses, so that a late frame gets the pose of its exposure."""

    def __init__(self, seconds: float = 6.0) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._poses: deque[tuple[float, float, float, float]] = deque()

    def add(self, time: float, pose: Angles, zoom: float = 1.0) -> None:
        with self._lock:
            if self._poses and time < self._poses[-1][0]:  # the clock was set back
                self._poses.clear()
            self._poses.append((time, *pose, zoom))
            while time - self._poses[0][0] > self._seconds:
                self._poses.popleft()

    def at(self, time: float) -> Angles | None:
        """Interpolated; beyond either end, the pose at that end. None while there is none."""
        return found[:2] if (found := self._at(time)) else None

    def zoom_at(self, time: float) -> float:
        return found[2] if (found := self._at(time)) else 1.0

    def _at(self, time: float) -> tuple[float, float, float] | None:
        with self._lock:
            if not (poses := self._poses):
                return None
            after = bisect_left(poses, time, key=lambda entry: entry[0])
            if after in (0, len(poses)):
                return poses[min(after, len(poses) - 1)][1:]
            (start, pan, tilt, zoom), (end, *later) = poses[after - 1], poses[after]
        share = (time - start) / (end - start)
        pan += (nearest_turn(later[0], pan) - pan) * share
        return pan, tilt + (later[1] - tilt) * share, zoom + (later[2] - zoom) * share
