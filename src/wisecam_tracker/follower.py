"""Chooses whom to follow and for how long, and turns sightings into critical points on the panorama."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from wisecam_core import Angles, Box, Frame, Lens, Observation
from wisecam_core.arrays import Array
from wisecam_core.controls import Select
from wisecam_core.geometry import box_around, box_corners, box_middle, carry_box, clip_box, overlap, shared_area
from wisecam_detector.detection import DOZES_AFTER, DOZING_PERIOD, Detection, Detections
from wisecam_tracker import Sighting
from wisecam_tracker.anchor import Anchor, read_view
from wisecam_tracker.freeze import FreezeGuard
from wisecam_tracker.gaze import GazeFilter
from wisecam_tracker.settings import TrackerSettings
from wisecam_tracker.silhouette import moving_boxes, on_foreground
from wisecam_tracker.target import Target
from wisecam_tracker.visit import VisitClock
from wisecam_vision.background import BackgroundModel
from wisecam_vision.camera_motion import CameraMotion

_UNSURE_AFTER = 0.5  # s with an unchecked box, after which the detector is asked
_DISMISSED_FOR = 3.0  # s out of sight, after which whoever was let go is a newcomer again
_DENIALS = 3  # looks in a row in which the user's model does not recognise the target
_MOSTLY_BACKGROUND = 0.2  # the covered share of a chosen box; they may have stood long enough to be taken for it
_CLICK_WIDTH, _CLICK_HEIGHT, _LEAST_CLICKED = 1 / 10, 1 / 4, 1 / 16  # of the picture's height
_AGREES, _SHARP, _WHOLE = 0.4, 0.75, 0.8  # a detection's overlap with the box, its score, and its share of the height
_SMALLEST_SIDE, _RECENT_FRAMES = 4, 64  # pixels, and frames


@dataclass(frozen=True)
class Report:
    observation: Observation
    gaze_offset: Angles  # from the reported gaze
    target: int  # counts up with each new target; 0 while there is none
    visit: int  # 0 while there is none
    sighting: Sighting | None
    wants_detections: bool
    home_misses: int


class Follower:
    def __init__(self, settings: TrackerSettings, motion: CameraMotion | None = None) -> None:
        self._settings, self.scene, self._gaze = settings, BackgroundModel(motion=motion), GazeFilter()
        self.freeze, self.visits = FreezeGuard(), VisitClock()
        self._selection: Select | None = None
        self._target: Target | None = None
        self._dismissed: Target | None = None
        self._count, self._busy_at = 0, 0.0
        self._home_view = read_view(settings.home_view) if settings.home_view else None
        self._offered: Detections | None = None
        self._recent: deque[tuple[float, Lens, Angles]] = deque(maxlen=_RECENT_FRAMES)

    def describe_head(self, dead_reckoned: bool, home: Angles) -> None:
        if dead_reckoned != (self._gaze.anchor is not None):
            self._gaze.anchor = Anchor(self._home_view, home) if dead_reckoned else None

    def offer(self, detections: Detections) -> None:
        """They may be a few frames old by the next `step`."""
        if detections.found or detections.recognised:
            self._offered = detections

    def select(self, selection: Select) -> None:
        """Follow whoever is there, from the next `step` on."""
        self._selection = selection

    def dismiss(self) -> None:
        """Let the target go. They are still watched while in view, or they would be taken up again at once."""
        self._dismissed, self._target = self._target or self._dismissed, None
        self.visits.visit = 0

    def step(self, frame: Frame, reported: Angles, zoom: float = 1.0) -> Report:
        """The frame's lens already includes the `zoom`."""
        watched, selection, self._selection = self._target or self._dismissed, self._selection, None
        if watched or self._offered or selection or not self._recent or frame.lens != self._recent[-1][1]:
            self._busy_at = frame.stamp
        dozes = frame.stamp - self._busy_at > DOZES_AFTER and math.dist(reported, self.scene.gaze or reported) < 1e-4
        if dozes and frame.stamp - self.scene.frame.stamp < DOZING_PERIOD:
            self._recent.append((frame.stamp, frame.lens, gaze := self._recent[-1][2]))
            return self._report(frame, gaze, reported, None, zoom)
        self.scene.see(frame, reported)
        gaze = self._gaze.update(reported, self.scene)
        self._recent.append((frame.stamp, frame.lens, gaze))

        sighting = self._select(selection, gaze) if selection else None
        sighting = sighting or self._weigh_detections(frame, gaze, self._follow(gaze))
        watched = self._target or self._dismissed
        self.scene.learn(watched.tracker.whereabouts if watched else None)
        return self._report(frame, gaze, reported, sighting, zoom)

    def _report(self, frame: Frame, gaze: Angles, reported: Angles, sighting: Sighting | None, zoom: float) -> Report:
        target, points = self._target, critical_points(sighting, frame.lens, gaze) if sighting else None
        size, confidence = (max(sighting.sides) / frame.lens.height, sighting.confidence) if sighting else (None, 1.0)
        return Report(
            Observation(frame.stamp, gaze, points, frame.view, zoom=zoom, size=size, confidence=confidence),
            gaze_offset=(gaze[0] - reported[0], gaze[1] - reported[1]),
            target=target.number if target else 0,
            visit=self.visits.update(frame.stamp, target.number if target and sighting else 0),
            sighting=sighting,
            home_misses=self._gaze.anchor.misses if self._gaze.anchor else 0,
            wants_detections=not target or self._needs_help(target) or self._bores(target, frame.stamp),
        )

    def _select(self, selection: Select, gaze: Angles) -> Sighting | None:
        stamp, lens, _ = min(self._recent, key=lambda recent: abs(recent[0] - selection.stamp))
        left, top, width, height = np.multiply(selection.box, (lens.width, lens.height) * 2).tolist()
        clicked = min(width, height) < _SMALLEST_SIDE
        usual = box_around(left, top, _CLICK_WIDTH * lens.height, _CLICK_HEIGHT * lens.height)
        drawn = usual if clicked else (left, top, width, height)
        if (box := self._brought_up_to_date(Detection(drawn, (0.0, 0.0), box_corners(drawn), 1.0), stamp)) is None:
            return None
        if clicked:  # the person has walked on since that frame
            point, least = box_middle(box), _LEAST_CLICKED * lens.height
            near = [one for one in moving_boxes(self.scene) if shared_area(one, box) and one[3] > least]
            box = min(near, key=lambda one: math.dist(box_middle(one), point), default=box)
        if self.scene.moving_share(box)[0] < _MOSTLY_BACKGROUND:
            self.scene.doubt(box)
        return self._take_up(Detection(box, (0.0, 0.0), box_corners(box), 1.0), box, gaze, chosen=True)

    def _needs_help(self, target: Target) -> bool:
        unsure, box = target.tracker.unsure_for > _UNSURE_AFTER, target.tracker.whereabouts
        return target.may_be_elsewhere or (unsure and box is not None and self.scene.stirs(box))

    def _follow(self, gaze: Angles) -> Sighting | None:
        if dismissed := self._dismissed:
            dismissed.follow(gaze)
            if dismissed.is_over or self.scene.frame.stamp - dismissed.seen_at > _DISMISSED_FOR:
                self._dismissed = None
        if self._target is None:
            return None
        sighting = self._target.follow(gaze)
        self._target = None if self._target.is_over else self._target
        return sighting

    def _bores(self, target: Target, stamp: float) -> bool:
        return stamp - target.moved_at > self._settings.give_up_after

    def _weigh_detections(self, frame: Frame, gaze: Angles, sighting: Sighting | None) -> Sighting | None:
        offered, target = self._offered, self._target
        if offered is None or offered.stamp > frame.stamp:
            return sighting
        self._offered = None
        placed = [(one, box) for one in offered.found if (box := self._brought_up_to_date(one, offered.stamp))]
        if not offered.recognised:
            placed = [(one, found) for one, box in placed if (found := on_foreground(self.scene, box))]
        others = [(one, box) for one, box in placed if not sighting or not shared_area(box, sighting.box)]
        if target and sighting and offered.recognised:
            target.denials = target.denials + 1 if len(others) == len(placed) else 0
            if target.denials >= _DENIALS:
                self._target = target = sighting = None
        touching = [(one, box) for one, box in placed if sighting and shared_area(box, sighting.box)]
        if target and sighting and len(touching) == 1 and self._fits_better(target, sighting, *touching[0]):
            return _resume(target, *touching[0])
        movers = [(one, box) for one, box in others if one.moving and not self._is_dismissed(one, box, gaze)]
        if target and target.may_be_elsewhere and (same := [one for one in movers if target.could_be(one[1], gaze)]):
            return _resume(target, *same[0])
        if target and target.is_missed:
            vacant = frame.stamp - target.seen_at > self._settings.wait_for
        else:
            vacant = not target or self._bores(target, frame.stamp)
        vacant = vacant and not self.scene.is_being_turned  # blur and changing light make phantoms
        allowed = [one for one in movers if self._settings.may_start(frame.lens.to_angles(gaze, *box_middle(one[1])))]
        return self._take_up(*allowed[0], gaze) if vacant and allowed else sighting

    def _is_dismissed(self, detection: Detection, box: Box, gaze: Angles) -> bool:
        if (dismissed := self._dismissed) is None:
            return False
        if dismissed.may_be_elsewhere and dismissed.could_be(box, gaze):
            dismissed.resume(box, detection.velocity)
        place = dismissed.tracker.whereabouts
        return place is not None and not dismissed.is_missed and shared_area(box, place) > 0

    def _fits_better(self, target: Target, sighting: Sighting, detection: Detection, box: Box) -> bool:
        """Over a background not yet learned, the tracker's box may have lost the person's shape."""
        if target.tracker.unsure_for < _UNSURE_AFTER or overlap(box, sighting.box) > _AGREES:
            return False
        sharp = detection.score > _SHARP and not self.scene.is_being_turned
        whole = (sharp and box[3] > _WHOLE * sighting.box[3]) or self.scene.is_below(box)
        return whole and target.tracker.recognises(self.scene, box)

    def _brought_up_to_date(self, detection: Detection, stamp: float) -> Box | None:
        """The detection's box in the latest frame, or None if it is too old or has left the picture."""
        now, lens, gaze = self._recent[-1]
        for then, old_lens, old_gaze in self._recent:
            if abs(then - stamp) < 1e-4:
                x, y = np.add(detection.box[:2], np.multiply(detection.velocity, now - then)).tolist()
                box = carry_box((x, y, *detection.box[2:]), old_lens.homography(old_gaze, lens, gaze))
                box = clip_box(box, lens.width, lens.height)
                return box if min(box[2:]) >= _SMALLEST_SIDE else None
        return None

    def _take_up(self, detection: Detection, box: Box, gaze: Angles, chosen: bool = False) -> Sighting:
        tracker = self._settings.new_tracker()
        tracker.begin(self.scene, box, detection.velocity)
        self._count, self._dismissed = self._count + 1, None
        self._target = Target(tracker, self._count, self.scene, box, gaze, chosen)
        return _as_sighting(detection, box)


def _resume(target: Target, detection: Detection, box: Box) -> Sighting:
    target.resume(box, detection.velocity)
    return _as_sighting(detection, box)


def _as_sighting(detection: Detection, box: Box) -> Sighting:
    contour = detection.contour + np.subtract(box_middle(box), box_middle(detection.box))
    return Sighting(box, detection.score, box_middle(box), contour)


def critical_points(sighting: Sighting, lens: Lens, gaze: Angles) -> tuple[float, float, float, float]:
    """The paper's centroid and virtual boundary point, as pan and tilt each."""
    contour: Array = np.clip(sighting.contour, 0, (lens.width, lens.height)) - 0.5
    farthest = np.abs(contour - (lens.cx, lens.cy)).argmax(axis=0)
    centroid = lens.to_angles(gaze, sighting.centroid[0] - 0.5, sighting.centroid[1] - 0.5)
    return *centroid, *lens.to_angles(gaze, contour[farthest[0], 0], contour[farthest[1], 1])
