"""Simulated replays of recorded walks. All exploring happens here, and none on a real motor."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wisecam_core import Rig
from wisecam_core.arrays import Random
from wisecam_policy.atlas import Atlas
from wisecam_policy.path_memory import MOST_PATHS
from wisecam_sim.box_world import Episode
from wisecam_sim.walks import SAMPLE_PERIOD
from wisecam_training.episodes import RandomEpisodes
from wisecam_training.hints import atlas_of, charts_of, hints_along
from wisecam_training.trajectory import SHORTEST, Walk

_CURRENT_SHARE = 0.25
_WITHOUT_MEMORY = 0.2  # the share of episodes, since it may be forgotten
_FOLDS = 4


@dataclass(frozen=True)
class CameraSetup:
    """One camera, as it is set up."""

    rig: Rig
    frame_period: float = 0.1
    economy: float = 0.5
    remembers_paths: bool = True


class StrangeWalks(RandomEpisodes):
    """Generated walks before one given camera."""

    def __init__(self, rng: Random, rig: Rig) -> None:
        super().__init__(rng, walks=200)
        self._rig = rig

    def rig(self, overhead: bool, in_room: bool) -> Rig:
        return self._rig


def remembering(walks: Sequence[Walk], rng: Random) -> Atlas | None:
    """The path memory that the camera has after these walks."""
    return atlas_of(charts_of(walks[-MOST_PATHS:], rng))


def varied(walk: Walk, setup: CameraSetup, atlas: Atlas | None, rng: Random) -> Episode:
    """The walk once more, as someone else might have made it: a little aside, at another pace, perhaps joined late."""
    spare = max(len(walk.path) - 2 * SHORTEST / SAMPLE_PERIOD, 0)
    samples = np.arange(rng.uniform(0, spare) * (rng.random() < 0.3), len(walk.path), np.exp(rng.normal(0, 0.12)))
    path = np.column_stack([np.interp(samples, np.arange(len(walk.path)), axis) for axis in walk.path.T])
    times = np.arange(len(path))[:, None] * SAMPLE_PERIOD
    weave = rng.normal(0, 0.03, 2) * np.sin(times * rng.uniform(0.2, 0.8, 2) + rng.uniform(0, 6.3, 2))
    path[:, :2] += (rng.normal(0, 0.07, 2) + weave) * np.hypot(*path[:, :2].T).min()
    is_hinted = setup.remembers_paths and rng.random() >= _WITHOUT_MEMORY
    hints = hints_along(path, walk.body, atlas, rng) if is_hinted else None
    return Episode(setup.rig, path, setup.frame_period, walk.body, box_noise=rng.uniform(0.015, 0.04), hints=hints)


@dataclass
class Repertoire:
    """The walks to draw from. Its lists may be replaced while an environment is running.

    It has no generated walks: the rare losses in those drown what the site has to teach.
    """

    setup: CameraSetup
    rng: Random
    known: Sequence[Walk] = ()
    current: Sequence[Walk] = ()  # of the person who is there now
    _standing: Walk = field(default=Walk(np.tile((5.0, 0.0, -1.0), (30, 1)), (0.25, 0.85)), init=False)
    _charted: Sequence[Walk] | None = field(default=None, init=False)

    def __call__(self) -> Episode:
        if self._charted is not self.known:
            # A walk that found itself in memory would teach blind trust, so each has one without its own fold.
            folds = ([walk for walk in self.known if _fold(walk) != fold] for fold in range(_FOLDS))
            self._charted, self._atlases = self.known, [remembering(walks, self.rng) for walks in folds]
        walks = self.current if self.rng.random() < _CURRENT_SHARE else self.known
        walks = walks or self.current or self.known or [self._standing]
        walk = walks[int(self.rng.integers(len(walks)))]
        return varied(walk, self.setup, self._atlases[_fold(walk)], self.rng)


def _fold(walk: Walk) -> int:
    return len(walk.path) % _FOLDS
