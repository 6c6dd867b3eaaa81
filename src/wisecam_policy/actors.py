"""The two learned controllers: WiseCam's own actor, and the paper's."""

import math
from collections import deque
from pathlib import Path

import numpy as np

from wisecam_core import Angles, Rig
from wisecam_core.arrays import Array
from wisecam_core.geometry import nearest_turn
from wisecam_policy import layout
from wisecam_policy.controller import Controller
from wisecam_policy.glimpse import Glimpse
from wisecam_policy.model_file import LearnedActor, open_actor
from wisecam_policy.travel import near_edges, swings_now

_HINTED_MOVE_AT, _UNHINTED_MOVE_AT, _FORMAT_1_MOVE_AT = 0.6, 0.9, 0.7
LONGEST_DELAY, FRAME_PERIODS = 1.4, (0.06, 0.2)  # s; the actor has met no others


def moves_at(hints: Array) -> Array:
    """For each row, the chance beyond which an axis moves. In training each move is drawn by its chance.

    A higher threshold saves a few moves, and a lower one frames better. With a hint it already bets on people leaving.
    """
    return np.where(hints[:, [layout.ALIKE]] > 0, _HINTED_MOVE_AT, _UNHINTED_MOVE_AT)


class WiseCam(Controller):
    """`economy` runs from 0, never lose them, to 1, hardly move. It may change at any time."""

    narrowest_view, moves_at_the_edge = math.radians(20), True

    def __init__(self, rig: Rig, economy: float = 0.5, model: str | Path | None = None) -> None:
        self._sightings = layout.History(cameras=1, kept=96)
        super().__init__(rig)
        self.economy = economy
        self._configured = open_actor("wisecam", model)
        self.use(None)
        self._start_seconds = float(layout.start_seconds(rig.start_energy, rig.move_power))

    def use(self, learned: LearnedActor | None) -> None:
        self._actor = learned.session if learned else self._configured
        self._takes = [one.name for one in self._actor.get_inputs()]  # an actor of 0.2 takes no hint

    def _forget(self) -> None:
        self._centroid: Angles | None = None
        self._last_sighting = -math.inf
        self._moved_at, self._step = [-np.inf, -np.inf], [0.0, 0.0]

    def _steer(self, glimpse: Glimpse) -> Angles | None:
        if glimpse.centroid is not None:
            (self._sightings.restart if math.isinf(self._last_sighting) else self._sightings.add)(0, glimpse.sighting)
            self._last_sighting = glimpse.time
        if glimpse.time - self._last_sighting > layout.BLIND_FOR:
            return self._last_resort(glimpse)
        inputs = self.inputs(glimpse)
        chances, steps = self._actor.run(None, {name: inputs[name] for name in self._takes})
        goal = list(glimpse.goal)
        move_at = moves_at(inputs["hint"]).item() if "hint" in self._takes else _FORMAT_1_MOVE_AT
        for axis, (chance, step) in enumerate(zip(chances[0].tolist(), steps[0].tolist(), strict=True)):
            if chance > move_at and math.isfinite(step):
                goal[axis] += step
        reachable = self.rig.clamp((goal[0], goal[1]))
        for axis in (0, 1):
            if step := reachable[axis] - glimpse.goal[axis]:
                self._moved_at[axis], self._step[axis] = glimpse.time, step
        return reachable

    def _swings_after(self, glimpse: Glimpse) -> Angles | None:
        before, self._centroid = self._centroid, glimpse.centroid
        is_seen = glimpse.centroid is not None
        return glimpse.centroid or before if swings_now(self.economy, is_seen, bool(before) and not is_seen) else None

    def _last_resort(self, glimpse: Glimpse) -> Angles | None:
        """With no supervisor to search, it turns to someone who was last seen at the edge."""
        last, is_at_rest = self._sightings.latest[0, 1:3].tolist(), math.dist(glimpse.gaze, glimpse.goal) < 0.03
        is_out = any(near_edges(glimpse.goal, (last[0], last[1]), glimpse.view, share=0.55))
        return (nearest_turn(last[0], glimpse.goal[0]), last[1]) if is_at_rest and is_out else None

    def inputs(self, glimpse: Glimpse) -> dict[str, np.ndarray]:
        """The actor's inputs, in the order of `layout.STATE`."""
        (right, left), (down, up), (pan, tilt) = self.rig.pan_range, self.rig.tilt_range, glimpse.goal
        room = [min(distance, layout.FAR) for distance in (pan - right, tilt - down, left - pan, up - tilt)]
        period = min(max(glimpse.period, FRAME_PERIODS[0]), FRAME_PERIODS[1])
        delay = min(glimpse.delay_for(period), LONGEST_DELAY)
        state = (
            *(glimpse.gaze[0] - pan, glimpse.gaze[1] - tilt),
            *[min(glimpse.time - moved_at, layout.LONG_AGO) for moved_at in self._moved_at],
            *(*self._step, *room, *glimpse.view, tilt, (room[0] - room[2]) / 2),
            *(glimpse.time - self._last_sighting, self.rig.speed, self.rig.acceleration),
            *(delay, self._start_seconds, period, self.economy),
        )
        hint = layout.hint_from(layout.NO_HINT if self.memory is None else self.memory.hint, pan)
        return {"history": self._sightings.history(pan), "state": np.array([state], np.float32), "hint": hint}


class Paper(Controller):
    """The actor as published: it sees the last ten frames, and turns by whole units from the gaze."""

    narrowest_view = math.radians(40)

    def __init__(self, rig: Rig, model: str | Path | None = None) -> None:
        super().__init__(rig)
        self._actor = open_actor("paper", model)

    def _forget(self) -> None:
        self._frames: deque[list[float]] = deque(maxlen=layout.PAPER_FRAMES)
        self._last_centroid: Angles | None = None
        self._misses = 0

    def _steer(self, glimpse: Glimpse) -> Angles | None:
        if glimpse.centroid is None:
            self._misses += 1
            return self._last_centroid if self._misses == layout.PAPER_MISSES else None
        self._last_centroid, self._misses = glimpse.centroid, 0
        points = (*glimpse.centroid, *glimpse.boundary)
        frame = [angle - gaze for angle, gaze in zip(points, glimpse.gaze * 2, strict=True)]
        self._frames.extend([frame] * (1 if self._frames else layout.PAPER_FRAMES))
        (chances,) = self._actor.run(None, {"history": np.array([self._frames], np.float32)})
        turn = layout.PAPER_TURNS[chances.argmax()].tolist()
        pan, tilt = (glimpse.gaze[axis] + turn[axis] if turn[axis] else glimpse.goal[axis] for axis in (0, 1))
        return pan, tilt
