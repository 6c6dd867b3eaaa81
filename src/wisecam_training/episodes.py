"""Random rigs, mounts and walkers to train on."""

import math

import numpy as np

from wisecam_core import Rig
from wisecam_core.arrays import Random
from wisecam_core.geometry import vertical_view
from wisecam_sim.box_world import Episode
from wisecam_sim.walks import SAMPLE_PERIOD, generate_walks

LONGEST_TAKE = 32.0  # s, of which the last few are only ever the critic's view of the future
_HURRIED = 2.3  # the fastest that a walk is played


class RandomEpisodes:
    """Draws from every rig that the actor is meant to serve, the common ones more often."""

    def __init__(self, rng: Random, walks: int = 6000) -> None:
        self._rng = rng
        half_width = np.exp(rng.triangular(math.log(1.8), math.log(8.0), math.log(28.0), walks))
        self._floors = half_width[:, None] * np.column_stack([rng.uniform(0.25, 1.0, walks), np.ones(walks)])
        self._rooms = rooms = walks // 5  # the first are small rooms that nobody leaves
        self._floors[:rooms] = 1.0 + 2.0 * rng.random((rooms, 2)) ** 2
        parts = zip(np.split(self._floors, [rooms]), (0.0, 0.7), strict=True)
        seconds = LONGEST_TAKE * _HURRIED
        self._walks = np.concatenate([generate_walks(rng, part, seconds, passing=share) for part, share in parts])
        gone = (np.abs(self._walks) > self._floors[:, None] + 0.8).any(axis=2)
        self._lengths = np.where(gone.any(axis=1), gone.argmax(axis=1), gone.shape[1])

    def __call__(self) -> Episode:
        uniform, chance = self._rng.uniform, self._rng.random
        in_room = chance() < 0.2
        overhead = in_room or chance() < 0.1
        rig = self.rig(overhead, in_room)
        index = self._rng.integers(self._rooms) if in_room else self._rng.integers(self._rooms, len(self._walks))
        pace = 1.0 if chance() < (0.8 if in_room else 0.5) else uniform(1.0, 1.5 if in_room else _HURRIED)
        samples = np.arange(0, max(self._lengths[index], 30), pace)[: round(LONGEST_TAKE / SAMPLE_PERIOD)]
        walk = self._walks[index]
        x, y = (np.interp(samples, np.arange(len(walk)), axis) for axis in walk.T)
        # People choose narrow lenses for far scenes.
        reach = max(math.radians(55) / rig.hfov, 1.0) ** 1.5
        if overhead:
            x, y = x * reach + uniform(-0.3, 0.3), y * reach
        else:
            x = x + self._floors[index, 0] + self._log_uniform(1.2, 6.0) * reach
        half_height = uniform(0.72, 0.95)
        mount = uniform(2.2, 3.6) if overhead or chance() < 0.75 else self._log_uniform(0.7, 7.0)
        return Episode(
            rig,
            np.column_stack([x, y if chance() < 0.5 else -y, np.full(len(x), half_height - mount)]),
            frame_period=0.1 if chance() < 0.6 else uniform(0.06, 0.2),
            body=(uniform(0.2, 0.3), half_height),
            box_noise=uniform(0.01, 0.045),
            miss_chance=0.15 * chance() ** 3,
        )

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
