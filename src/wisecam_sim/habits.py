"""Generated sites: floors with doors, open sides and the routes that people prefer between them."""

import numpy as np

from wisecam_core.arrays import Array, Random
from wisecam_sim.walks import Routes, generate_walks

_STOPS = 8  # of a route, with its beginning and end
_LONGEST = 60.0  # s


def generate_sites(rng: Random, floors: Array, people: Array, habit: float | None = None) -> list[list[Array]]:
    """For each floor, the walks of that many people, each until they leave.

    `habit` is the share who keep to the site's routes; by default it differs from one site to the next.
    """
    habits = np.clip(rng.uniform(-0.15, 1.8, len(floors)), 0, 1) if habit is None else np.full(len(floors), habit)
    stops, waits = map(np.concatenate, zip(*map(_routes, [rng] * len(floors), floors, people, habits), strict=True))
    pausing = np.repeat(0.8 * rng.random(len(floors)) ** 4, people)
    walks = generate_walks(rng, np.repeat(floors, people, axis=0), _LONGEST, pausing, routes=Routes(stops, waits))
    each = (walk[np.isfinite(walk[:, 0])] for walk in walks)
    return [[next(each) for _ in range(count)] for count in people]


def _routes(rng: Random, floor: Array, people: int, habit: float) -> tuple[Array, Array]:
    """Whoever does not keep to a common route has one of their own."""
    common = int(rng.integers(1, 9))
    gates, widths = _gates(rng, floor, known := int(rng.integers(2, 8)) + 4 * people)
    known -= 4 * people
    ends = np.vstack([rng.integers(known, size=(common, 4)), np.arange(known, len(gates)).reshape(-1, 4)])
    # Of three ways out, the farthest: people cross a floor.
    far = np.hypot(*(gates[ends[:, 1:]] - gates[ends[:, :1]]).T).argmax(axis=0)
    ends = np.column_stack([ends[:, 0], ends[np.arange(len(ends)), 1 + far]])
    stops, waits = _with_detours(rng, floor, gates[ends], lingering=0.9 if floor.max() < 3 else rng.random() ** 3)

    route = rng.choice(common, people, p=rng.dirichlet(np.full(common, 1.5)))
    route = np.where(rng.random(people) < habit, route, common + np.arange(people))
    stops, waits = stops[route], waits[route] * rng.exponential(1, (people, _STOPS))
    # Those who come in on the left of a wide way mostly stay there.
    along = np.linspace(0, 1, _STOPS)[:, None]
    lane = rng.uniform(-1, 1, (people, 1, 1)) + rng.normal(0, rng.uniform(0.1, 0.6), (people, 1, 1)) * along
    aside = lane.clip(-1.1, 1.1) * (widths[ends[route, :1]] * (1 - along) + widths[ends[route, 1:]] * along)
    scatter = np.exp(rng.uniform(np.log(0.05), np.log(0.2 + 0.1 * floor.max()), (len(ends), _STOPS, 1)))
    stops += aside + scatter[route] * rng.standard_normal(stops.shape)
    back = rng.random(people) < rng.uniform(0, 0.5)
    stops[back], waits[back] = stops[back, ::-1], waits[back, ::-1]
    return stops.clip(-floor - 0.8, floor + 0.8), waits


def _gates(rng: Random, floor: Array, count: int) -> tuple[Array, Array]:
    """Places, mostly on the floor's edge, and the half-width of each as a vector: from a door's to a whole side's."""
    across = np.eye(2)[(rng.random(count) < 0.6).astype(int)]  # the axis that its side lies across
    share = np.where(rng.random((count, 1)) < 0.5, 0.0, rng.random((count, 1)))
    depth = rng.choice([-1, 1], (count, 1)) * np.where(rng.random((count, 1)) < 0.12, rng.random((count, 1)), 1)
    places = floor * (across * depth + (1 - across) * (1 - share) * rng.uniform(-1, 1, (count, 1)))
    return places, (1 - across) * (0.3 + share * floor)


def _with_detours(rng: Random, floor: Array, ends: Array, lingering: float) -> tuple[Array, Array]:
    """Stops from one end to the other, NaN where a route has fewer, and the usual wait at each."""
    count, along = len(ends), np.linspace(0, 1, _STOPS)[:, None]
    stops = ends[:, :1] * (1 - along) + ends[:, 1:] * along
    length = np.hypot(*(ends[:, 1] - ends[:, 0]).T)[:, None, None]
    stops[:, 1:-1] += rng.normal(0, 0.12, (count, _STOPS - 2, 2)) * length
    is_errand = (rng.random((count, 1)) < lingering) | (length[:, 0] < 3)
    is_errand = is_errand & (rng.random((count, _STOPS)) < rng.uniform(0.2, 1, (count, 1)))
    is_errand[:, [0, -1]] = False
    stops[is_errand] = rng.uniform(-1, 1, (is_errand.sum(), 2)) * floor
    is_used = is_errand | (rng.random((count, _STOPS)) < 0.1)
    is_used[:, [0, -1]] = True
    stops[~is_used] = np.nan
    waits = rng.uniform(0.5, 7, (count, _STOPS)) * (rng.random((count, _STOPS)) < np.where(is_errand, 0.45, 0.06))
    return stops, waits * is_used
