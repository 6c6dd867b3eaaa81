"""The learner's loop: which piece of work comes next. One thread reports, and another calls `work`."""

import threading
from collections.abc import Callable

from wisecam_core import Observation
from wisecam_core.arrays import Array
from wisecam_tracker.reid import mean_look
from wisecam_training.learner.learner import Learner
from wisecam_training.learner.walk_collector import VisitWalks, WalkCollector
from wisecam_training.trajectory import to_walk
from wisecam_training.trial import Verdict


class Session:
    def __init__(self, on_verdict: Callable[[Verdict], None]) -> None:
        self._collector, self._lock, self._on_verdict = WalkCollector(), threading.Lock(), on_verdict
        self._visit: VisitWalks | None = None

    def report(self, observation: Observation, visit: int) -> None:
        with self._lock:
            self._collector.add(observation, visit)

    def show(self, look: Array, stamp: float) -> None:
        with self._lock:
            if (visit := self._collector.latest) and visit.run and stamp >= visit.run[0].time:
                visit.looks.append(look)

    def work(self, learner: Learner) -> bool:
        """At most one update and one trial. False when there is nothing to do."""
        self._catch_up(learner)
        if learner.owed <= 0:
            return False
        learner.practise()
        learner.save()
        if verdict := learner.put_on_trial():
            self._on_verdict(verdict)
        return True

    def close(self, learner: Learner) -> None:
        """Keeps the walks of all who have not had their turn."""
        with self._lock:
            self._collector.end()
        while self._catch_up(learner):
            pass

    def _catch_up(self, learner: Learner) -> bool:
        """Whether there is a new person. They do not wait for training on the last, whose walks stay known."""
        self._take_walks(learner)
        if visit := self._next_visit():
            with self._lock:
                self._visit, look = visit, mean_look(list(visit.looks))
            learner.meet(look, visit.seen_at)
            self._take_walks(learner)
        return visit is not None

    def _next_visit(self) -> VisitWalks | None:
        with self._lock:
            waiting = self._collector.waiting
            while waiting and waiting[0].over and not waiting[0].has_a_walk:
                waiting.popleft()
            done = self._visit is None or (self._visit.over and not self._visit.walks)
            return waiting.popleft() if done and waiting and waiting[0].has_a_walk else None

    def _take_walks(self, learner: Learner) -> None:
        if (visit := self._visit) is None:
            return
        with self._lock:
            walks, run, look = list(visit.walks), list(visit.run), mean_look(list(visit.looks))
            visit.walks.clear()
        for walk in walks:
            learner.add(walk)
        if walks:
            learner.describe(look)
            learner.save()
        if (learner.owed > 0 or learner.between_walks) and (going_on := to_walk(run)):
            learner.add(going_on, finished=False)
