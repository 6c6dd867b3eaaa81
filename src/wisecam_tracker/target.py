"""The one who is followed: where and when they were seen, and whether they are still someone."""

import logging
import math

from wisecam_core import Angles, Box
from wisecam_core.geometry import angle_between, box_middle
from wisecam_tracker.presence import Presence
from wisecam_tracker.runaway import RunawayGuard
from wisecam_tracker.tracker import Sighting, Tracker
from wisecam_vision.background import BackgroundModel

_MISSES_BEFORE_DETECTING = 3
_FORGOTTEN_AFTER, _PROBATION = 15.0, 6.0  # s unseen, and s that a new target has in which to go somewhere
_WALKS_WITHIN, _LEFT_WITHIN = 1.0, 3.5  # s since they last got somewhere
_LIKE_HEIGHT, _PACE = 2.0, 1.5  # the ratio by which someone who comes back may differ, and their own sizes a second
_SHIFTED, _SHRUNK, _GROWN = 0.5, 0.75, 1.33  # of their size, for someone who has got somewhere
_log = logging.getLogger(__name__)


class Target:
    def __init__(
        self, tracker: Tracker, number: int, scene: BackgroundModel, box: Box, gaze: Angles, chosen: bool
    ) -> None:
        """The tracker has begun on this box."""
        self.tracker, self.number, self._scene, self._chosen = tracker, number, scene, chosen
        self.seen_at = self.moved_at = scene.frame.stamp
        self._seen_toward = scene.frame.lens.to_angles(gaze, *box_middle(box))
        self._rested_toward, self._rested_height = self._seen_toward, box[3]  # from when they last moved
        self._presence, self._guard = Presence(scene, box, seen_moving=not chosen), RunawayGuard()
        self._has_moved, self._misses = False, 0
        self.denials = 0  # looks in a row in which the user's model did not recognise them
        self.is_over = False

    @property
    def is_missed(self) -> bool:
        return self._misses >= _MISSES_BEFORE_DETECTING

    @property
    def may_be_elsewhere(self) -> bool:
        """They are missed, or the box has just stopped on something that only looks like them."""
        stopped = self._has_moved and _WALKS_WITHIN < self._scene.frame.stamp - self.moved_at < _LEFT_WITHIN
        return self.is_missed or (stopped and not self._presence.is_vouched_for)

    def follow(self, gaze: Angles) -> Sighting | None:
        scene, stamp = self._scene, self._scene.frame.stamp
        self._rested_height *= scene.growth
        if sighting := self.tracker.follow(scene):
            self._judge(sighting, gaze)
        else:
            self._presence.lose_sight(scene.elapsed)
        if sighting is None or self._presence.is_doubted or self.is_over:
            self._misses += 1
            self.is_over |= stamp - self.seen_at >= _FORGOTTEN_AFTER
            return None
        self._misses, self.seen_at = 0, stamp
        self._seen_toward = scene.frame.lens.to_angles(gaze, *sighting.centroid)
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

    def resume(self, box: Box, velocity: tuple[float, float]) -> None:
        self.tracker.resume(self._scene, box, velocity)
        self._misses, self.seen_at = 0, self._scene.frame.stamp
        self._presence.find_again()

    def _judge(self, sighting: Sighting, gaze: Angles) -> None:
        lens, stamp, (width, height) = self._scene.frame.lens, self._scene.frame.stamp, sighting.box[2:]
        shift = math.dist(lens.to_pixel(gaze, self._rested_toward), sighting.centroid)
        if shift > _SHIFTED * math.sqrt(width * height) or not _SHRUNK < height / self._rested_height < _GROWN:
            self._rested_toward, self._rested_height = lens.to_angles(gaze, *sighting.centroid), height
            self.moved_at, self._has_moved = stamp, True
        self._presence.check(self._scene, sighting.box, progressing=stamp - self.moved_at < _WALKS_WITHIN)
        if objection := self._guard.objection(stamp, gaze, lens, sighting.centroid):
            _log.warning("dropping target %d: %s", self.number, objection)
        idle = not (self._has_moved or self._chosen) and stamp - self.moved_at > _PROBATION
        self.is_over = bool(objection) or idle or self._presence.is_gone
