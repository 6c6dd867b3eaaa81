"""One person among several: a Kalman filter of their place, and memories of their size and look."""

import math
from dataclasses import dataclass

import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_around, box_middle, carry_box, overlap
from wisecam_core.messages import pair
from wisecam_vision.alignment import STILL

_BOX_ERROR, _FIRST_SPEED, _ACCELERATION = 0.06, 0.7, 0.7  # deviations, in a person's own heights and seconds
_SIZE_ERROR, _SIZE_DRIFT, _DRIFTS_FOR = 0.14, 0.12, 2.0  # of a height's logarithm; more a second unplaced; s
_TAIL, _SIZE_TAIL = 6.0, 3.5  # the larger, the rarer are errors far beyond those
_SAME_PLACE = 0.3  # an overlap
_VAGUEST = 3.5  # the cost of not knowing their place; beyond it, their look decides
_USUAL_SCORE, _HIDDEN_ERROR = 0.8, 2.0  # a box is as much vaguer as its score is lower, and more so when covered
_CLEAR = 0.3  # the covered share of a box, under which its look is learned
_SIZE_MEMORY, _RECENT_MEMORY, _LASTING_MEMORY, _FIRST_LESSON, _LONGEST_LESSON = 0.3, 0.8, 10.0, 0.3, 0.5  # s
_LOST_AFTER, _COASTS_FOR = 0.5, 3.0  # s unplaced, and s in which their speed then fades


@dataclass(eq=False)
class Seen:
    box: Box
    score: float
    look: Array  # a unit vector of their colours
    embedding: Array | None = None  # by the user's model; it counts in place of the look
    is_doubtful: bool = False  # faint, or a part of the scenery: enough to go on with someone, not to find them again
    is_grey: bool = False
    covered: float = 0.0  # the share of the box behind someone else's


class _Memory:
    """Of unit vectors: a recent mean, and a lasting one."""

    def __init__(self, first: Array) -> None:
        self.recent, self.lasting, self._age = first, first, _FIRST_LESSON

    def learn(self, vector: Array, seconds: float) -> None:
        self._age += seconds
        self.recent = _towards(self.recent, vector, seconds / min(self._age, _RECENT_MEMORY))
        self.lasting = _towards(self.lasting, vector, seconds / min(self._age, _LASTING_MEMORY))


class Track:
    """Its velocity is constant, and both axes share one covariance."""

    def __init__(self, seen: Seen, velocity: tuple[float, float] = (0.0, 0.0)) -> None:
        self.jump(seen.box, velocity)
        self._looks, self._embeddings = _Memory(seen.look), None if seen.embedding is None else _Memory(seen.embedding)
        self.unseen_for = 0.0  # s, by the network
        self.apart_for, self.claim = (
            math.inf,
            0.0,
        )  # of a neighbour: s from the target, and the evidence that they are them
        self.is_other = False  # they were seen beside the target

    @property
    def spread(self) -> float:
        """Of their place, in their own heights."""
        return math.sqrt(self._covariance[0])

    def jump(self, box: Box, velocity: tuple[float, float]) -> None:
        self.box, self._last_placed, self.velocity = box, box, velocity
        self._covariance = _BOX_ERROR**2, 0.0, _FIRST_SPEED**2  # of place, of both, of speed
        self.unplaced_for = 0.0  # s, by the network or the correlation filter

    def advance(self, seconds: float, turn: Array) -> None:
        (left, top, width, height), (across, down) = self.box, self.velocity
        self.box = left + seconds * across, top + seconds * down, width, height
        if turn is not STILL:
            self.box, self._last_placed = carry_box(self.box, turn), carry_box(self._last_placed, turn)
        keep, (place, both, speed) = math.exp(-seconds / _COASTS_FOR), self._covariance
        if self.unplaced_for > _LOST_AFTER:
            self.velocity = keep * across, keep * down
        place, both = place + seconds * (2 * both + seconds * speed), keep * (both + seconds * speed)
        self._covariance = place, both, keep**2 * speed + _ACCELERATION**2 * seconds
        self.unseen_for += seconds
        self.unplaced_for += seconds
        self.apart_for += seconds

    def place(self, box: Box, error: float) -> None:
        """`error` is in those of a clear box from the network."""
        place, both, speed = self._covariance
        gain, speed_gain = (one / (place + (error * _BOX_ERROR) ** 2) for one in (place, both))
        miss = np.subtract(box_middle(box), box_middle(self.box))
        rate = 1 - math.exp(-self.unplaced_for / _SIZE_MEMORY / error)
        sides = self.box[2:] + rate * np.subtract(box[2:], self.box[2:])
        self.box = box_around(*pair(box_middle(self.box) + gain * miss), *pair(sides))
        self.velocity = pair(self.velocity + speed_gain * miss)
        self._covariance = place - gain * place, both - gain * both, speed - speed_gain * both
        self._last_placed, self.unplaced_for = self.box, 0.0

    def see(self, seen: Seen) -> None:
        self.place(seen.box, (1 + _HIDDEN_ERROR * seen.covered) * _USUAL_SCORE / seen.score)
        if seen.covered < _CLEAR:
            self._looks.learn(seen.look, seconds := min(self.unseen_for, _LONGEST_LESSON) * seen.score)
            if seen.embedding is not None:
                self._embeddings = self._embeddings or _Memory(seen.embedding)
                self._embeddings.learn(seen.embedding, seconds)
        self.unseen_for = 0.0

    def trade_places(self, other: "Track") -> None:
        """This track has been on the wrong person. Only its lasting memory stays with it."""
        self.box, other.box, self.velocity, other.velocity = other.box, self.box, other.velocity, self.velocity
        self._covariance, other._covariance, other.claim = other._covariance, self._covariance, 0.0
        for own, theirs in (self._looks, other._looks), (self._embeddings, other._embeddings):
            if own and theirs:
                own.recent, theirs.recent, theirs.lasting = theirs.recent, own.recent, own.recent

    def likeness(self, seen: Seen, lasting: bool = False) -> float:
        memory, vector = self._looks, seen.look
        if self._embeddings and seen.embedding is not None:
            memory, vector = self._embeddings, seen.embedding
        return float(memory.lasting @ vector if lasting else max(memory.lasting @ vector, memory.recent @ vector))

    def cost(self, seen: Seen, expected: Box | None = None) -> float:
        """Of a box's place and size."""
        is_lost = expected is None and self.unplaced_for > _LOST_AFTER
        if is_lost and seen.is_doubtful and overlap(seen.box, self._last_placed) < _SAME_PLACE:
            return math.inf
        variance = _BOX_ERROR**2 + (_BOX_ERROR**2 if expected else self._covariance[0])
        size, box = max(self.box[2:]), seen.box
        away = (math.dist(box_middle(box), box_middle(expected or self.box)) / size) ** 2 / variance
        resized = math.log(max(box[2:]) / size) / (_SIZE_ERROR + _SIZE_DRIFT * min(self.unplaced_for, _DRIFTS_FOR))
        vague = min(math.log(variance / 2 / _BOX_ERROR**2), _VAGUEST)
        return _student(away, _TAIL) + _student(resized**2, _SIZE_TAIL) + vague


def _student(square: float, tail: float) -> float:
    return tail * math.log1p(square / 2 / tail)


def _towards(look: Array, other: Array, share: float) -> Array:
    mixed = look + share * (other - look)
    return mixed / np.linalg.norm(mixed)
