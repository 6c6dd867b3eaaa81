"""Episodes at generated sites, with and without habits, on heads and trackers that have real ones' flaws."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wisecam_core.arrays import Array, Random
from wisecam_policy.path_memory import MOST_PATHS
from wisecam_sim.box_world import Episode, Flaws
from wisecam_sim.habits import generate_sites
from wisecam_sim.walks import SAMPLE_PERIOD
from wisecam_training.episodes import HURRIED, LONGEST_TAKE, RandomEpisodes, at_pace, reach_of
from wisecam_training.hints import Body, atlas_of, charts_of, hints_along

_FOLLOWED, _TAKES = 12, 12  # people of each site, and how often each is followed before new sites are made
_STRANGERS = 0.5  # the share of episodes with no memory at all


class SiteEpisodes(RandomEpisodes):
    second_thoughts = 0.03

    def __init__(self, rng: Random, walks: int = 6000) -> None:
        super().__init__(rng, walks)
        self._sites, self._waiting = walks // 20, iter(list[tuple[Episode, bool, bool]]())

    def __call__(self) -> Episode:
        if self._rng.random() < _STRANGERS:
            return self._flawed(super().__call__())
        if not (found := next(self._waiting, None)):
            made = list(self._episodes())
            self._waiting = (made[index % len(made)] for index in self._rng.permutation(_TAKES * len(made)))
            found = next(self._waiting)
        episode, overhead, in_room = found
        # Another head each time, with a view like that which the site was laid out for.
        rig = min((self.rig(overhead, in_room) for _ in range(3)), key=lambda rig: abs(rig.hfov - episode.rig.hfov))
        return self._flawed(self._tracked(rig, episode.path, episode.body, episode.hints))

    def _episodes(self) -> Iterator[tuple[Episode, bool, bool]]:
        rng = self._rng
        picked = rng.integers(len(self._floors), size=self._sites)
        remembered = np.where(
            rng.random(len(picked)) < 0.4,
            np.exp(rng.uniform(0, 3.5, len(picked))),
            rng.uniform(30, MOST_PATHS, len(picked)),
        )
        sites = generate_sites(rng, self._floors[picked], remembered.astype(int) + _FOLLOWED)
        for index, walks in zip(picked, sites, strict=True):
            in_room = index < self._rooms
            rig = self.rig(overhead := in_room or rng.random() < 0.05, in_room)
            scale, back = reach_of(rig) if overhead else 1.0, self._stand_back(rig, self._floors[index, 0], overhead)
            mount, hurry = self._mount(overhead), HURRIED if rng.random() < 0.2 and not in_room else 1.0
            people = [self._person(at_pace(walk, rng.uniform(1, hurry)) * scale + (back, 0), mount) for walk in walks]
            atlas = atlas_of(charts_of(people[_FOLLOWED:], rng, slips=0.3 * rng.random() ** 3))
            for path, body in people[:_FOLLOWED]:
                # Episodes are cut short, so long walks are joined late, or their ends would seldom be met.
                path = path[rng.integers(max(len(path) - round(15 / SAMPLE_PERIOD), 1)) :][
                    : round(LONGEST_TAKE / SAMPLE_PERIOD)
                ]
                if len(path) * SAMPLE_PERIOD > 2:
                    yield Episode(rig, path, body=body, hints=hints_along(path, body, atlas, rng)), overhead, in_room

    def _person(self, walk: Array, mount: float) -> tuple[Array, Body]:
        body = self._rng.uniform(0.2, 0.3), self._rng.uniform(0.74, 0.95)
        return np.column_stack([walk, np.full(len(walk), body[1] - mount)]), body

    def _flawed(self, episode: Episode) -> Episode:
        rig, (*shares, idles, aside) = episode.rig, self._rng.random(7)
        # Each flaw is missing from some heads.
        slow, spread, play, memory, gaps = (max(1.7 * share - 0.7, 0.0) for share in shares)
        flaws = Flaws(
            tilt_speed=1 - 0.5 * slow,
            delay_spread=min(0.12, 0.15 * rig.delay) * spread,
            backlash=min(math.radians(1.5), rig.hfov / 40) * play,
            noise_memory=0.5 * memory,
            gaps=0.08 * gaps,
            idle_period=0.2 + 0.4 * idles if idles < 0.7 else 0.0,
        )
        # A waiting camera first sees people anywhere in its picture.
        pan, tilt = self._rng.uniform(-1, 1, 2) * (0.36 * rig.hfov, 0.15 * rig.vfov) * (aside < 0.5)
        return replace(episode, flaws=flaws, looks_aside=(pan, tilt))
