"""The one who is followed: where and when they were seen, and whether they are still someone."""

import logging
import math
from collections.abc import Sequence

from wisecam_core import Angles, Box
from wisecam_core.geometry import angle_between, box_around, box_middle, overlap, share_within, shared_area
from wisecam_detector.detection import Crop, Detection, Detections
from wisecam_tracker.presence import Presence, fidgets
from wisecam_tracker.runaway import RunawayGuard
from wisecam_tracker.selection import Choice
from wisecam_tracker.tracker import Sighting, Tracker
from wisecam_vision.background import BackgroundModel

_MISSES_BEFORE_DETECTING = 3
_FORGOTTEN_AFTER, _PROBATION = 15.0, 6.0  # s unseen, and s that a new target has in which to go somewhere
_WALKS_WITHIN, _LEFT_WITHIN = 1.0, 3.5  # s since they last got somewhere
_LIKE_HEIGHT, _PACE = 2.0, 1.5  # the ratio by which someone who comes back may differ, and their own sizes a second
_SHIFTED, _SHRUNK, _GROWN = 0.5, 0.75, 1.33  # of their size, for someone who has got somewhere
_DENIALS = 3  # looks in a row in which the network finds nobody there
_DENIED_FOR, UNCONFIRMED_FOR = 1.0, 10.0  # s of that; the second for someone who walks, or walked there
_STIR_MEMORY, _STIRRED, _FIDGETING = 1.0, 0.1, 0.3  # s, and shares of them; a moth passes sooner than the last
_LIFELESS_AFTER, _STATUE_AFTER = 6.0, 120.0  # s without a stir; the second for one who moved and is plain to see
_INSIDE = 0.6  # the share of their box in the picture
_GONE_AFTER, _GONE_AFTER_HIDDEN = 0.8, 1.5  # s: longer than a pole hides anyone, and than a passer-by does
_UNSURE_AFTER, _STANDS_AFTER = 0.5, 1.5  # s with an unchecked box; and in which someone new has not gone anywhere
_AGREES, _SHARP, _WHOLE = 0.4, 0.75, 0.8  # a detection's overlap with the box, its score, and its share of the height
_SURE, _BELIEF_RATE = 0.55, 0.25  # a mean score, and the share of it that a look renews
_LONG_GAP = 1.5  # s unseen
_LOOKS_FOR_A_CLICK, _LOOKS_FOR_A_DRAG = 4, 3  # any longer, and a passer-by would be taken for them
_log = logging.getLogger(__name__)


