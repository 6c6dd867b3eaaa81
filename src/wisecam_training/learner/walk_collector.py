"""Gathers the tracker's reports into the walks of each visit."""

from collections import deque
from dataclasses import dataclass, field

from wisecam_core import Observation
from wisecam_core.arrays import Array
from wisecam_training.trajectory import SHORTEST, Walk, continues, to_walk

_WAITING = 64  # visits, and walks of each, that may wait for a slow learner
_LOOKS = 30


@dataclass(eq=False)
class VisitWalks:
    id: int
    seen_at: float
    walks: deque[Walk] = field(default_factory=lambda: deque(maxlen=_WAITING))  # finished, and not yet taken
    run: list[Observation] = field(default_factory=list)  # the walk that is still going on
    looks: deque[Array] = field(default_factory=lambda: deque(maxlen=_LOOKS))
    over: bool = False

    @property
    def has_a_walk(self) -> bool:
        return bool(self.walks or (self.run and self.run[-1].time - self.run[0].time >= SHORTEST))

    def end_run(self) -> None:
        if walk := to_walk(self.run):
            self.walks.append(walk)
        self.run = []


class WalkCollector:
    def __init__(self) -> None:
        self.waiting: deque[VisitWalks] = deque(maxlen=_WAITING)
        self.latest: VisitWalks | None = None

    def add(self, observation: Observation, visit_id: int) -> None:
        if visit := self.latest:
            if visit_id != visit.id:
                self.end()
            elif not continues(visit.run, observation):
                visit.end_run()
        if observation.target is not None:
            if self.latest is None:
                self.latest = VisitWalks(visit_id, observation.time)
                self.waiting.append(self.latest)
            self.latest.seen_at = observation.time
            self.latest.run.append(observation)

    def end(self) -> None:
        if self.latest:
            self.latest.end_run()
            self.latest.over, self.latest = True, None
