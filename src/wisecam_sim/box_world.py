"""Many cameras at once, each watching one walker as a noisy box. No pixels, so it is fast.

A world's clock is its motors': a goal acts at once, and what is seen is the whole delay old. To a
controller that is the same as a command delay plus a video delay, and it lets a reward follow its action.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wisecam_core import Angles, Rig, motor
from wisecam_core.arrays import Array, Random
from wisecam_core.geometry import from_plane
from wisecam_sim.walks import SAMPLE_PERIOD

FRAMED_SHARE = 0.9  # of the person in the picture, to count as framed
VISIBLE_SHARE = 0.5  # of the person in the picture, to be seen at all
_GAZES_KEPT = 64
_USUAL_GAP = 0.35  # s
_FILLS_THE_FRAME = 1.6  # a person who covers this much of the frame's span of 2 is as framed as can be


class Flaws(NamedTuple):
    """What a real head and tracker do, and no `Rig` tells."""

    tilt_speed: float = 1.0  # as a share of the rig's speed
    delay_spread: float = 0.0  # s by which a start may come earlier or later
    backlash: float = 0.0  # rad
    noise_memory: float = 0.0  # s for which a box stays wrong in the same way
    gaps: float = 0.0  # times a second that the box is missing for a while; more while the head turns
    idle_period: float = 0.0  # s between frames while nothing is near an edge, if that is longer than usual


@dataclass(frozen=True)
class Episode:
    """One walker before one camera."""

    rig: Rig
    path: Array  # the body's middle from the lens (ahead, left, up), every SAMPLE_PERIOD
    frame_period: float = 0.1
    body: tuple[float, float] = (0.25, 0.85)  # half-width and half-height, m
    box_noise: float = 0.03  # deviation of each edge, as a share of the box
    miss_chance: float = 0.02
    flaws: Flaws = Flaws()  # noqa: RUF009
    looks_aside: Angles = (0.0, 0.0)  # of the walker, at first
    hints: Array | None = None  # from a path memory, for an actor in training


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
        self._gazes = np.zeros((count, _GAZES_KEPT, 5))  # time, the motors' gaze, and the lens's
        self._newest = 0
        self.time, self.walk_ends, self.delay, self.period = np.zeros((4, count))
        self._box_noise, self._miss_chance, self._lag, self._gap_ends = np.zeros((4, count))
        self._noise, self._flaws = np.zeros((2, count, 2)), np.zeros((len(Flaws._fields), count))
        self._lens, self._top_speed, self._waits = np.zeros((3, count, 2))
        self.speed, self.acceleration, self.move_power, self.start_energy = np.ones((4, count, 1))
        self.gaze, self.velocity, self.goal, self.lowest, self.highest = np.zeros((5, count, 2))
        self.view, self.body, self.move_left = np.ones((3, count, 2))

    @property
    def flaws(self) -> Any:
        """`Flaws`, with an array for each."""
        return Flaws(*self._flaws)

    def begin(self, rows: Array, episodes: Sequence[Episode]) -> None:
        """Start these cameras afresh, at rest and facing their walkers."""
        for row, episode in zip(rows, episodes, strict=True):
            rig, path = episode.rig, episode.path[: self._paths.shape[1]]
            self._paths[row, : len(path)], self._paths[row, len(path) :] = path, path[-1]
            self.delay[row], self._flaws[:, row], self.gaze[row] = rig.delay, episode.flaws, episode.looks_aside
            self.walk_ends[row] = len(path) * SAMPLE_PERIOD
            self.period[row], self.body[row], self.view[row] = episode.frame_period, episode.body, (rig.hfov, rig.vfov)
            self._box_noise[row], self._miss_chance[row] = episode.box_noise, episode.miss_chance
            self.speed[row], self.acceleration[row] = rig.speed, rig.acceleration
            self.move_power[row], self.start_energy[row] = rig.move_power, rig.start_energy
            self.lowest[row], self.highest[row] = zip(rig.pan_range, rig.tilt_range, strict=True)
        facing = np.clip(bearing(self._paths[rows, 0]) + self.gaze[rows], self.lowest[rows], self.highest[rows])
        self.gaze[rows], self._lens[rows], self.goal[rows] = facing, facing, facing
        # The part of the delay that varies comes after the goal.
        self.time[rows] = self._lag[rows] = (self.delay - self.flaws.delay_spread)[rows]
        self._gazes[rows] = np.column_stack([np.full(len(rows), -1.0), facing, facing])[:, None]
        self._gazes[rows, self._newest, 0] = self.time[rows]
        self._top_speed[rows] = self.speed[rows] * np.column_stack([np.ones(len(rows)), self.flaws.tilt_speed[rows]])
        self.velocity[rows] = self.move_left[rows] = self._waits[rows] = self._gap_ends[rows] = 0.0

    def advance(self, goal: Array) -> motor.Motion:
        """Turn toward `goal` for one frame period."""
        goal, flaws, seconds = np.clip(goal, self.lowest, self.highest), self.flaws, self.period[:, None]
        if flaws.delay_spread.any():
            waits = self.rng.uniform(0, 2, (len(goal), 1)) * flaws.delay_spread[:, None]
            waits = np.where((goal != self.goal) & (self.move_left == 0), waits, self._waits)
            seconds, self._waits = np.maximum(seconds - waits, 0), np.maximum(waits - seconds, 0)
        motion = motor.advance(self.gaze, self.velocity, goal, self._top_speed, self.acceleration, seconds)
        self.goal, self.gaze, self.velocity, self.move_left = goal, motion.angle, motion.velocity, motion.remaining
        play = flaws.backlash[:, None] / 2
        self._lens, self.time = np.clip(self._lens, self.gaze - play, self.gaze + play), self.time + self.period
        self._newest = (self._newest + 1) % _GAZES_KEPT
        self._gazes[:, self._newest] = np.column_stack([self.time, self.gaze, self._lens])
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
        edges = self.edges(self._lens if gaze is None else gaze, self.places(self.time[:, None]))
        return _share_in_view(*edges)[:, 0]

    def look(self) -> NoisyBoxes:
        """What the controllers are shown now."""
        time, flaws = self.time - self._lag, self.flaws
        gaze, lens = self._gazes_at(time)
        low, high = (edge[:, 0] for edge in self.edges(lens, self.places(time[:, None])))
        seen = (_share_in_view(low, high) >= VISIBLE_SHARE) & (self.rng.random(len(time)) >= self._miss_chance)
        if flaws.gaps.any():
            chance = flaws.gaps * self.period * np.where(self.move_left.any(axis=1), 3, 1)
            begins = (self.rng.random(len(time)) < chance) & (time > 0)
            self._gap_ends[begins] = time[begins] + self.rng.exponential(_USUAL_GAP, begins.sum())
        seen &= (time >= self._gap_ends) & (time < self.walk_ends)
        kept = np.exp(-self.period / (flaws.noise_memory + 1e-9))[:, None]
        self._noise = kept * self._noise + np.sqrt(1 - kept**2) * self.rng.standard_normal(self._noise.shape)
        noise = self._noise * self._box_noise[:, None] * np.minimum(high - low, 2)
        low, high = np.clip((low, high) + noise, -1, 1) * np.tan(self.view / 2)
        outer = np.where(np.abs(low) > np.abs(high), low, high)
        target = np.column_stack([*from_plane(*gaze.T, *((low + high) / 2).T), *from_plane(*gaze.T, *outer.T)])
        return NoisyBoxes(time, gaze, target, seen)

    def _gazes_at(self, time: Array) -> list[Array]:
        """The motors' and the lens's."""
        back = np.minimum((self._gazes[..., 0] > time[:, None]).sum(axis=1), _GAZES_KEPT - 1)
        older, newer = (self._gazes[self._rows, (self._newest - back + on) % _GAZES_KEPT] for on in (0, back > 0))
        share = np.clip((time - older[:, 0]) / np.maximum(newer[:, 0] - older[:, 0], 1e-9), 0, 1)
        return np.hsplit((older + (newer - older) * share[:, None])[:, 1:], 2)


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