class Target:
    def __init__(
        self, tracker: Tracker, number: int, scene: BackgroundModel, box: Box, gaze: Angles, choice: Choice | None
    ) -> None:
        """The tracker has begun on this box."""
        self.tracker, self.number, self._scene, self.choice = tracker, number, scene, choice
        self._began_at = self.seen_at = self.moved_at = scene.frame.stamp
        self._seen_toward = self._confirmed_toward = scene.frame.lens.to_angles(gaze, *box_middle(box))
        self._rested_toward, self._rested_height = self._seen_toward, box[3]  # from when they last moved
        self._presence, self._guard = Presence(scene, box, seen_moving=not choice), RunawayGuard()
        self.has_moved, self._misses = False, 0
        self.confirmed_at: float | None = None  # when the network last saw them; until it has, they may be anything
        self._denials, self._belief = 0, _SURE  # the second is a running mean of its scores
        self._stirring = self._fidgeting = self._still_for = 0.0
        self._must_stir = False  # before they are reported again
        self._hidden_toward: Angles | None = None
        self.is_over = self.is_fixture = False

    @property
    def is_missed(self) -> bool:
        return self._misses >= _MISSES_BEFORE_DETECTING

    @property
    def may_be_elsewhere(self) -> bool:
        """They are missed, or the box has just stopped on something that only looks like them."""
        stopped = self.has_moved and _WALKS_WITHIN < self._scene.frame.stamp - self.moved_at < _LEFT_WITHIN
        return self.is_missed or (stopped and not self._presence.is_vouched_for)

    @property
    def is_undecided(self) -> bool:
        """Whether the user chose a person or a thing."""
        looks = _LOOKS_FOR_A_CLICK if self.choice and self.choice.clicked else _LOOKS_FOR_A_DRAG
        return bool(self.choice) and self.confirmed_at is None and self._denials < looks

    @property
    def is_thing(self) -> bool:
        return bool(self.choice) and self.confirmed_at is None and not self.is_undecided

    @property
    def unseen_for(self) -> float:
        return self._scene.frame.stamp - self.seen_at

    @property
    def unconfirmed_for(self) -> float:
        return self._scene.frame.stamp - (self._began_at if self.confirmed_at is None else self.confirmed_at)

    @property
    def is_plain(self) -> bool:
        """To the network. On a thing, or on someone in the dark, its scores flicker."""
        return self._belief >= _SURE

    @property
    def is_below(self) -> bool:
        return (box := self.tracker.whereabouts) is not None and self._scene.is_below(box)

    @property
    def may_have_drifted(self) -> bool:
        box = self.tracker.whereabouts
        return self.tracker.unsure_for > _UNSURE_AFTER and box is not None and self._scene.stirs(box)

    @property
    def only_stands(self) -> bool:
        """Someone who has only ever stood there gives way to a walker."""
        unmoved = self.confirmed_at is not None and not (self.has_moved or self.choice)
        return unmoved and self._scene.frame.stamp - self.moved_at > _STANDS_AFTER

    @property
    def seems_gone(self) -> bool:
        """Of someone missed, with no head turning after them: out of the picture, or through a door, or in a crowd."""
        if self.choice or self._scene.is_motorised:
            return False
        box, lens = self.tracker.whereabouts, self._scene.frame.lens
        has_left = box is None or share_within(box, lens.width, lens.height) < _INSIDE
        return has_left or self.unconfirmed_for > (_GONE_AFTER_HIDDEN if self.tracker.is_hidden else _GONE_AFTER)

    def wanted_crop(self) -> Crop | None:
        if self.choice and self.is_undecided and (box := self.tracker.whereabouts):
            return self.choice.crop(box, self._scene.frame.lens, self._denials)
        return None if self.is_thing else self.tracker.wanted_crop(self._scene)

    def meant(self, detections: Detections, then: BackgroundModel) -> Detection | None:
        """The person whom the user chose. Only the person tracker has a use for one in a dragged box."""
        choice, wanted = self.choice, detections.stamp >= self._began_at and then.target
        if choice and wanted and (choice.clicked or self.tracker.knows_neighbours):
            return choice.meant(wanted, detections.found)
        return None

    def correct(
        self, detections: Detections, scenes: Sequence[BackgroundModel], sighting: Sighting | None, gaze: Angles
    ) -> Sighting | None:
        """By what the network found in the first of the `scenes`. Returns the sighting in the last."""
        if self.is_thing or detections.stamp < self._began_at:
            return sighting
        if self.is_undecided:
            box, crop = scenes[0].target, detections.crop
            shown = box is None or (crop and shared_area(crop.box, box_around(*box_middle(box), 1, 1)))
            self._denials += bool(shown) and not scenes[0].is_being_turned
            return sighting
        corrected, looked, own = self.tracker.correct(detections, scenes, sighting)
        if not looked or (not own and scenes[0].is_being_turned):  # blur hides anyone
            return corrected if sighting else None
        self._belief += _BELIEF_RATE * ((own.score if own else 0.0) - self._belief)
        if confirmed := own is not None and not own.faint:  # a faint box is neither for them nor against
            if corrected:
                self._note_confirmed(corrected, sighting, gaze)
            self.confirmed_at, self._denials = detections.stamp, 0
            self._presence.recognise()
        self._denials += own is None
        self.is_over |= self.confirmed_at is None and self._denials >= _DENIALS
        if corrected is None or self.is_over or self._must_stir or not (sighting or confirmed):
            return None
        self._note(corrected, gaze)
        return corrected

    def follow(self, gaze: Angles) -> Sighting | None:
        scene, stamp = self._scene, self._scene.frame.stamp
        self._rested_height *= scene.growth
        if sighting := self.tracker.follow(scene):
            self._judge(sighting, gaze)
        else:
            self._presence.lose_sight(scene.elapsed)
        if sighting is None or self._presence.is_doubted or self.is_over or self._must_stir or self._is_denied():
            self._misses += 1
            self.is_over |= stamp - self.seen_at >= _FORGOTTEN_AFTER
            return None
        self._note(sighting, gaze)
        return sighting

    def could_be(self, box: Box, gaze: Angles) -> bool:
        """Whether a box of this frame is of their size, within their reach, and looks like them."""
        frame = self._scene.frame
        distance = angle_between(self._seen_toward, frame.lens.to_angles(gaze, *box_middle(box)))
        seconds = frame.stamp - (self.seen_at if self._misses else self.moved_at)
        return (
            1 / _LIKE_HEIGHT < box[3] / self._rested_height < _LIKE_HEIGHT
            and distance < math.sqrt(box[2] * box[3]) / frame.lens.fx * (1 + _PACE * seconds)
            and self.tracker.recognises(self._scene, box)
        )

    def fits_better(self, sighting: Sighting, detection: Detection, box: Box) -> bool:
        """Over a background not yet learned, the tracker's box may have lost the person's shape."""
        if self.tracker.unsure_for < _UNSURE_AFTER or overlap(box, sighting.box) > _AGREES:
            return False
        sharp = detection.score > _SHARP and not self._scene.is_being_turned
        whole = (sharp and box[3] > _WHOLE * sighting.box[3]) or self._scene.is_below(box)
        return whole and self.tracker.is_all_theirs(self._scene, box)

    def may_be_behind(self, box: Box, gaze: Angles) -> bool:
        """Whether this is whoever covered the place where they vanished. The two may walk on together."""
        lens = self._scene.frame.lens
        place = box_around(*lens.to_pixel(gaze, self._hidden_toward or self._seen_toward), *box[2:])
        if hides := self.is_missed and shared_area(place, box) > 0:
            self._hidden_toward = lens.to_angles(gaze, *box_middle(box))
        return hides

    def resume(self, box: Box, velocity: tuple[float, float]) -> None:
        self.tracker.resume(self._scene, box, velocity)
        self._misses, self.seen_at = 0, self._scene.frame.stamp
        self._presence.find_again()
        self._must_stir = False
        self._denials = 0

    def _note(self, sighting: Sighting, gaze: Angles) -> None:
        frame = self._scene.frame
        self._misses, self.seen_at, self._seen_toward = 0, frame.stamp, frame.lens.to_angles(gaze, *sighting.centroid)
        self._hidden_toward = None

    def _note_confirmed(self, sighting: Sighting, before: Sighting | None, gaze: Angles) -> None:
        """Whoever is found elsewhere after a gap may be a statue that looks like them, and has to move again."""
        frame, (width, height) = self._scene.frame, sighting.box[2:]
        toward = frame.lens.to_angles(gaze, *sighting.centroid)
        had_gap = self._denials or not before or not shared_area(before.box, sighting.box)
        away = angle_between(toward, self._confirmed_toward) * frame.lens.fx / math.sqrt(width * height)
        if had_gap and away > _SHIFTED:
            self._rested_toward, self._rested_height, self.has_moved = toward, height, False
            self.moved_at = frame.stamp
            self._presence.has_walked_here = False
            self._must_stir, self._stirring = self._must_stir or self.unseen_for > _LONG_GAP, 0.0
        self._confirmed_toward = toward

    def _is_denied(self) -> bool:
        """The network knows few people from straight above."""
        walks = self._scene.frame.stamp - self.moved_at < _WALKS_WITHIN
        patience = UNCONFIRMED_FOR if walks or self._presence.is_vouched_for or self.choice else _DENIED_FOR
        return self._denials >= _DENIALS and self.unconfirmed_for > patience and not self.is_below

    def _judge(self, sighting: Sighting, gaze: Angles) -> None:
        lens, stamp, (width, height) = self._scene.frame.lens, self._scene.frame.stamp, sighting.box[2:]
        shift = math.dist(lens.to_pixel(gaze, self._rested_toward), sighting.centroid)
        stirs = not self._scene.is_being_turned and self._scene.stirs(sighting.box)
        rate = 1 - math.exp(-self._scene.elapsed / _STIR_MEMORY)
        self._stirring += (stirs - self._stirring) * rate
        self._must_stir &= self._stirring <= _STIRRED
        shifted = shift > _SHIFTED * math.sqrt(width * height) or not _SHRUNK < height / self._rested_height < _GROWN
        # The network's box on a thing can jump about, but the thing is scenery.
        if shifted and (self.confirmed_at is None or not self._scene.is_scenery(sighting.box)):
            self._rested_toward, self._rested_height = lens.to_angles(gaze, *sighting.centroid), height
            self.moved_at, self.has_moved = stamp, True
        self._presence.check(self._scene, sighting.box, progressing=stamp - self.moved_at < _WALKS_WITHIN)
        if objection := self._guard.objection(stamp, gaze, lens, sighting.centroid):
            _log.warning("dropping target %d: %s", self.number, objection)
        self._fidgeting += ((stirs and fidgets(self._scene, sighting.box)) - self._fidgeting) * rate
        is_alive = self._fidgeting > _FIDGETING or (self.moved_at == stamp and self._stirring > _STIRRED)
        self._still_for = 0.0 if is_alive else self._still_for + self._scene.elapsed * (not self._scene.is_being_turned)
        if self.confirmed_at is None:
            idle = not (self.has_moved or self.choice) and stamp - self.moved_at > _PROBATION
        else:
            lifeless = self._still_for > (_STATUE_AFTER if self.has_moved and self.is_plain else _LIFELESS_AFTER)
            has_arrived = self._presence.has_walked_here and self._presence.is_vouched_for
            # In the rain anything may seem to fidget, but nobody does so for ever without a step.
            is_rooted = not self.has_moved and stamp - self.moved_at > _STATUE_AFTER
            idle = (lifeless or is_rooted) and not (self.choice or has_arrived)
            self.is_fixture = idle and not self.has_moved
        self.is_over = bool(objection) or idle or self._presence.is_gone
