"""The critic's input, which shows the walker's true future.

A baseline that knows what the walker will do takes the walker's whims out of the advantages. No actor sees it.
"""

from typing import NamedTuple

import numpy as np

from wisecam_core.arrays import Array
from wisecam_core.geometry import wrap
from wisecam_policy.layout import ALIKE, ASKED_AT, HORIZONS, LIKENESS, median
from wisecam_sim.box_world import BoxWorld, bearing, framing_margin


class Situation(NamedTuple):
    """What the environment knows of each camera, and its world does not."""

    room: Array  # as in layout.STATE
    hint: Array
    sweep: Array  # from `sweeps`, for this moment
    typical_move: Array  # J
    usual_period: Array
    economy: Array
    unseen_for: Array
    out_of_sight: Array  # s
    swinging: Array


def sweeps(path: Array, body: tuple[float, float]) -> Array:
    """For each sample, the farthest that the walker will yet reach to the left, up, right and down."""
    (pan, _), distance = bearing(path).T, np.maximum(np.hypot(path[:, 0], path[:, 1]), 0.3)
    pan, half_width = np.unwrap(pan), np.arctan(body[0] / distance)
    head, feet = (np.arctan((path[:, 2] + way * body[1]) / distance) for way in (1, -1))
    return np.maximum.accumulate(np.column_stack([pan + half_width, head, half_width - pan, -feet])[::-1])[::-1]


def foresight(world: BoxWorld, now: Situation) -> Array:
    """New columns go last, so that the critics which users have stored can be padded."""
    places, count = world.places(world.time[:, None] + HORIZONS), len(world.time)
    low, high = world.edges(world.goal, places)
    margins = np.clip(framing_margin(low, high), -1, 1)
    offsets = bearing(places) - world.goal[:, None].astype(np.float32)
    offsets[..., 0] -= np.float32(2 * np.pi) * np.round(offsets[..., 0] / np.float32(2 * np.pi))
    offsets /= world.view[:, None].astype(np.float32)
    leftward = offsets[:, 5, :1] >= 0  # left and right are alike, so the critic sees only one
    mirror = np.where(leftward, (1, 1), (-1, 1))
    offsets *= mirror[:, None]
    framed_now, typical = framing_margin(*world.edges(world.gaze, places[:, :1]))[:, 0], now.typical_move[:, None]
    columns = [
        *(np.tanh(3 * margins).reshape(count, -1), 2 * np.tanh(offsets).reshape(count, -1)),
        *(np.exp(-_first_unframed(margins) / 3), np.tanh(4 * framed_now), np.minimum(high - low, 2)[:, 0]),
        *(world.move_left * world.move_power / typical, world.velocity * mirror / world.speed),
        np.tanh(np.where(leftward, now.room, now.room[:, [2, 1, 0, 3]]) / np.tile(world.view, 2) / 2),
        *(world.view - 1, world.goal[:, 1], np.log(world.view[:, :1] / world.speed), 2 * world.delay - 1),
        *(world.speed / world.acceleration * 3, 3 * world.start_energy / typical, 10 * now.usual_period - 1),
        *(4 * now.economy - 2, np.minimum(now.unseen_for, 2), now.out_of_sight),
        *(world.time < world.delay + 0.5, now.swinging, np.tanh(2 * (world.goal - world.lowest)[:, 1])),
        *_the_end(world, now.hint, leftward[:, 0]),
        5 * world.flaws.gaps + 5 * world.flaws.delay_spread,
        *_way_to_go(world, now),
    ]
    return np.column_stack([np.asarray(column, np.float32) for column in columns])


def _first_unframed(margins: Array) -> Array:
    """Seconds until each axis's margin runs out, between the HORIZONS on either side of that."""
    before, after = margins[:, :-1], margins[:, 1:]
    crossing = np.clip(before / np.maximum(before - after, 1e-6), 0, 1)
    times = HORIZONS[:-1, None].astype(np.float32) + crossing * np.diff(HORIZONS)[:, None].astype(np.float32)
    return np.where(after < 0, times, np.float32(1.5 * HORIZONS[-1])).min(axis=1)


def _the_end(world: BoxWorld, hint: Array, leftward: Array) -> list[Array]:
    """When and where the walk ends, and what the actor is told of that."""
    left, last = world.walk_ends - world.time, bearing(world.places(world.walk_ends[:, None])[:, 0])[:, 0]
    is_hinted, pan, hfov = hint[:, ALIKE] > 0, hint[:, ASKED_AT], world.view[:, 0]
    hinted = np.where(leftward, pan + hint[:, median("left")], hint[:, median("right")] - pan) * is_hinted
    return [
        *(np.tanh((left + world.delay) / 1.5), np.tanh(left), left / 12, left < 0, is_hinted, 2 * hint[:, LIKENESS]),
        *(np.tanh(np.abs(wrap(last - world.goal[:, 0])) / hfov / 2), 2 * np.tanh(hinted / hfov)),
        np.exp(-hint[:, median("seconds")] / 3) * is_hinted,
    ]


def _way_to_go(world: BoxWorld, now: Situation) -> list[Array]:
    """How far the rest of the walk reaches beyond the goal's picture. The best length of a move hangs on that."""
    half_pan = np.arctan(np.tan(world.view[:, 0] / 2) / np.maximum(np.cos(world.goal[:, 1]), 0.3))
    half, is_there = np.column_stack([half_pan, world.view[:, 1] / 2] * 2), world.time < world.walk_ends
    beyond = ((now.sweep - np.hstack([world.goal, -world.goal])) / half - 1) * is_there[:, None]
    more, less = np.maximum(beyond[:, 0], beyond[:, 2]), np.minimum(beyond[:, 0], beyond[:, 2])
    turning = (more.clip(0, 6) + less.clip(0, 6)) * half_pan / world.speed[:, 0] * world.move_power[:, 0]
    return [
        *(np.tanh(8 * more + 0.5), np.tanh(2 * more), np.tanh(4 * (more - 1.6)), more.clip(0, 6) / 2 - 0.5),
        *(np.tanh(6 * less), less.clip(0, 3), turning / now.typical_move - 0.5),
        *(np.tanh(5 * beyond[:, 1::2]), beyond[:, 1::2].clip(0, 2).sum(axis=1)),
    ]
