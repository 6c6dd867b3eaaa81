"""Random rigs, mounts and walkers to train on."""

import math

import numpy as np

from wisecam_core import Rig
from wisecam_core.arrays import Array, Random
from wisecam_core.geometry import vertical_view
from wisecam_sim.box_world import Episode
from wisecam_sim.walks import SAMPLE_PERIOD, generate_walks

LONGEST_TAKE = 32.0  # s, of which the last few are only ever the critic's view of the future
HURRIED = 2.3  # the fastest that a walk is played


def at_pace(walk: Array, pace: float) -> Array:
    samples = np.arange(0, len(walk), pace)
    return np.column_stack([np.interp(samples, np.arange(len(walk)), axis) for axis in walk.T])


def with_second_thoughts(walk: Array, rng: Random) -> Array:
    """Somewhere on the way they stop short and go back a little, or all the way."""
    samples, turn = np.arange(2 * len(walk)), rng.uniform(0.1, 0.9) * len(walk)
    goes_on = turn + rng.exponential(5 / SAMPLE_PERIOD)
    is_back = (np.tanh((samples - turn) / rng.uniform(2, 6)) - np.tanh((samples - goes_on) / 5)) / 2
    along = np.cumsum(1 - rng.uniform(1, 2) * is_back)
    along = along[np.logical_and.accumulate((along >= 0) & (along < len(walk)))]
    return np.column_stack([np.interp(along, np.arange(len(walk)), axis) for axis in walk.T])


def reach_of(rig: Rig) -> float:
    """People choose narrow lenses for far scenes."""
    return float(max(math.radians(55) / rig.hfov, 1.0) ** 1.5)


class RandomEpisodes:
    """Draws from every rig that the actor is meant to serve, the common ones more often."""

    second_thoughts = 0.0  # the share of walkers who have them

    def __init__(self, rng: Random, walks: int = 6000) -> None:
        self._rng = rng
        half_width = np.exp(rng.triangular(math.log(1.8), math.log(8.0), math.log(28.0), walks))
        self._floors = half_width[:, None] * np.column_stack([rng.uniform(0.25, 1.0, walks), np.ones(walks)])
        self._rooms = rooms = walks // 5  # the first are small rooms that nobody leaves
        self._floors[:rooms] = 1.0 + 2.0 * rng.random((rooms, 2)) ** 2
        parts = zip(np.split(self._floors, [rooms]), (0.0, 0.7), strict=True)
        seconds = LONGEST_TAKE * HURRIED
        self._walks = np.concatenate([generate_walks(rng, part, seconds, passing=share) for part, share in parts])
        gone = (np.abs(self._walks) > self._floors[:, None] + 0.8).any(axis=2)
        self._lengths = np.where(gone.any(axis=1), gone.argmax(axis=1), gone.shape[1])

    def __call__(self) -> Episode:
        uniform, chance = self._rng.uniform, self._rng.random
        in_room = chance() < 0.2
        overhead = in_room or chance() < 0.1
        rig = self.rig(overhead, in_room)
        index = self._rng.integers(self._rooms) if in_room else self._rng.integers(self._rooms, len(self._walks))
        pace = 1.0 if chance() < (0.8 if in_room else 0.5) else uniform(1.0, 1.5 if in_room else HURRIED)
        walk = self._walks[index, : max(self._lengths[index], 30)]
        if self.second_thoughts and not in_room and chance() < self.second_thoughts:
            walk = max(with_second_thoughts(walk, self._rng), walk[:30], key=len)
        walk = at_pace(walk, pace)[: round(LONGEST_TAKE / SAMPLE_PERIOD)]
        x, y = walk.T * (reach_of(rig) if overhead else 1.0)
        x += self._stand_back(rig, self._floors[index, 0], overhead)
        half_height, mount = uniform(0.72, 0.95), self._mount(overhead)
        path = np.column_stack([x, y if chance() < 0.5 else -y, np.full(len(x), half_height - mount)])
        return self._tracked(rig, path, (uniform(0.2, 0.3), half_height))

    def _stand_back(self, rig: Rig, half_depth: float, overhead: bool) -> float:
        """From the floor's middle."""
        return self._rng.uniform(-0.3, 0.3) if overhead else half_depth + self._log_uniform(1.2, 6.0) * reach_of(rig)

    def _mount(self, overhead: bool) -> float:
        return self._rng.uniform(2.2, 3.6) if overhead or self._rng.random() < 0.75 else self._log_uniform(0.7, 7.0)

    def _tracked(self, rig: Rig, path: Array, body: tuple[float, float], hints: Array | None = None) -> Episode:
        uniform, chance = self._rng.uniform, self._rng.random
        period = 0.1 if chance() < 0.6 else uniform(0.06, 0.2)
        return Episode(rig, path, period, body, uniform(0.01, 0.045), miss_chance=0.15 * chance() ** 3, hints=hints)

    def rig(self, overhead: bool, in_room: bool) -> Rig:
        uniform, chance = self._rng.uniform, self._rng.random
        hfov = math.radians(uniform(20, 120) if chance() < 0.5 else uniform(35, 90))
        hfov = math.radians(125 - 50 * chance() ** 2) if in_room else hfov
        speed = math.radians(self._log_uniform(20, 400) if chance() < 0.5 else self._log_uniform(45, 350))
        pan = math.inf if chance() < 0.15 else math.radians(uniform(95 if overhead else 60, 180))
        return Rig(
            hfov=hfov,
            vfov=vertical_view(hfov, 4 / 3 if chance() < 0.7 else 16 / 9),
            pan_range=(-pan, pan),
            tilt_range=(-math.radians(uniform(60 if overhead else 40, 90)), math.radians(uniform(5, 80))),
            speed=speed,
            acceleration=speed / self._log_uniform(0.05, 0.6),
            command_delay=0.0,
            video_delay=uniform(0.02, 0.3) if chance() < 0.25 else uniform(0.05, 1.25),
            move_power=1.0,
            start_energy=self._log_uniform(0.03, 0.6),
        )

    def _log_uniform(self, low: float, high: float) -> float:
        return math.exp(self._rng.uniform(math.log(low), math.log(high)))
