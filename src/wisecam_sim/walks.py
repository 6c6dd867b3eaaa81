"""Generated walks: people who head for places, drift, change pace, stop and sway."""

from typing import NamedTuple

import numpy as np

from wisecam_core.arrays import Array, Random

SAMPLE_PERIOD = 0.1  # s between the points of a walk


class Routes(NamedTuple):
    stops: Array  # (walks, stops, xy), the first being the start; a stop of NaN is skipped
    waits: Array  # (walks, stops), s


def generate_walks(
    rng: Random,
    floors: Array,
    seconds: float,
    pausing: float | Array | None = None,
    passing: float = 0.0,
    routes: Routes | None = None,
) -> Array:
    """One walk on each floor, as (walks, samples, xy) in metres from the floor's middle.

    `floors` holds each floor's half-depth and half-width. `pausing` is the chance of a pause at a
    destination; by default it differs from one person to the next. The share `passing` enter at an edge,
    cross the floor and walk on. With `routes` people keep to those, and their walks are NaN once they have left.
    """
    count = len(floors)
    usual_speed = np.clip(rng.normal(1.15, 0.3, count), 0.4, 2.0) * np.minimum(0.55 + floors.max(1) / 10, 1)
    pause_chance = rng.uniform(0, 0.9, count) ** 2 if pausing is None else np.full(count, pausing)
    usual_pause = rng.uniform(1.5, 10.0, count)
    agility = SAMPLE_PERIOD / rng.uniform(0.4, 1.4, (count, 1))
    drift = _smooth_noise(rng, round(seconds / SAMPLE_PERIOD), count, 1.5) * rng.uniform(0.02, 0.22, (count, 1))

    place = rng.uniform(-1, 1, (count, 2)) * floors
    destination = _far_destination(rng, place, floors)
    passers = np.flatnonzero(rng.random(count) < passing)
    place[passers] /= np.abs(place[passers] / floors[passers]).max(axis=1, keepdims=True)
    destination[passers] = place[passers] + 10 * (0.7 * _far_destination(rng, place, floors) - place)[passers]
    speed, pause = usual_speed.copy(), np.where(rng.random(count) < 0.3 * pause_chance, usual_pause, 0.0)
    if routes:
        order = np.isnan(routes.stops[..., 0]).argsort(axis=1, kind="stable")
        stops = np.pad(
            np.take_along_axis(routes.stops, order[..., None], 1), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan
        )
        waits, reached = np.take_along_axis(routes.waits, order, 1), np.zeros(count, int)
        place, destination, pause = stops[:, 0], stops[:, 1].copy(), waits[:, 0].copy()
    walks, velocity = np.empty((count, len(drift), 2)), None
    for sample, (veer, hurry) in enumerate(drift.transpose(0, 2, 1)):
        way = destination - place
        heading = np.arctan2(way[:, 1], way[:, 0]) + veer
        pace = speed * np.exp(0.7 * hurry) * (pause <= 0)
        wanted = pace[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
        velocity = wanted if velocity is None else velocity + agility * (wanted - velocity)
        walks[:, sample] = place = place + velocity * SAMPLE_PERIOD
        pause -= SAMPLE_PERIOD
        arrived, whim = np.hypot(*way.T) < 0.6, rng.random(count) / SAMPLE_PERIOD
        if routes:
            # Nobody walks on to a stop that they have just passed by.
            arrived |= (np.hypot(*way.T) < 1.2) & ((way * velocity).sum(axis=1) < 0)
            reached[turn := np.flatnonzero(arrived & (pause <= 0))] += 1
            destination[turn], pause[turn] = stops[turn, reached[turn] + 1], waits[turn, reached[turn]]
            arrived[:] = False
        elif len(turn := np.flatnonzero((arrived | (whim < 1 / 60)) & (pause <= 0))):
            # Counted from where they came from, because people prefer gentle turns.
            destination[turn] = _far_destination(rng, place[turn] - 3 * velocity[turn], floors[turn])
        if len(done := np.flatnonzero((arrived | (whim < 1 / 18)) & (pause <= 0))):
            speed[done] = usual_speed[done] * np.exp(rng.normal(0, 0.15, len(done)))
            pause[done] = rng.exponential(usual_pause[done]) * (rng.random(len(done)) < pause_chance[done])
    sway = _smooth_noise(rng, len(drift), count, 0.5) * (0.005 + 0.07 * rng.random((count, 1)) ** 3)
    return walks + sway.transpose(1, 0, 2)


def _far_destination(rng: Random, place: Array, floors: Array) -> Array:
    """The farther of two random places: people cross a floor more often than they potter on it."""
    first, second = rng.uniform(-1, 1, (2, *place.shape)) * floors
    farther = np.hypot(*(first - place).T) > np.hypot(*(second - place).T)
    return np.where(farther[:, None], first, second)


def _smooth_noise(rng: Random, samples: int, count: int, memory: float) -> Array:
    """(samples, count, 2) of unit noise that forgets itself in about `memory` seconds, with no kinks."""
    keep = np.exp(-2 * SAMPLE_PERIOD / memory)
    lead_in = round(3 * memory / SAMPLE_PERIOD)
    noise = rng.standard_normal((lead_in + samples, count, 2))
    for _ in range(2):
        for sample in range(1, len(noise)):
            noise[sample] += keep * noise[sample - 1]
    return noise[lead_in:] / np.sqrt((1 + keep**2) / (1 - keep**2) ** 3)
