"""Finds newcomers among what the network recognises."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from wisecam_core import Angles, Box, Lens
from wisecam_core.geometry import angle_between, box_around, box_middle, carry_box, shared_area
from wisecam_detector.detection import Crop, Detection, Detections
from wisecam_tracker.prospect import Prospect
from wisecam_tracker.reid import look
from wisecam_vision.background import BackgroundModel

_FORGOTTEN_AFTER = 15.0  # s
_MARGINS = 0.5, 0.25  # see `Crop.around`
# Someone motionless may be a statue, which must neither turn the head nor keep it from going home. So they must be
# plain to see, near the picture's middle, and the only one for a while.
_STILL_SCORE, _STILL_SIZE, _MIDDLE, _QUIET_FOR = 0.75, 80, 0.6, 30.0  # pixels; a share of each side; s
_SAME_FIXTURE, _FIXTURES = 0.3, 64  # own heights


class Lookout:
    def __init__(self) -> None:
        self._prospects: list[Prospect] = []
        self._fixtures: deque[tuple[Angles, float]] = deque(maxlen=_FIXTURES)  # direction and angular height
        self._followed_at = -math.inf

    @property
    def is_unsettled(self) -> bool:
        return any(one.looks_left > 0 for one in self._prospects)

    def note_fixture(self, lens: Lens, gaze: Angles, box: Box) -> None:
        """A poster or a statue, which is not to be taken up again for its looks alone."""
        self._fixtures.append((lens.to_angles(gaze, *box_middle(box)), max(box[2:]) / lens.fy))

    def rest(self, stamp: float) -> None:
        """While someone is followed."""
        self._prospects, self._followed_at = [], stamp

    def advance(self, scene: BackgroundModel) -> None:
        self._prospects = [one for one in self._prospects if scene.frame.stamp - one.seen_at < _FORGOTTEN_AFTER]
        if scene.is_being_turned:  # nobody is taken up meanwhile, and a slip in a quick turn would look like a step
            self._prospects = []
        for one in self._prospects if scene.is_turning else ():
            one.carry(scene.turn)

    def wanted_crop(self, lens: Lens, ready_too: bool) -> Crop | None:
        """One who is ready needs only the look in which they are taken up."""
        unsettled = [one for one in self._prospects if one.looks_left > 0 and (ready_too or not one.is_ready)]
        best = max(unsettled, key=lambda one: one.promise, default=None)
        return Crop.around(best.box, lens, _MARGINS) if best else None

    def consider(self, detections: Detections, scenes: Sequence[BackgroundModel], gaze: Angles) -> list[Detection]:
        """Those who may be taken up, best first, in the first of the `scenes`. They are `moving` if they walk."""
        assert detections.crop is not None
        then, missed, newcomers = scenes[0], list(self._prospects), []
        for one in detections.found:
            touching = [other for other in detections.found if other is not one and shared_area(other.box, one.box)]
            box, theirs = _carried(one.box, scenes), look(then, one.box)
            distances = {known: known.distance(box, theirs, then.frame.stamp) for known in missed}
            if min(distances.values(), default=math.inf) < 1:
                missed.remove(prospect := min(distances, key=distances.__getitem__))
            elif one.faint and any(other.score > one.score for other in touching):
                continue
            else:
                self._prospects.append(prospect := Prospect(box, theirs, then))
            prospect.see(one, box, theirs, then, alone=all(other.faint for other in touching))
            is_still = prospect.is_believed and prospect.looks_left <= 0 and self._is_plain(one, then, gaze)
            if (prospect.is_ready or is_still) and not one.faint:
                newcomers.append(replace(one, velocity=prospect.velocity or (0.0, 0.0), moving=bool(prospect.velocity)))
        shown = detections.crop._replace(box=_carried(detections.crop.box, scenes))
        for prospect in missed:
            prospect.miss(shown.shows(prospect.box))
        self._prospects = [one for one in self._prospects if one.evidence >= 0]
        return sorted(newcomers, key=lambda one: (not one.moving, -one.score * one.box[3] ** 0.5))

    def _is_plain(self, one: Detection, scene: BackgroundModel, gaze: Angles) -> bool:
        lens, (x, y) = scene.frame.lens, box_middle(one.box)
        middle = box_around(lens.cx, lens.cy, _MIDDLE * lens.width, _MIDDLE * lens.height)
        toward = lens.to_angles(gaze, x, y)
        return (
            one.score >= _STILL_SCORE
            and max(one.box[2:]) >= _STILL_SIZE
            and shared_area(middle, (x, y, 1, 1)) > 0
            and scene.frame.stamp - self._followed_at > _QUIET_FOR
            and all(angle_between(toward, there) > _SAME_FIXTURE * size for there, size in self._fixtures)
        )


def _carried(box: Box, scenes: Sequence[BackgroundModel]) -> Box:
    for scene in scenes[1:]:
        box = carry_box(box, scene.turn) if scene.is_turning else box
    return box
