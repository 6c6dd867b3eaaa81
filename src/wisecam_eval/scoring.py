"""Scores a closed loop against the truth."""

import math
from collections import deque
from dataclasses import dataclass, field

from wisecam_core import Angles, Box, Lens
from wisecam_core.geometry import angle_between, box_middle, clip_box, overlap
from wisecam_eval.closed_loop import ClosedLoop
from wisecam_eval.steering import LOST_AFTER
from wisecam_sim.box_world import VISIBLE_SHARE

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
    cpu_seconds: float = 0.0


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


def score_loop(loop: ClosedLoop, seconds: float, until_lost: bool = False) -> Outcome:
    outcome = (judge := _Judge(loop.camera.lens)).outcome
    for frame, report, _, truth, cpu_seconds in loop.run(seconds):
        box = report.sighting.box if report.sighting else None
        judge.note(frame.stamp, loop.camera.frame_period, truth.gaze, truth.exposure.people, box)
        outcome.cpu_seconds += cpu_seconds
        if until_lost and outcome.lost_at:
            break
    usage, head = loop.driver.meter.usage, loop.pipeline.head
    outcome.moves, outcome.joules = usage.moves, usage.joules(head.move_power, head.start_energy)
    return outcome
