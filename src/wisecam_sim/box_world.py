"""Many cameras at once, each watching one walker as a noisy box. No pixels, so it is fast.

A world's clock is its motors': a goal acts at once, and what is seen is the whole delay old. To a
controller that is the same as a command delay plus a video delay, and it lets a reward follow its action.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wisecam_core import Rig, motor
from wisecam_core.arrays import Array, Random
from wisecam_core.geometry import from_plane
from wisecam_sim.walks import SAMPLE_PERIOD

FRAMED_SHARE = 0.9  # of the person in the picture, to count as framed
VISIBLE_SHARE = 0.5  # of the person in the picture, to be seen at all
_GAZES_KEPT = 64
_FILLS_THE_FRAME = 1.6  # a person who covers this much of the frame's span of 2 is as framed as can be


@dataclass(frozen=True)
class Episode:
    """One walker before one camera."""

    rig: Rig
    path: Array  # the body's middle from the lens (ahead, left, up), every SAMPLE_PERIOD
    frame_period: float = 0.1
    body: tuple[float, float] = (0.25, 0.85)  # half-width and half-height, m
    box_noise: float = 0.03  # deviation of each edge, as a share of the box
    miss_chance: float = 0.02


class NoisyBoxes(NamedTuple):
    time: Array
    gaze: Array
    target: Array  # centroid pan, tilt; boundary point pan, tilt
    seen: Array


class BoxWorld:
    """Arrays have one row for each camera. Pairs are (pan, tilt), and edges are (left, up) within ±1."""

    def __init__(self, count: int, longest: float, rng: Random) -> None:
        self.rng = rng
        self._rows = np.arange(count)
        self._paths = np.zeros((count, round(longest / SAMPLE_PERIOD) + 2, 3), np.float32)
        self._gazes = np.zeros((count, _GAZES_KEPT, 2))
        self._newest = 0
        self.time, self.walk_ends, self.delay, self.period = np.zeros((4, count))
        self._box_noise, self._miss_chance = np.zeros((2, count))
        self.speed, self.acceleration, self.move_power, self.start_energy = np.ones((4, count, 1))
        self.gaze, self.velocity, self.goal, self.lowest, self.highest = np.zeros((5, count, 2))
        self.view, self.body, self.move_left = np.ones((3, count, 2))

    def begin(self, rows: Array, episodes: Sequence[Episode]) -> None:
        """Start these cameras afresh, at rest and facing their walkers."""
        for row, episode in zip(rows, episodes, strict=True):
            rig, path = episode.rig, episode.path[: self._paths.shape[1]]
            self._paths[row, : len(path)], self._paths[row, len(path) :] = path, path[-1]
            self.time[row] = self.delay[row] = rig.delay
            self.walk_ends[row] = len(path) * SAMPLE_PERIOD
            self.period[row], self.body[row], self.view[row] = episode.frame_period, episode.body, (rig.hfov, rig.vfov)
            self._box_noise[row], self._miss_chance[row] = episode.box_noise, episode.miss_chance
            self.speed[row], self.acceleration[row] = rig.speed, rig.acceleration
            self.move_power[row], self.start_energy[row] = rig.move_power, rig.start_energy
            self.lowest[row], self.highest[row] = zip(rig.pan_range, rig.tilt_range, strict=True)
        facing = np.clip(bearing(self._paths[rows, 0]), self.lowest[rows], self.highest[rows])
        self.gaze[rows], self.goal[rows], self._gazes[rows] = facing, facing, facing[:, None]
        self.velocity[rows] = self.move_left[rows] = 0.0

    def advance(self, goal: Array) -> motor.Motion:
        """Turn toward `goal` for one frame period."""
        self.goal = np.clip(goal, self.lowest, self.highest)
        motion = motor.advance(self.gaze, self.velocity, self.goal, self.speed, self.acceleration, self.period[:, None])
        self.gaze, self.velocity, self.move_left = motion.angle, motion.velocity, motion.remaining
        self.time = self.time + self.period
        self._newest = (self._newest + 1) % _GAZES_KEPT
        self._gazes[:, self._newest] = self.gaze
        return motion

    def places(self, times: Array) -> Array:
        """The walkers at (cameras, moments) times, as (cameras, moments, 3)."""
        length = self._paths.shape[1]
        samples = np.clip(times / SAMPLE_PERIOD, 0, length - 1.001).astype(np.float32)
        before = samples.astype(int)
        share = (samples - before.astype(np.float32))[..., None]
        flat, index = self._paths.reshape(-1, 3), before + self._rows[:, None] * length
        return flat.take(index, axis=0) * (1 - share) + flat.take(index + 1, axis=0) * share

    def edges(self, gaze: Array, places: Array) -> tuple[Array, Array]:
        """The low and high edges of the walkers' boxes, unclipped, as (cameras, moments, 2) each."""
        turn, body = gaze.astype(np.float32).T[..., None], self.body.astype(np.float32)
        (cos_pan, cos_tilt), (sin_pan, sin_tilt) = np.cos(turn), np.sin(turn)
        x, y, z = np.moveaxis(places, -1, 0)
        radius, half_height = body[:, :1], body[:, 1:]
        forward, left = x * cos_pan + y * sin_pan, y * cos_pan - x * sin_pan
        level = np.stack([z - half_height, z + half_height])  # feet, head
        depth = np.maximum(forward * cos_tilt + level * sin_tilt, 0.05)
        middle = np.stack([left / depth, (level * cos_tilt - forward * sin_tilt) / depth], axis=-1)
        middle[depth <= 0.05] = 50.0  # behind the lens
        girth = np.stack([radius / depth, radius * np.abs(sin_tilt) / depth], axis=-1)
        frame = np.tan(self.view / 2).astype(np.float32)[:, None]
        return np.minimum(*(middle - girth)) / frame, np.maximum(*(middle + girth)) / frame

    def share_in_view(self, gaze: Array | None = None) -> Array:
        """How much of each walker is in the picture now, or would be at another gaze."""
        edges = self.edges(self.gaze if gaze is None else gaze, self.places(self.time[:, None]))
        return _share_in_view(*edges)[:, 0]

    def look(self) -> NoisyBoxes:
        """What the controllers are shown now."""
        time, frames_ago = self.time - self.delay, self.delay / self.period
        whole = frames_ago.astype(int)
        newer, older = (self._gazes[self._rows, (self._newest - whole - back) % _GAZES_KEPT] for back in (0, 1))
        gaze = newer + (older - newer) * (frames_ago - whole)[:, None]
        low, high = (edge[:, 0] for edge in self.edges(gaze, self.places(time[:, None])))
        seen = (_share_in_view(low, high) >= VISIBLE_SHARE) & (self.rng.random(len(time)) >= self._miss_chance)
        noise = self.rng.standard_normal((2, *low.shape)) * self._box_noise[:, None] * np.minimum(high - low, 2)
        low, high = np.clip((low, high) + noise, -1, 1) * np.tan(self.view / 2)
        outer = np.where(np.abs(low) > np.abs(high), low, high)
        target = np.column_stack([*from_plane(*gaze.T, *((low + high) / 2).T), *from_plane(*gaze.T, *outer.T)])
        return NoisyBoxes(time, gaze, target, seen)


def bearing(places: Array) -> Array:
    x, y, z = np.moveaxis(places, -1, 0)
    return np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1)


def framing_margin(low: Array, high: Array) -> Array:
    """On each axis, how far the box may still move before it is no longer framed; negative beyond."""
    needed = FRAMED_SHARE * np.minimum(high - low, _FILLS_THE_FRAME)
    return np.minimum(1 - low, high + 1) - needed


def _share_in_view(low: Array, high: Array) -> Array:
    inside = np.minimum(high, 1) - np.maximum(low, -1) + 1e-6
    share = np.clip(inside / np.clip(high - low, 1e-6, _FILLS_THE_FRAME), 0, 1)
    return np.minimum(share[..., 0], share[..., 1])
