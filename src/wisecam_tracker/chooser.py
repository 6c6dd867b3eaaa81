"""Chooses whom to follow and for how long: among what the network recognises, or without it among what moves."""

from collections.abc import Sequence

import numpy as np

from wisecam_core import Angles, Box
from wisecam_core.controls import Select
from wisecam_core.geometry import box_middle, shared_area
from wisecam_detector.detection import Crop, Detection, Detections, NetworkState
from wisecam_tracker.history import History
from wisecam_tracker.lookout import Lookout
from wisecam_tracker.selection import Choice, choose
from wisecam_tracker.settings import TrackerSettings
from wisecam_tracker.silhouette import on_foreground
from wisecam_tracker.target import UNCONFIRMED_FOR, Target
from wisecam_tracker.tracker import Sighting
from wisecam_vision.background import BackgroundModel

_DISMISSED_FOR = 3.0  # s out of sight, after which whoever was let go is a newcomer again
_LONGER_IF_HIDDEN = 2.0  # times `wait_for`, before the very one who hides the target is taken up


class Chooser:
    def __init__(self, settings: TrackerSettings, scene: BackgroundModel, history: History) -> None:
        self.settings, self._scene, self._history, self._lookout = settings, scene, history, Lookout()
        self.target: Target | None = None
        self._dismissed: Target | None = None
        self._awaited: Target | None = None  # they vanished, and the target only stands in for them
        self._count, self._has_network = 0, False
        self._movers: tuple[float, list[Detection]] | None = None
        self._recognised: list[Detections] = []
        self._gaze: Angles = 0.0, 0.0

    @property
    def whereabouts(self) -> Box | None:
        watched = self.target or self._dismissed
        return watched.tracker.whereabouts if watched else None

    @property
    def is_busy(self) -> bool:
        return bool(self.target or self._dismissed or self._movers or self._lookout.is_unsettled)

    @property
    def is_expectant(self) -> bool:
        """Something may be someone, and the next frames will tell."""
        return self._lookout.is_unsettled

    @property
    def wants_detections(self) -> bool:
        target = self.target
        return not target or self._needs_help(target) or self._bores(target) or target.only_stands

    def wanted_crop(self) -> Crop | None:
        if not self._has_network:
            return None
        target, watched = self.target, filter(None, (self.target, self._awaited, self._dismissed))
        own = next(filter(None, (one.wanted_crop() for one in watched)), None)
        vacant, is_missed = self._is_vacant(), bool(target and target.is_missed)
        seeks = vacant or (target and (is_missed or target.only_stands))
        newcomer = (
            self._lookout.wanted_crop(self._scene.frame.lens, ready_too=not is_missed or vacant) if seeks else None
        )
        return (newcomer or own) if vacant else (own or newcomer)

    def offer(self, detections: Detections) -> None:
        self._has_network = detections.network == NetworkState.ON
        if detections.crop:
            self._recognised.append(detections)
        if movers := detections.movers if self._has_network else detections.found:
            self._movers = detections.stamp, movers

    def dismiss(self) -> None:
        self._dismissed, self.target, self._awaited = self.target or self._dismissed, None, None

    def step(self, gaze: Angles, selection: Select | None) -> Sighting | None:
        """After the scene has seen the frame."""
        self._gaze = gaze
        if selection and (choice := choose(selection, self._scene, self._history)):
            sighting: Sighting | None = self._take_up(Detection.standing(choice.box), choice.box, choice)
        else:
            sighting = self._weigh_movers(self._follow())
        if self._has_network:
            self._history.keep(self._scene, self.whereabouts)
        self._lookout.advance(self._scene)
        while self._recognised and self._recognised[0].stamp <= self._scene.frame.stamp:
            detections = self._recognised.pop(0)
            if scenes := self._history.since(detections.stamp):
                sighting = self._meet_newcomers(detections, scenes, self._correct(detections, scenes, sighting))
        return sighting

    def _follow(self) -> Sighting | None:
        if dismissed := self._dismissed:
            dismissed.follow(self._gaze)
            self._dismissed = None if dismissed.is_over or dismissed.unseen_for > _DISMISSED_FOR else dismissed
        if awaited := self._awaited:  # only the network may say that they are back
            awaited.follow(self._gaze)
            self._awaited = awaited if awaited.unconfirmed_for < self.settings.wait_for else None
        if (target := self.target) is None:
            return None
        sighting = target.follow(self._gaze)
        if target.is_fixture and (box := target.tracker.whereabouts):
            self._lookout.note_fixture(self._scene.frame.lens, self._gaze, box)
        self.target = None if target.is_over else target
        return sighting

    def _needs_help(self, target: Target) -> bool:
        return target.is_missed or (
            self._goes_by_motion(target) and (target.may_be_elsewhere or target.may_have_drifted)
        )

    def _is_networks(self, target: Target) -> bool:
        return self._has_network and target.confirmed_at is not None and target.tracker.knows_neighbours

    def _goes_by_motion(self, target: Target) -> bool:
        """The network misses people in the dark and from above. With nobody else about, what moves then helps out."""
        is_blind = (not target.is_plain and target.unconfirmed_for < UNCONFIRMED_FOR) or target.is_below
        return not self._is_networks(target) or (is_blind and not target.tracker.has_neighbours)

    def _bores(self, target: Target) -> bool:
        return self._scene.frame.stamp - target.moved_at > self.settings.give_up_after

    def _is_vacant(self) -> bool:
        if (target := self.target) and target.is_missed:
            vacant = target.unseen_for > self.settings.wait_for or (self._is_networks(target) and target.seems_gone)
        else:
            vacant = not target or self._bores(target)
        return vacant and not self._scene.is_being_turned  # blur and changing light make phantoms

    def _may_start(self, detection: Detection, box: Box) -> bool:
        target, patience = self.target, _LONGER_IF_HIDDEN * self.settings.wait_for
        if target and target.unseen_for < patience and target.may_be_behind(box, self._gaze):
            return False
        direction = self._scene.frame.lens.to_angles(self._gaze, *box_middle(box))
        return not self._is_dismissed(detection, box) and self.settings.may_start(direction)

    def _is_dismissed(self, detection: Detection, box: Box) -> bool:
        if (dismissed := self._dismissed) is None:
            return False
        if dismissed.may_be_elsewhere and dismissed.could_be(box, self._gaze):
            dismissed.resume(box, detection.velocity)
        place = dismissed.tracker.whereabouts
        return place is not None and not dismissed.is_missed and shared_area(box, place) > 0

    def _weigh_movers(self, sighting: Sighting | None) -> Sighting | None:
        if self._movers is None or self._movers[0] > self._scene.frame.stamp:
            return sighting
        (stamp, movers), self._movers, target = self._movers, None, self.target
        if self._has_network and not (target and self._goes_by_motion(target)):
            return sighting
        placed = [(one, box) for one in movers if (box := self._history.brought_up_to_date(one, stamp))]
        placed = [(one, found) for one, box in placed if (found := on_foreground(self._scene, box))]
        touching = [(one, box) for one, box in placed if sighting and shared_area(box, sighting.box)]
        if target and sighting and len(touching) == 1 and target.fits_better(sighting, *touching[0]):
            return _resume(target, *touching[0])
        others = [(one, box) for one, box in placed if not sighting or not shared_area(box, sighting.box)]
        others = [one for one in others if not self._is_dismissed(*one)]
        if target and target.may_be_elsewhere:
            for one, box in others:
                if target.could_be(box, self._gaze):
                    return _resume(target, one, box)
        allowed = [] if self._has_network else [one for one in others if self._may_start(*one)]
        return self._take_up(*allowed[0]) if allowed and self._is_vacant() else sighting

    def _correct(
        self, detections: Detections, scenes: Sequence[BackgroundModel], sighting: Sighting | None
    ) -> Sighting | None:
        if self._dismissed:
            self._dismissed.correct(detections, scenes, None, self._gaze)
        back = self._awaited.correct(detections, scenes, None, self._gaze) if self._awaited else None
        if back and not (sighting and shared_area(back.box, sighting.box)):
            self.target, self._awaited = self._awaited, None
            return back
        if (target := self.target) is None:
            return None
        if target.is_undecided and (meant := target.meant(detections, scenes[0])):
            return self._begin_late(meant, scenes, target.number, target.choice)
        sighting = target.correct(detections, scenes, sighting, self._gaze)
        self.target = None if target.is_over else target
        return sighting

    def _meet_newcomers(
        self, detections: Detections, scenes: Sequence[BackgroundModel], sighting: Sighting | None
    ) -> Sighting | None:
        target, vacant = self.target, self._is_vacant()
        if target and not (target.is_missed or self._bores(target) or target.only_stands):
            self._lookout.rest(self._scene.frame.stamp)
            return sighting
        for one in self._lookout.consider(detections, scenes, self._gaze):
            box = self._history.brought_up_to_date(one, scenes[0].frame.stamp)
            if box is None or (sighting and shared_area(box, sighting.box)):
                continue
            if target and target.is_missed and self._goes_by_motion(target) and target.could_be(box, self._gaze):
                return _resume(target, one, box)
            has_turn = (vacant and (one.moving or not sighting)) or (one.moving and target and target.only_stands)
            if self._may_start(one, box) and has_turn:
                self._count += 1
                self._awaited = target if target and target.is_missed and self._is_networks(target) else None
                return self._begin_late(one, scenes, self._count)
        return sighting

    def _take_up(self, detection: Detection, box: Box, choice: Choice | None = None) -> Sighting:
        tracker = self.settings.new_tracker()
        tracker.begin(self._scene, box, detection.velocity)
        self._count, self._dismissed, self._awaited = self._count + 1, None, None
        self.target = Target(tracker, self._count, self._scene, box, self._gaze, choice)
        return _as_sighting(detection, box)

    def _begin_late(
        self, one: Detection, scenes: Sequence[BackgroundModel], number: int, choice: Choice | None = None
    ) -> Sighting | None:
        """On someone whom the network found in the first of the `scenes`, and then through the others."""
        tracker = self.settings.new_tracker()
        tracker.begin(scenes[0], one.box, one.velocity)
        sighting = [_as_sighting(one, one.box), *(tracker.follow(scene) for scene in scenes[1:])][-1]
        self.target = Target(tracker, number, self._scene, tracker.whereabouts or one.box, self._gaze, choice)
        self.target.confirmed_at, self._dismissed = scenes[0].frame.stamp, None
        self._lookout.rest(self._scene.frame.stamp)
        return sighting


def _resume(target: Target, detection: Detection, box: Box) -> Sighting:
    target.resume(box, detection.velocity)
    return _as_sighting(detection, box)


def _as_sighting(detection: Detection, box: Box) -> Sighting:
    contour = detection.contour + np.subtract(box_middle(box), box_middle(detection.box))
    return Sighting(box, detection.score, box_middle(box), contour)
