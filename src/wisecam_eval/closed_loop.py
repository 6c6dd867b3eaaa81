"""The whole system in lock-step, with real pixels: camera, eyes, policy and motors, scored against the truth."""

from __future__ import annotations

import itertools
import math
import time
from collections import deque
from dataclasses import dataclass, field

from wisecam_core import Angles, Box, Lens, Rig
from wisecam_core.geometry import angle_between, box_middle, clip_box, overlap
from wisecam_core.head import ModelledHead
from wisecam_eval.eyes import Eyes
from wisecam_eval.steering import LOST_AFTER
from wisecam_policy.supervisor import Supervisor
from wisecam_sim.box_world import VISIBLE_SHARE
from wisecam_sim.scene import VirtualCamera
from wisecam_vision.intake import RawFrame, take_in

ON_PERSON = 0.3  # intersection over union
STRAYED_AFTER = 3.0  # s of walking with no box on the person
_WALKING = 0.25  # of their own size a second


@dataclass
class Outcome:
    seconds: float = 0.0
    frames: int = 0
    boxes: int = 0  # frames with a box
    on_someone: int = 0
    on_first: int = 0  # on the person who was followed first
    first_present: int = 0  # frames since then in which that person existed, in view or not
    switches: int = 0  # to someone else, while the one before was in view
    lost_at: float | None = None
    moves: int = 0
    joules: float = 0.0
    seeing_seconds: float = 0.0  # of CPU


@dataclass
class _Judge:
    lens: Lens
    outcome: Outcome = field(default_factory=Outcome)
    first: int | None = None
    current: int | None = None
    out_for: float = 0.0
    strayed_for: float = 0.0
    trail: deque[tuple[float, Angles]] = field(default_factory=lambda: deque(maxlen=5))

    def note(self, now: float, period: float, gaze: Angles, people: dict[int, Box], box: Box | None) -> None:
        outcome = self.outcome
        showing = {person: clip_box(truth, self.lens.width, self.lens.height) for person, truth in people.items()}
        fits = {person: fit for person, truth in showing.items() if box and (fit := overlap(box, truth)) >= ON_PERSON}
        on = self.current if self.current in fits else max(fits, key=fits.__getitem__, default=None)
        in_view = {one for one, part in showing.items() if _area(part) >= VISIBLE_SHARE * _area(people[one])}
        outcome.seconds, outcome.frames = now + period, outcome.frames + 1
        outcome.boxes += box is not None
        if on is not None:
            outcome.on_someone += 1
            outcome.switches += on != self.current and self.current in in_view
            self.current = on
            if self.first is None:
                self.first = on
        outcome.first_present += self.first in people
        outcome.on_first += on is not None and on == self.first
        wanted = min(people, default=None) if self.first is None else self.first
        if wanted is not None:
            self.out_for = 0.0 if wanted in in_view or on == wanted else self.out_for + period
            walks = wanted in people and self._walks(now, gaze, people[wanted])
            self.strayed_for = 0.0 if on == wanted else self.strayed_for + period * walks
            if outcome.lost_at is None and (self.out_for >= LOST_AFTER or self.strayed_for >= STRAYED_AFTER):
                outcome.lost_at = now

    def _walks(self, now: float, gaze: Angles, truth: Box) -> bool:
        self.trail.append((now, self.lens.to_angles(gaze, *box_middle(truth))))
        then, place = self.trail[0]
        distance = angle_between(place, self.trail[-1][1]) * self.lens.fx
        return distance > _WALKING * math.sqrt(_area(truth)) * (now - then)


def _area(box: Box) -> float:
    return box[2] * box[3]


def run_loop(
    camera: VirtualCamera,
    eyes: Eyes,
    supervisor: Supervisor | None,
    rig: Rig,
    home: Angles,
    seconds: float,
    until_lost: bool = False,
) -> Outcome:
    """With no supervisor the camera stays at home."""
    # A command that waits for both delays acts at the same moment as one made from a delayed frame.
    head, judge = ModelledHead(rig.speed, rig.acceleration, rig.delay, home), _Judge(camera.lens)
    outcome = judge.outcome
    for number in itertools.count():
        now = number * camera.frame_period
        gaze = head.pose(now)
        if now >= seconds or (until_lost and outcome.lost_at) or (exposure := camera.expose(now, gaze)) is None:
            break
        began = time.process_time()
        seen = eyes.see(take_in(RawFrame(exposure.picture, now, camera.model)), gaze)
        outcome.seeing_seconds += time.process_time() - began
        if supervisor and (goal := supervisor.decide(seen.observation, seen.target).angles):
            head.turn_to(rig.clamp(goal), now)
        judge.note(now, camera.frame_period, gaze, exposure.people, seen.box)
    outcome.moves, outcome.joules = head.usage.moves, head.usage.joules(rig.move_power, rig.start_energy)
    return outcome
