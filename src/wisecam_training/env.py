"""The vectorised Gymnasium environments: a shared base, and the one that the `wisecam` actor learns in."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wisecam_core.arrays import Array, Random
from wisecam_core.geometry import wrap
from wisecam_policy import layout
from wisecam_policy.layout import HORIZONS
from wisecam_policy.travel import other_way_round
from wisecam_sim import box_world
from wisecam_sim.box_world import BoxWorld, Episode
from wisecam_training.episodes import LONGEST_TAKE, RandomEpisodes

Observations = dict[str, Array]
TakeSource = Callable[[Random], Callable[[], Episode]]

GIVEN_UP_AFTER = 2.0  # s out of sight that end an episode
OUT_OF_SIGHT_PRICE = 8.0  # typical moves a second, whatever the economy: giving up must never pay


def framing_price(economy: Array, hfov: Array) -> Array:
    """What a second of bad framing costs, in typical moves.

    In a wide view people linger at the edge, so it takes a higher price there to frame as well.
    """
    return 10.0 * np.minimum(hfov, 1.1) ** 1.5 / 16.0**economy


def unbounded(*shape: int) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, shape, np.float32)


class WalkerEnv(VectorEnv[Observations, Array, Array], ABC):
    """Cameras that each follow one walker after another. A finished one restarts on its next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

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
        share = world.share_in_view()
        # A swing through the dead sector is blind, but it is not giving up.
        unexcused = world.period * (world.time > self._swing_ends)
        self._out_of_sight = (self._out_of_sight + unexcused) * (share < box_world.VISIBLE_SHARE)
        observations = self._restart_and_look()
        lost = live & (self._out_of_sight >= GIVEN_UP_AFTER)
        truncated = live & ~lost & (world.time >= self._ends)
        rewards = self._rewards(actions, joules, share, lost) * live
        self._done = lost | truncated
        infos = {"joules": joules * live, "framed": share >= box_world.FRAMED_SHARE, "seconds": world.period}
        return observations, rewards.astype(np.float32), lost, truncated, infos

    def _restart_and_look(self) -> Observations:
        fresh = np.flatnonzero(self._done)
        self.world.begin(fresh, [self._next_episode() for _ in fresh])
        cut = self.np_random.uniform(12.0, LONGEST_TAKE - HORIZONS[-1], len(fresh))
        self._ends[fresh] = np.minimum(np.inf if self._whole_walks else cut, self.world.walk_ends[fresh])
        self._out_of_sight[fresh], self._swing_ends[fresh], self._done[fresh] = 0.0, 0.0, False
        return self._observe(self.world.look(), fresh)

    @abstractmethod
    def _goals(self, actions: Array) -> Array: ...

    @abstractmethod
    def _observe(self, sightings: box_world.NoisyBoxes, fresh: Array) -> Observations: ...

    @abstractmethod
    def _rewards(self, actions: Array, joules: Array, share: Array, lost: Array) -> Array: ...


