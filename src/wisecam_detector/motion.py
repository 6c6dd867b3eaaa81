"""The motion detector: of all that changes in the picture, it reports what goes somewhere."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from wisecam_core import Frame, Lens
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_slices, carry_box, overlap, scale_box, shared_area
from wisecam_detector.detection import Detection
from wisecam_detector.differencing import Difference, Differencer
from wisecam_detector.regional_flow import Blob, find_blobs
from wisecam_vision.alignment import STILL
from wisecam_vision.camera_motion import CameraMotion
from wisecam_vision.lighting import glare

_SPACING = 0.085  # s between the three frames; nearer ones barely differ
_SLOW_SPACING, _SLOW_EVERY = 0.35, 0.19  # s
_SOLID, _FOUND_ALREADY = 0.4, 0.4  # shares of a slow blob's box: filled by it, and by quick ones
_FORGOTTEN_AFTER, _SURE_AFTER = 0.35, 0.19  # s without a blob, and with one
_TRAVEL_MEMORY, _RESTLESS_MEMORY = 1.5, 12.0  # s
_SAME_BLOB, _STRAIGHT = 0.25, 0.6  # overlap from frame to frame, and the share of a path that is net travel
_HITS_IF_LARGE, _HITS_IN_CALM, _HITS, _PACE_HITS = 3, 4, 6, 10  # frames
_SHORT_WAY, _SOME_WAY, _LONG_WAY = 0.08, 0.25, 0.5  # of a blob's shorter side
_LARGE, _TRAVEL_IN_CALM, _TRAVEL = 20, 2.0, 9.0  # pixels
_WATCHED, _CALM, _MARGIN = 0.07, 0.12, 0.15  # shares: of the memory, of the time watched, and of a box
_COARSE = 4  # pixels in a cell of the restlessness map
_UPRIGHT, _PERSON, _PERSON_SIGMA = 1.5, 2.4, 0.6  # height over width, twice; and the spread of its logarithm
_SHAPELESS, _INCOHERENT, _CUT_OFF = 0.3, 0.5, 0.5  # shares of the score that are left
_TRAILING = 0.7  # of a blob's flow
_INSECT_SIZE, _GLARE = 0.25, 0.12  # of the picture's height, at most; of a blob's box, which spans two of its places
_DARTS, _GLARING_DARTS = 3.0, 1.5  # own lengths a second; people walk one, and do not climb


@dataclass(eq=False)
class _Trail:
    """One blob over time."""

    blob: Blob
    began: float
    seen: float
    began_in_calm: bool
    hits: int = 0
    travel: Array = field(default_factory=lambda: np.zeros(2))  # pixels, net
    path: float = 0.0  # pixels, there and back
    glares: int = 0  # of the hits
    pace: Array = field(default_factory=lambda: np.zeros(2))  # own lengths a second, across and down, on average


class MotionDetector:
    def __init__(self, threshold: float, smallest: float, motion: CameraMotion) -> None:
        """`threshold` is in grey levels; `smallest` is an object's longer side as a share of the picture's height."""
        self._differencer, self._smallest = Differencer(threshold, motion), smallest
        self._trails: list[_Trail] = []
        self._restless = np.zeros((0, 0), np.float32)  # the share of recent time for which each place has moved
        self._watched = self._restless  # how much of the memory each place has been watched for
        self._frame: Frame | None = None
        self._stamp = self._slow_at = -math.inf
        self.stirred_at = -math.inf  # when something last moved, other than where things always do

    def detect(self, frame: Frame) -> list[Detection]:
        if frame.repeats(self._frame):
            self._differencer.repeat(frame.stamp)
            self._stamp = frame.stamp
            return []
        self._frame, (lens, turn) = frame, self._differencer.add(frame)
        elapsed, self._stamp = frame.stamp - self._stamp, frame.stamp
        self._follow_camera(lens, turn if elapsed > 0 else None)
        if (difference := self._differencer.difference(_SPACING)) is None:
            self.stirred_at = frame.stamp  # nothing is known
            return []
        blobs = find_blobs(difference)
        blobs += list(self._slow_blobs(frame.stamp, blobs, difference.interval))
        height = frame.height_within_border * lens.height / frame.lens.height
        blobs = [blob for blob in blobs if max(blob.box[2:]) >= self._smallest * height]
        self._extend_trails(blobs, frame.stamp, elapsed, difference)
        fresh = [trail for trail in self._trails if trail.seen == frame.stamp]
        walking = [trail for trail in fresh if self._walks(trail) and not _is_insect(trail, height)]
        if walking or any(map(self._is_promising, fresh)):
            self.stirred_at = frame.stamp
        self._note_restlessness(difference.changed, elapsed, [trail for trail in self._trails if trail not in walking])
        scale = frame.lens.width / lens.width
        found = [_detection(trail.blob, lens, scale, difference.interval) for trail in walking]
        return sorted(found, key=lambda detection: -detection.score * detection.box[3] ** 0.5)

    def _slow_blobs(self, stamp: float, quick: list[Blob], interval: float) -> Iterator[Blob]:
        """Someone far off who comes straight on changes too little from one frame to the next."""
        is_due = stamp - self._slow_at >= _SLOW_EVERY and interval < _SLOW_SPACING
        if not (is_due and (slow := self._differencer.difference(_SLOW_SPACING))):
            return
        self._slow_at = stamp
        for blob in find_blobs(slow):
            (width, height), found = blob.box[2:], sum(shared_area(blob.box, one.box) for one in quick)
            if height > _UPRIGHT * width and blob.solidity > _SOLID and found < _FOUND_ALREADY * width * height:
                yield blob._replace(flow=blob.flow * interval / slow.interval)

    def _follow_camera(self, lens: Lens, turn: Array | None) -> None:
        size = math.ceil(lens.width / _COARSE), math.ceil(lens.height / _COARSE)
        if turn is None or self._restless.shape != size[::-1]:
            self._trails = []
            self._restless, self._watched = np.zeros((2, *size[::-1]), np.float32)
        elif turn is not STILL:
            coarse_turn = np.diag([1 / _COARSE, 1 / _COARSE, 1]) @ turn @ np.diag([_COARSE, _COARSE, 1])
            self._restless = cv2.warpPerspective(self._restless, coarse_turn, size)
            self._watched = cv2.warpPerspective(self._watched, coarse_turn, size)
            for trail in self._trails:
                trail.blob = trail.blob._replace(box=carry_box(trail.blob.box, turn))

    def _extend_trails(self, blobs: list[Blob], stamp: float, elapsed: float, difference: Difference) -> None:
        interval = difference.interval
        memory = max(_FORGOTTEN_AFTER, 1.01 * elapsed)  # however slow the camera, a trail lasts until the next frame
        free, self._trails = [trail for trail in self._trails if stamp - trail.seen < memory], []
        for blob in blobs:
            step = blob.flow * elapsed / interval
            before = blob.box[0] - step[0], blob.box[1] - step[1], *blob.box[2:]
            fits = [overlap(trail.blob.box, before) for trail in free]
            known = max(fits, default=0) > _SAME_BLOB
            trail = free.pop(int(np.argmax(fits))) if known else _Trail(blob, stamp, stamp, self._is_calm(blob))
            step = step * max((stamp - trail.seen) / elapsed, 1.0)
            keep = math.exp((trail.seen - stamp) / _TRAVEL_MEMORY)
            trail.blob, trail.seen, trail.hits = blob, stamp, trail.hits + 1
            trail.travel, trail.path = keep * trail.travel + step, keep * trail.path + float(np.hypot(*step))
            trail.glares += glare(difference.middle, blob.box) > _GLARE
            trail.pace += (np.abs(blob.flow) / interval / max(blob.box[2:]) - trail.pace) / min(trail.hits, _PACE_HITS)
            self._trails.append(trail)
        self._trails += free

    def _walks(self, trail: _Trail) -> bool:
        """Rain does not last, a clock stays put, and leaves come back."""
        blob, travel = trail.blob, float(np.hypot(*trail.travel))
        # Streaks of rain can line up by chance for a few frames, but only into something small.
        hits_needed = _HITS_IF_LARGE if min(blob.box[2:]) >= _LARGE else _HITS_IN_CALM if trail.began_in_calm else _HITS
        if trail.hits < hits_needed or trail.seen - trail.began < _SURE_AFTER or travel < _STRAIGHT * trail.path:
            return False
        calm = trail.began_in_calm or self._is_calm(blob)
        # Someone who walks toward the camera hardly shifts, but they are upright, and new to the place.
        upright = blob.box[3] > _UPRIGHT * blob.box[2]
        needed = _SHORT_WAY if calm and upright else _SOME_WAY if calm or upright else _LONG_WAY
        return travel >= max(needed * min(blob.box[2:]), _TRAVEL_IN_CALM if calm else _TRAVEL)

    def _is_promising(self, trail: _Trail) -> bool:
        return trail.began_in_calm or float(np.hypot(*trail.travel)) > _SOME_WAY * min(trail.blob.box[2:])

    def _is_calm(self, blob: Blob) -> bool:
        cells = box_slices(scale_box(blob.box, 1 / _COARSE), margin=_MARGIN)
        watched = float(self._watched[cells].sum())
        return watched > _WATCHED * self._watched[cells].size and float(self._restless[cells].sum()) < _CALM * watched

    def _note_restlessness(self, changed: Array, elapsed: float, going_nowhere: list[_Trail]) -> None:
        moving = cv2.resize(cv2.dilate(changed, None, iterations=2), self._restless.shape[::-1]) / np.float32(255)
        for trail in going_nowhere:
            moving[box_slices(scale_box(trail.blob.box, 1 / _COARSE), margin=_MARGIN)] = 1.0
        rate = elapsed / _RESTLESS_MEMORY
        self._restless += rate * (moving - self._restless)
        self._watched += rate * (1 - self._watched)


def _is_insect(trail: _Trail, picture_height: float) -> bool:
    (width, height), (across, down) = trail.blob.box[2:], trail.pace.tolist()
    if min(width, height) > _INSECT_SIZE * picture_height:
        return False
    if 2 * trail.glares >= trail.hits:
        return height < _UPRIGHT * width or across > _GLARING_DARTS or down > _GLARING_DARTS / 2
    return (down if height > _UPRIGHT * width else math.hypot(across, down)) > _DARTS


def _detection(blob: Blob, lens: Lens, scale: float, interval: float) -> Detection:
    x, y, width, height = blob.box
    shape = math.exp(-0.5 * (math.log(height / width / _PERSON) / _PERSON_SIGMA) ** 2)
    score = (_SHAPELESS + (1 - _SHAPELESS) * shape) * (_INCOHERENT + (1 - _INCOHERENT) * blob.coherence)
    if x <= 1 or x + width >= lens.width - 1:
        score *= _CUT_OFF
    # A blob covers the middle frame's place and the latest's; the person is in the leading part.
    trail = np.minimum(np.abs(blob.flow), (width / 3, height / 3)) * _TRAILING
    corner, size = (x, y) + trail * (blob.flow > 0), (width, height) - trail
    contour = (corner + (blob.contour - (x, y)) * size / (width, height)) * scale
    velocity = (blob.flow * scale / interval).tolist()
    return Detection(scale_box((*corner.tolist(), *size.tolist()), scale), tuple(velocity), contour, score)
