"""The vectorised Gymnasium environments: a shared base, and the one that the `wisecam` actor learns in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wisecam_core.arrays import Array, Random
from wisecam_policy import layout
from wisecam_policy.actors import FRAME_PERIODS
from wisecam_policy.layout import HORIZONS
from wisecam_policy.travel import other_way_round, swings_now
from wisecam_sim import box_world
from wisecam_sim.box_world import BoxWorld, Episode
from wisecam_sim.walks import SAMPLE_PERIOD
from wisecam_training.episodes import LONGEST_TAKE, RandomEpisodes
from wisecam_training.foresight import Situation, foresight, sweeps
from wisecam_training.hints import HINT_PERIOD
from wisecam_training.sites import SiteEpisodes

Observations = dict[str, Array]
TakeSource = Callable[[Random], Callable[[], Episode]]

GIVEN_UP_AFTER = 2.0  # s out of sight that end an episode
# Of a typical move, for each new goal of an axis. Without it the actor learns to creep in short moves and to amend
# them under way, which is cheap in the model and not on a real head.
_ORDER = 0.05
_WHILE_SWINGING = 0.15  # of the usual prices; at the full ones, giving up would be cheaper than a long swing
_MISSED_FOR = 1.0  # s that a controller goes on after its walker has left, not knowing that they have

# What an `economy` asks: never lose them at 0, frame them at 0.5, keep them in sight around 0.75, hardly move at 1.
_ECONOMIES = (0.0, 0.5, 0.7, 0.8, 1.0)
_PRICES = np.log(
    [
        (0.12, 1.0, 1.0, 1.0, 1.5),  # a typical move
        (1.5, 1.6, 0.2, 0.15, 0.1),  # a second badly framed
        (8.0, 8.0, 10.0, 8.0, 0.5),  # a second out of sight
    ]
)


def prices(economy: Array, hfov: Array) -> Array:
    """Of a move, of bad framing and of being out of sight.

    In a wide view people linger at the edge, so it takes a higher price there to frame as well.
    """
    move, framing, sight = np.exp([np.interp(economy, _ECONOMIES, row) for row in _PRICES])
    return np.array([move, framing * np.minimum(hfov, 1.25) ** 2, sight])


def unbounded(*shape: int) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, shape, np.float32)


class WalkerEnv(VectorEnv[Observations, Array, Array], ABC):
    """Cameras that each follow one walker after another. A finished one restarts on its next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    sees_them_off = False  # whether an episode lasts until the controller can know that its walker has left

    def __init__(self, num_envs: int, episodes: TakeSource = RandomEpisodes, whole_walks: bool = False) -> None:
        self.num_envs, self._take_source, self._whole_walks = num_envs, episodes, whole_walks
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observations, dict[str, Any]]:
        super().reset(seed=seed)
        self._next_episode = self._take_source(self.np_random)
        self.world = BoxWorld(self.num_envs, LONGEST_TAKE, self.np_random)
        self._ends, self._out_of_sight, self._swing_ends = np.zeros((3, self.num_envs))
        self._done = np.ones(self.num_envs, bool)
        return self._restart_and_look(), {}

    def step(self, actions: Array) -> tuple[Observations, Array, Array, Array, dict[str, Any]]:
        world, live = self.world, ~self._done
        joules = world.advance(self._goals(actions)).joules(world.move_power, world.start_energy).sum(axis=1)
        is_there = (world.time < world.walk_ends) | (not self.sees_them_off)
        share, seconds = np.where(is_there, world.share_in_view(), 1.0), world.period.copy()
        # A swing through the dead sector is blind, but it is not giving up.
        unexcused = seconds * (world.time > self._swing_ends)
        self._out_of_sight = (self._out_of_sight + unexcused) * (share < box_world.VISIBLE_SHARE)
        lost, over = live & (self._out_of_sight >= GIVEN_UP_AFTER), live & (world.time >= self._ends)
        ended = lost | (over & ~is_there)
        observations = self._restart_and_look()
        rewards = self._rewards(actions, joules, share, lost, seconds) * live
        self._done = lost | over
        framed = share >= box_world.FRAMED_SHARE
        infos = {"joules": joules * live, "framed": framed, "seconds": seconds * is_there, "escaped": lost}
        return observations, rewards.astype(np.float32), ended, over & ~ended, infos

    def _restart_and_look(self) -> Observations:
        world, fresh = self.world, np.flatnonzero(self._done)
        world.begin(fresh, episodes := [self._next_episode() for _ in fresh])
        cut = self.np_random.uniform(12.0, LONGEST_TAKE - HORIZONS[-1], len(fresh))
        ends = world.walk_ends + self.sees_them_off * (world.delay + _MISSED_FOR)
        self._ends[fresh] = np.where(self._whole_walks | (world.walk_ends[fresh] < cut), ends[fresh], cut)
        self._out_of_sight[fresh], self._swing_ends[fresh], self._done[fresh] = 0.0, 0.0, False
        self._begin(fresh, episodes)
        return self._observe(world.look(), fresh)

    def _begin(self, fresh: Array, episodes: Sequence[Episode]) -> None:
        pass

    @abstractmethod
    def _goals(self, actions: Array) -> Array: ...

    @abstractmethod
    def _observe(self, sightings: box_world.NoisyBoxes, fresh: Array) -> Observations: ...

    @abstractmethod
    def _rewards(self, actions: Array, joules: Array, share: Array, lost: Array, seconds: Array) -> Array: ...


