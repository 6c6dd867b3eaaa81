"""What a path memory would suggest along simulated walks.

A hint depends on the walker and not on the steering, so it is worked out beforehand, with box noise of its own.
"""

from collections.abc import Sequence

import numpy as np

from wisecam_core.arrays import Array, Random
from wisecam_policy.atlas import Atlas, chart
from wisecam_policy.trail import Trail
from wisecam_sim.box_world import bearing
from wisecam_sim.walks import SAMPLE_PERIOD

HINT_PERIOD = 2 * SAMPLE_PERIOD  # as a trail takes its points

Body = tuple[float, float]


def trail_of(path: Array, body: Body, rng: Random) -> Trail:
    """As a tracker would have seen it."""
    pan, tilt = bearing(path).T
    sizes = np.array([np.full(len(path), body[0]), body[1] * np.cos(tilt) + body[0] * np.abs(np.sin(tilt))])
    sizes = np.arctan(sizes / np.linalg.norm(path, axis=1))[[0, 1, 1]]
    seen = np.array([pan, tilt, sizes[2]]) + sizes * rng.normal(0, rng.uniform(0.02, 0.06), sizes.shape)
    (*centroid, half_height), *later = seen.T.tolist()
    trail = Trail(0.0, (centroid[0], centroid[1]), half_height)
    for sample, (pan, tilt, half_height) in enumerate(later, 1):
        trail.add(sample * SAMPLE_PERIOD, (pan, tilt), half_height)
    return trail


def charts_of(walks: Sequence[tuple[Array, Body]], rng: Random, slips: float = 0.0) -> list[Array | None]:
    """For the share `slips` the tracker lost the person on the way, and for as many the end was out of sight."""
    cut = ((path[: rng.integers(len(path)) + 1] if rng.random() < slips else path, body) for path, body in walks)
    paths = (trail_of(path, body, rng).path(walked_on=rng.random() < slips) for path, body in cut)
    return [None if path is None else chart(path) for path in paths]


def hints_along(path: Array, body: Body, atlas: Atlas | None, rng: Random) -> Array | None:
    """One for every HINT_PERIOD."""
    return atlas.hints(np.array(trail_of(path, body, rng).points)) if atlas else None


def atlas_of(charts: Sequence[Array | None]) -> Atlas | None:
    return Atlas(kept) if (kept := [one for one in charts if one is not None]) else None
