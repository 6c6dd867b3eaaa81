"""The motion detector: of all that changes in the picture, it reports what goes somewhere."""

from __future__ import annotations

import math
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
_SLOW_SPACING, _SLOW_EVERY = 0.35, 0.19
_FORGOTTEN_AFTER = 0.35  # s without a blob
_SURE_AFTER = 0.19  # s
_TRAVEL_MEMORY = 1.5  # s
_RESTLESS_MEMORY = 12.0  # s
_COARSE = 4  # pixels in a cell of the restlessness map
_UPRIGHT = 1.5  # height over width
_INSECT_SIZE = 0.25  # of the picture's height, at most
_DARTS, _GLARING_DARTS = 3.0, 1.5  # own lengths a second; people walk one, and do not climb
_GLARE = 0.12  # of a blob's box, which spans two of its places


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
        self._stamp = self._slow_at = -math.inf
        self.stirred_at = -math.inf  # when something last moved, other than where things always do

    def detect(self, frame: Frame) -> list[Detection]:
        lens, turn = self._differencer.add(frame)
        elapsed, self._stamp = frame.stamp - self._stamp, frame.stamp
        self._follow_camera(lens, turn if elapsed > 0 else None)
        if (difference := self._differencer.difference(_SPACING)) is None:
            self.stirred_at = frame.stamp  # nothing is known
            return []
        blobs = find_blobs(difference)
        blobs += self._slow_blobs(frame.stamp, blobs, difference.interval)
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

    def _slow_blobs(self, stamp: float, quick: list[Blob], interval: float) -> list[Blob]:
        """Someone far off who comes straight on changes too little from one frame to the next."""
        if stamp - self._slow_at < _SLOW_EVERY or not (slow := self._differencer.difference(_SLOW_SPACING)):
            return []
        self._slow_at = stamp
        upright = [blob for blob in find_blobs(slow) if blob.box[3] > _UPRIGHT * blob.box[2] and blob.solidity > 0.4]
        missed = [
            blob
            for blob in upright
            if sum(shared_area(blob.box, one.box) for one in quick) < 0.4 * blob.box[2] * blob.box[3]
        ]
        return [blob._replace(flow=blob.flow * interval / slow.interval) for blob in missed]

    def _follow_camera(self, lens: Lens, turn: Array | None) -> None:
        size = math.ceil(lens.width / _COARSE), math.ceil(lens.height / _COARSE)
        if turn is None or self._restless.shape != size[::-1]:
            self._trails = []
            self._restless, self._watched = np.zeros((2, *size[::-1]), np.float32)
        elif turn is not STILL:
            coarse_turn = np.diag([1 / _COARSE, 1 / _COARSE, 1]) @ turn @ np.diag([_COARSE, _COARSE, 1])
            self._restless, self._watched = (
                cv2.warpPerspective(field, coarse_turn, size) for field in (self._restless, self._watched)
            )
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
            known = max(fits, default=0) > 0.25
            trail = free.pop(int(np.argmax(fits))) if known else _Trail(blob, stamp, stamp, self._is_calm(blob))
            step = step * max((stamp - trail.seen) / elapsed, 1.0)
            keep = math.exp((trail.seen - stamp) / _TRAVEL_MEMORY)
            trail.blob, trail.seen, trail.hits = blob, stamp, trail.hits + 1
            trail.travel, trail.path = keep * trail.travel + step, keep * trail.path + float(np.hypot(*step))
            trail.glares += glare(difference.middle, blob.box) > _GLARE
            trail.pace += (np.abs(blob.flow) / interval / max(blob.box[2:]) - trail.pace) / min(trail.hits, 10)
            self._trails.append(trail)
        self._trails += free

    def _walks(self, trail: _Trail) -> bool:
        """Rain does not last, a clock stays put, and leaves come back."""
        blob, travel = trail.blob, float(np.hypot(*trail.travel))
        # Streaks of rain can line up by chance for a few frames, but only into something small.
        hits_needed = 3 if min(blob.box[2:]) >= 20 else 4 if trail.began_in_calm else 6
        if trail.hits < hits_needed or trail.seen - trail.began < _SURE_AFTER or travel < 0.6 * trail.path:
            return False
        calm = trail.began_in_calm or self._is_calm(blob)
        # Someone who walks toward the camera hardly shifts, but they are upright, and new to the place.
        upright = blob.box[3] > _UPRIGHT * blob.box[2]
        needed = 0.08 if calm and upright else 0.25 if calm or upright else 0.5
        return travel >= max(needed * min(blob.box[2:]), 2.0 if calm else 9.0)

    def _is_promising(self, trail: _Trail) -> bool:
        return trail.began_in_calm or float(np.hypot(*trail.travel)) > 0.25 * min(trail.blob.box[2:])

    def _is_calm(self, blob: Blob) -> bool:
        cells = box_slices(scale_box(blob.box, 1 / _COARSE), margin=0.15)
        watched = float(self._watched[cells].sum())
        return watched > 0.07 * self._watched[cells].size and float(self._restless[cells].sum()) < 0.12 * watched

    def _note_restlessness(self, changed: Array, elapsed: float, going_nowhere: list[_Trail]) -> None:
        moving = cv2.resize(cv2.dilate(changed, None, iterations=2), self._restless.shape[::-1]) / np.float32(255)
        for trail in going_nowhere:
            moving[box_slices(scale_box(trail.blob.box, 1 / _COARSE), margin=0.15)] = 1.0
        rate = min(elapsed / _RESTLESS_MEMORY, 1.0)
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
    shape = math.exp(-0.5 * (math.log(height / width / 2.4) / 0.6) ** 2)
    cut_off = x <= 1 or x + width >= lens.width - 1
    score = (0.3 + 0.7 * shape) * (0.5 + 0.5 * blob.coherence) * (0.5 if cut_off else 1.0)
    # A blob covers the middle frame's place and the latest's; the person is in the leading part.
    trail = np.minimum(np.abs(blob.flow), (width / 3, height / 3)) * 0.7
    corner, size = (x, y) + trail * (blob.flow > 0), (width, height) - trail
    contour = (corner + (blob.contour - (x, y)) * size / (width, height)) * scale
    velocity = (blob.flow * scale / interval).tolist()
    return Detection(scale_box((*corner.tolist(), *size.tolist()), scale), tuple(velocity), contour, score)