class TrackingEnv(WalkerEnv):
    """An action is the change of each axis's goal, in radians; 0 holds. Rewards count typical moves."""

    sees_them_off = True
    caution = 1.0  # multiplies the price of bad framing
    single_action_space = unbounded(2)
    single_observation_space = spaces.Dict(
        {name: unbounded(*shape) for name, shape in layout.SHAPES["wisecam"].items()}
    )

    def __init__(
        self,
        num_envs: int,
        episodes: TakeSource = SiteEpisodes,
        whole_walks: bool = False,
        economy: float | None = None,
    ) -> None:
        """Without an `economy`, each episode draws its own."""
        super().__init__(num_envs, episodes, whole_walks)
        self._fixed_economy = economy
        self._sightings = layout.History(num_envs, kept=32)
        self._since, self._step, self._last_centroid = np.zeros((3, num_envs, 2))
        self._was_seen = np.zeros(num_envs, bool)
        self._economy, self._swinging = np.zeros(num_envs), np.zeros(num_envs, bool)
        self._usual_period, self._felt_period, self._unseen_for = np.zeros((3, num_envs))
        self._prices = np.zeros((3, num_envs))
        self._hints = np.zeros((num_envs, round(LONGEST_TAKE / HINT_PERIOD) + 1, layout.HINT_SIZE), np.float32)
        self._sweeps = np.zeros((num_envs, round(LONGEST_TAKE / SAMPLE_PERIOD), 4), np.float32)

    def _begin(self, fresh: Array, episodes: Sequence[Episode]) -> None:
        for row, episode in zip(fresh, episodes, strict=True):
            hints = layout.NO_HINT if episode.hints is None else episode.hints[: self._hints.shape[1]]
            self._hints[row, : len(hints)], self._hints[row, len(hints) :] = hints, hints[-1]
            sweep = sweeps(episode.path[: self._sweeps.shape[1]], episode.body)
            self._sweeps[row, : len(sweep)], self._sweeps[row, len(sweep) :] = sweep, sweep[-1]
        # Half of all training is near the default.
        drawn = np.where(
            self.np_random.random(len(fresh)) < 0.45,
            self.np_random.normal(0.5, 0.05, len(fresh)),
            self.np_random.uniform(-0.15, 1.07, len(fresh)),
        )
        self._economy[fresh] = drawn.clip(0, 1) if self._fixed_economy is None else self._fixed_economy
        self._prices[:, fresh] = prices(self._economy[fresh], self.world.view[fresh, 0])
        self._usual_period[fresh] = self.world.period[fresh]

    def _goals(self, actions: Array) -> Array:
        world, is_asked = self.world, ~self._swinging & (self._unseen_for <= layout.BLIND_FOR)
        goal = np.clip(world.goal + actions * is_asked[:, None], world.lowest, world.highest)
        swings, pan = other_way_round(
            self._last_centroid.T, world.goal[:, 1], (world.lowest[:, 0], world.highest[:, 0]), world.view.T
        )
        is_time = swings_now(self._economy, self.sighted.seen, self._just_vanished)
        if (swings := swings & is_time & ~self._swinging).any():
            seconds = np.abs(pan - world.goal[:, 0]) / world.speed[:, 0] + (world.speed / world.acceleration)[:, 0]
            goal[swings] = np.column_stack([pan, world.goal[:, 1]])[swings]
            self._swing_ends[swings], self._swinging[swings] = (world.time + seconds)[swings], True
        moved = goal != world.goal
        self._orders = moved.sum(axis=1)
        self._step = np.where(moved, goal - world.goal, self._step)
        idles = self._is_calm & ~moved.any(axis=1)
        world.period = np.maximum(self._usual_period, world.flaws.idle_period * idles)
        self._since = np.minimum(self._since * ~moved + world.period[:, None], layout.LONG_AGO)
        return goal

    def _rewards(self, actions: Array, joules: Array, share: Array, lost: Array, seconds: Array) -> Array:
        world = self.world
        bearing = box_world.bearing(world.places(world.time[:, None])[:, 0])
        # Nobody is blamed for a walker whom the travel limits hide.
        toward = np.clip(bearing, world.lowest, world.highest)
        best = np.maximum(
            world.share_in_view(toward), world.share_in_view(np.column_stack([toward[:, 0], world.lowest[:, 1]]))
        )
        badly = np.clip((np.minimum(best, 0.92) - share) / 0.04, 0, 1)
        vanishing = np.clip((np.minimum(best, 0.7) - share) / 0.25, 0, 1) * (seconds + 1.0 * lost)
        badly, vanishing = np.where(world.time > self._swing_ends, 1.0, _WHILE_SWINGING) * (badly, vanishing)
        costs = joules / self._typical_move() + _ORDER * self._orders, badly * self.caution * seconds, vanishing
        return -(self._prices * costs).sum(axis=0)

    def _typical_move(self) -> Array:
        """The joules of a turn by half the view."""
        world = self.world
        seconds = world.view[:, :1] / 2 / world.speed + world.speed / world.acceleration
        return (world.start_energy + world.move_power * seconds)[:, 0]

    def _observe(self, sightings: box_world.NoisyBoxes, fresh: Array) -> Observations:
        world = self.world
        rows = np.column_stack(layout.sighting(sightings.time, sightings.gaze.T, sightings.target.T, world.view.T))
        self._sightings.add(sightings.seen, rows[sightings.seen])
        # As in the controller, a swing takes no orders, and the first sighting after it starts a new history.
        anew = np.union1d(fresh, np.flatnonzero(self._swinging & sightings.seen & (sightings.time >= self._swing_ends)))
        self._sightings.restart(anew, rows[anew])
        self._just_vanished = self._was_seen & ~sightings.seen
        self._just_vanished[fresh], self._was_seen = False, sightings.seen
        self._last_centroid[sightings.seen] = sightings.target[sightings.seen, :2]
        self._since[anew], self._step[anew], self._swinging[anew], self.sighted = layout.LONG_AGO, 0.0, False, sightings
        self._felt_period += 0.2 * (world.period - self._felt_period)
        self._felt_period[anew] = 0.1
        room = np.minimum(np.hstack([world.goal - world.lowest, world.highest - world.goal]), layout.FAR)
        latest, period = self._sightings.latest, self._felt_period.clip(*FRAME_PERIODS)
        self._unseen_for = unseen_for = sightings.time - latest[:, 0]
        state = np.column_stack(
            [
                *(sightings.gaze - world.goal, self._since, self._step, room, world.view, world.goal[:, 1]),
                *((room[:, 0] - room[:, 2]) / 2, unseen_for, world.speed, world.acceleration, world.delay),
                *(layout.start_seconds(world.start_energy, world.move_power), period, self._economy),
            ]
        )
        history = self._sightings.history(world.goal[:, :1])
        due = np.minimum(latest[:, 0] / HINT_PERIOD + 1e-3, self._hints.shape[1] - 1).astype(int)
        hint = layout.hint_from(self._hints[np.arange(self.num_envs), due], world.goal[:, 0])
        # Frames may come seldom while a steady pace would not soon bring the walker to an edge.
        pace = 2 * np.abs(history[:, 0, 1:3] - history[:, 5, 1:3]) / layout.AGES[5] / world.view
        is_far = (latest[:, 5:] + pace * (world.delay[:, None] + 0.7) < 0.92).all(axis=1)
        self._is_calm = is_far & sightings.seen & (history[:, 5, 0] > 0.5) & (sightings.gaze == world.goal).all(axis=1)
        sample = np.minimum(world.time / SAMPLE_PERIOD, self._sweeps.shape[1] - 1).astype(int)
        now = Situation(
            *(room, hint, self._sweeps[np.arange(self.num_envs), sample], self._typical_move(), self._usual_period),
            *(self._economy, unseen_for, self._out_of_sight, self._swinging),
        )
        return {"history": history, "state": state.astype(np.float32), "hint": hint, "foresight": foresight(world, now)}
