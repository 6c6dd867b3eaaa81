"""Where the experiments take place: walks, and the camera's place among them."""

import math

import numpy as np

from wisecam_core import Rig
from wisecam_core.arrays import Array
from wisecam_sim.box_world import Episode
from wisecam_sim.habits import generate_sites
from wisecam_sim.places import room
from wisecam_sim.walks import SAMPLE_PERIOD, generate_walks

_HALF_HEIGHT = 0.85  # m
_WALL_MOUNT = 2.8
_POLE_MOUNT, _CIRCLE = 4.0, 20.0
_PASSING_SECONDS = 120.0


def _episode(rig: Rig, walk: Array, mount: float, **details: object) -> Episode:
    return Episode(rig, np.column_stack([walk, np.full(len(walk), _HALF_HEIGHT - mount)]), **details)  # type: ignore[arg-type]


def room_episodes(rig: Rig, walkers: int, seconds: float, seed: int) -> list[Episode]:
    rng = np.random.default_rng(seed)
    place = room(rng)
    walks = generate_walks(rng, np.tile(place.floor_half_size, (walkers, 1)), seconds, pausing=0.45)
    return [_episode(rig, walk, place.lens_height) for walk in walks]


def circle_episodes(rig: Rig, walkers: int, seconds: float, seed: int) -> list[Episode]:
    """Until they leave a circle of 20 m around the camera's pole. As in the paper, each is a point."""
    floors = np.full((walkers, 2), _CIRCLE / np.sqrt(2))
    walks = generate_walks(np.random.default_rng(seed), floors, min(seconds, _PASSING_SECONDS), passing=0.7)
    return [_episode(rig, _until(walk, np.hypot(*walk.T) > _CIRCLE), _POLE_MOUNT, body=(0.02, 0.02)) for walk in walks]


def passers_by(walkers: int, seconds: float, seed: int) -> list[Array]:
    floors = np.tile((3.5, 9.0), (walkers, 1))
    walks = generate_walks(np.random.default_rng(seed), floors, min(seconds, _PASSING_SECONDS / 2), passing=0.7)
    return [_until(walk, (np.abs(walk) > floors[0] + 0.8).any(axis=1)) for walk in walks]


def regulars(sites: int, people: int, seed: int) -> list[list[Array]]:
    """The walks at yards of all shapes, where four in five people keep to the yard's own routes."""
    rng = np.random.default_rng(seed)
    return generate_sites(rng, rng.uniform((2.0, 5.0), (5.0, 12.0), (sites, 2)), np.full(sites, people), habit=0.8)


def pieces(walk: Array) -> list[Array]:
    """All walks run side by side, so one long one would hold up the rest."""
    return np.array_split(walk, math.ceil(len(walk) * SAMPLE_PERIOD / _PASSING_SECONDS - 1e-9))


def wall_episodes(rig: Rig, walks: list[Array]) -> list[Episode]:
    """The camera is on a wall along the long side of the walks, and farther back the narrower its view."""
    points = np.concatenate(walks)
    middle = np.median(points, axis=0)
    along = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][0]
    along *= np.sign(along[np.abs(along).argmax()])
    axes = np.array([(along[1], -along[0]), along]).T
    stand_back = 1.5 if rig.hfov > np.radians(50) else 6.0
    offset = stand_back - np.percentile((points - middle) @ axes[:, 0], 0.5), 0.0
    return [_episode(rig, (walk - middle) @ axes + offset, _WALL_MOUNT) for walk in walks]


def _until(walk: Array, gone: Array) -> Array:
    return walk[: max(int(gone.argmax()), round(3 / SAMPLE_PERIOD))] if gone.any() else walk