class TrackingEnv(WalkerEnv):
    """An action is the change of each axis's goal, in radians; 0 holds. Rewards count typical moves.

    `foresight` shows the walker's true future. It is for the critic alone: a baseline that knows what
    the walker will do takes the walker's whims out of the advantages.
    """

    caution = 1.0  # multiplies the price of bad framing
    single_action_space = unbounded(2)
    single_observation_space = spaces.Dict(
        {name: unbounded(*shape) for name, shape in layout.SHAPES["wisecam"].items()}
    )

    def __init__(
        self,
        num_envs: int,
        episodes: TakeSource = RandomEpisodes,
        whole_walks: bool = False,
        economy: float | None = None,
    ) -> None:
        """Without an `economy`, each episode draws its own."""
        super().__init__(num_envs, episodes, whole_walks)
        self._fixed_economy = economy
        self._sightings = layout.History(num_envs, kept=32)
        self._since, self._step = np.zeros((2, num_envs, 2))
        self._economy, self._swinging = np.zeros(num_envs), np.zeros(num_envs, bool)

    def _goals(self, actions: Array) -> Array:
        world = self.world
        goal = np.clip(world.goal + actions * ~self._swinging[:, None], world.lowest, world.highest)
        swings, pan = other_way_round(
            self.sighted.target.T, world.goal[:, 1], (world.lowest[:, 0], world.highest[:, 0]), world.view.T
        )
        if (swings := swings & self.sighted.seen & ~self._swinging).any():
            seconds = np.abs(pan - world.goal[:, 0]) / world.speed[:, 0] + (world.speed / world.acceleration)[:, 0]
            goal[swings] = np.column_stack([pan, world.goal[:, 1]])[swings]
            self._swing_ends[swings], self._swinging[swings] = (world.time + seconds)[swings], True
        moved = goal != world.goal
        self._step = np.where(moved, goal - world.goal, self._step)
        self._since = np.minimum(self._since * ~moved + world.period[:, None], layout.LONG_AGO)
        return goal

    def _rewards(self, actions: Array, joules: Array, share: Array, lost: Array) -> Array:
        world = self.world
        bearing = box_world.bearing(world.places(world.time[:, None])[:, 0])
        bearing[:, 0] = world.gaze[:, 0] + wrap(bearing[:, 0] - world.gaze[:, 0])
        # Nobody is blamed for a walker whom the travel limits hide.
        toward = np.clip(bearing, world.lowest, world.highest)
        best = np.maximum(
            world.share_in_view(toward), world.share_in_view(np.column_stack([toward[:, 0], world.lowest[:, 1]]))
        )
        badly = np.clip((np.minimum(best, 0.92) - share) / 0.04, 0, 1)
        vanishing = np.clip((np.minimum(best, 0.75) - share) / 0.3, 0, 1) * (world.period + 1.0 * lost)
        framing = badly * self.caution * framing_price(self._economy, world.view[:, 0]) * world.period
        return -joules / self._typical_move() - framing - OUT_OF_SIGHT_PRICE * vanishing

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
        self._since[anew], self._step[anew], self._swinging[anew], self.sighted = layout.LONG_AGO, 0.0, False, sightings
        drawn = self.np_random.triangular(-0.2, 0.5, 1.2, len(fresh)).clip(0, 1)
        self._economy[fresh] = drawn if self._fixed_economy is None else self._fixed_economy
        room = np.minimum(np.hstack([world.goal - world.lowest, world.highest - world.goal]), layout.FAR)
        unseen_for = sightings.time - self._sightings.latest[:, 0]
        state = np.column_stack(
            [
                *(sightings.gaze - world.goal, self._since, self._step, room, world.view, world.goal[:, 1]),
                *((room[:, 0] - room[:, 2]) / 2, unseen_for, world.speed, world.acceleration, world.delay),
                *(layout.start_seconds(world.start_energy, world.move_power), world.period, self._economy),
            ]
        )
        return {
            "history": self._sightings.history(world.goal[:, :1]),
            "state": state.astype(np.float32),
            "foresight": self._foresight(room, unseen_for),
        }

    def _foresight(self, room: Array, unseen_for: Array) -> Array:
        world, count = self.world, self.num_envs
        places = world.places(world.time[:, None] + HORIZONS)
        low, high = world.edges(world.goal, places)
        margins = np.clip(box_world.framing_margin(low, high), -1, 1)
        offsets = box_world.bearing(places) - world.goal[:, None].astype(np.float32)
        offsets[..., 0] -= np.float32(2 * np.pi) * np.round(offsets[..., 0] / np.float32(2 * np.pi))
        offsets /= world.view[:, None].astype(np.float32)
        leftward = offsets[:, 5, :1] >= 0  # left and right are alike, so the critic sees only one
        mirror = np.where(leftward, (1, 1), (-1, 1))
        offsets *= mirror[:, None]
        framed_now = box_world.framing_margin(*world.edges(world.gaze, places[:, :1]))[:, 0]
        typical = self._typical_move()[:, None]
        columns = [
            *(np.tanh(3 * margins).reshape(count, -1), 2 * np.tanh(offsets).reshape(count, -1)),
            *(np.exp(-_first_unframed(margins) / 3), np.tanh(4 * framed_now), np.minimum(high - low, 2)[:, 0]),
            *(world.move_left * world.move_power / typical, world.velocity * mirror / world.speed),
            np.tanh(np.where(leftward, room, room[:, [2, 1, 0, 3]]) / np.tile(world.view, 2) / 2),
            *(world.view - 1, world.goal[:, 1], np.log(world.view[:, :1] / world.speed), 2 * world.delay - 1),
            *(world.speed / world.acceleration * 3, 3 * world.start_energy / typical, 10 * world.period - 1),
            *(4 * self._economy - 2, np.minimum(unseen_for, 2), self._out_of_sight),
            *(world.time < world.delay + 0.5, self._swinging, np.tanh(2 * (world.goal - world.lowest)[:, 1])),
        ]
        return np.column_stack([np.asarray(column, np.float32) for column in columns])


def _first_unframed(margins: Array) -> Array:
    """Seconds until each axis's margin runs out, between the HORIZONS on either side of that."""
    before, after = margins[:, :-1], margins[:, 1:]
    crossing = np.clip(before / np.maximum(before - after, 1e-6), 0, 1)
    times = HORIZONS[:-1, None].astype(np.float32) + crossing * np.diff(HORIZONS)[:, None].astype(np.float32)
    return np.where(after < 0, times, np.float32(1.5 * HORIZONS[-1])).min(axis=1)
