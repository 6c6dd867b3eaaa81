"""The paper's section III-C: train on the person who is there, keep their model, and average to start the next."""

import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from wisecam_core.arrays import Array
from wisecam_core.files import digest
from wisecam_policy.model_file import actor_path
from wisecam_tracker.reid import Describer, mean_look
from wisecam_training.learner.settings import LearnerSettings
from wisecam_training.learner.store import Model, Person, Store
from wisecam_training.refine import HOLD_OUT_EVERY, rehearser
from wisecam_training.rehearsal import CameraSetup, Repertoire
from wisecam_training.trajectory import Walk
from wisecam_training.trial import Verdict, judge
from wisecam_training.weights import Weights, aggregate, are_finite, load_weights, read_weights, weights_of, with_hints

_WALKS_KEPT = 40  # of each person, and half as many held out
_TRIAL_WALKS = 200
_TRIAL_EVERY = 450_000  # steps; a trial costs about as much as 200,000 of them
_log = logging.getLogger(__name__)


@contextmanager
def _disk_may_fail() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _log.warning("cannot write to the store (%s); learning goes on", error.strerror)


class Learner:
    """Call `meet` for each visit, `add` for each of its walks, and `practise` for as long as `owed` is above 0."""

    def __init__(
        self,
        settings: LearnerSettings,
        store: Store,
        setup: CameraSetup,
        describer: Describer,
        seed: int,
        actor: str = "",
    ) -> None:
        """`actor` is the file to start from, if not the shipped one."""
        self._settings, self._store, self.setup, self._describer = settings, store, setup, describer
        self._origin, self._base = digest(actor_path("wisecam", actor).read_bytes()), read_weights(actor)
        self.people, self.in_use = store.people(), self._base
        self.person: Person | None = None
        self.owed = self._untried = 0  # steps
        self._holds_out: bool | None = None  # of the walk that is going on
        self._seeds, self._lots = itertools.count(seed), np.random.default_rng(seed)
        self._repertoire = Repertoire(setup, np.random.default_rng(seed), self._walks("walks"))
        self._trainer = rehearser(self._base, self._repertoire, math.inf, seed)

    @property
    def between_walks(self) -> bool:
        return self._holds_out is None

    def take_up_stored_actor(self) -> Verdict | None:
        """It must still be the better one, since the camera may have been moved or calibrated anew."""
        stored = self._store.in_use()
        if stored is None or stored.weights.keys() != self._base.keys():
            return None
        if (verdict := self._try(with_hints(stored.weights), sure=0.0)).passed:
            self._origin = stored.origin  # it may stem from an earlier version's actor, as its people's models do
        return verdict

    def meet(self, look: Array | None, seen_at: float) -> bool:
        """Returns whether they were recognised."""
        kind = self._describer.kind
        known = {one.number: one.look for one in self.people if one.look is not None and one.look_kind == kind}
        number = None if look is None else self._describer.recognise(look, known)
        regular = next((one for one in self.people if one.number == number), None)
        model = Model(self._origin, self._starting_weights(regular))
        free = max([self._store.free_number(), *(one.number + 1 for one in self.people)])
        self.person = person = regular or Person(free, model)
        person.model, person.visits, person.seen_at = model, person.visits + 1, seen_at
        person.turn = 1 + max((one.turn for one in self.people), default=0)
        self.people = [*(one for one in self.people if one is not person), person]
        load_weights(self._trainer.agent, model.weights)
        self._repertoire.current, self._going_on = [], 0
        self._begin_walk()
        return regular is not None

    def describe(self, look: Array | None) -> None:
        """By a better look than the first glance."""
        assert self.person is not None
        if look is not None:
            earlier = self.person.look if self.person.look_kind == self._describer.kind else None
            self.person.look = look if earlier is None else mean_look([look, earlier])
            self.person.look_kind = self._describer.kind

    def add(self, walk: Walk, finished: bool = True) -> None:
        """A walk that is not finished is trained on at once, and replaced by the next."""
        person, repertoire = self.person, self._repertoire
        assert person is not None
        if self.between_walks:
            self._begin_walk()
        if not self._holds_out:
            done = repertoire.current[: len(repertoire.current) - self._going_on]
            repertoire.current, self._going_on = [*done, walk][-_WALKS_KEPT:], not finished
        if finished:
            if self._holds_out:
                person.held_out = [*person.held_out, walk][-_WALKS_KEPT // 2 :]
            else:
                person.walks = [*person.walks, walk][-_WALKS_KEPT:]
            repertoire.known, self._holds_out = self._walks("walks"), None

    def practise(self) -> None:
        """One update of PPO."""
        assert self.person is not None
        if not (self._repertoire.current or self._repertoire.known):
            self.owed = 0
            return
        before, self._repertoire.setup = self._trainer.steps, self.setup
        try:
            self._trainer.improve()
            sound = are_finite(weights := weights_of(self._trainer.agent))
        except RuntimeError:  # PyTorch refuses to draw from chances that are not numbers
            sound = False
        steps = max(self._trainer.steps - before, 1)
        self.owed, self._untried = self.owed - steps, self._untried + steps
        if sound:
            self.person.model = Model(self._origin, weights)
        else:
            _log.warning("an update was not finite; going on from the actor in use")
            self._trainer, self.owed = rehearser(self.in_use, self._repertoire, math.inf, next(self._seeds)), 0

    def save(self) -> None:
        assert self.person is not None
        with _disk_may_fail():
            self._store.keep(self.person)
        with _disk_may_fail():
            self.people = self._store.trim(self.people)
        self._repertoire.known = self._walks("walks")

    def put_on_trial(self, now: bool = False) -> Verdict | None:
        """The current person's model, if it is time."""
        if self.person is None or self._untried < (1 if now else _TRIAL_EVERY):
            return None
        self._untried = 0
        if (verdict := self._try(self.person.model.weights)).passed:
            with _disk_may_fail():
                self._store.use(self.person.model)
        return verdict

    def _begin_walk(self) -> None:
        """Its lot is drawn before any training, and is for good."""
        assert self.person is not None
        untaught = not self.person.walks and (bool(self.person.held_out) or not self._walks("walks"))
        self._holds_out = not untaught and self._lots.random() < 1 / HOLD_OUT_EVERY
        self.owed = min(self.owed, self._settings.steps) + self._settings.steps

    def _try(self, weights: Weights, **how: float) -> Verdict:
        held_out, known = self._walks("held_out")[-_TRIAL_WALKS:], self._walks("walks")
        verdict = judge(weights, self.in_use, held_out, self.setup, next(self._seeds), known, **how)
        self.in_use = weights if verdict.passed else self.in_use
        return verdict

    def _starting_weights(self, regular: Person | None) -> Weights:
        kin = [one for one in self.people if self._is_kin(one.model)]
        chosen = [one for index, one in enumerate(reversed(kin)) if index < self._settings.averaged or one is regular]
        shares = [self._settings.regular_weight if one is regular else 1.0 for one in chosen]
        return aggregate([with_hints(one.model.weights) for one in chosen], shares) if chosen else self.in_use

    def _is_kin(self, model: Model) -> bool:
        return model.origin == self._origin and model.weights.keys() == self._base.keys()

    def _walks(self, which: str) -> Sequence[Walk]:
        return [walk for person in self.people for walk in getattr(person, which)]
