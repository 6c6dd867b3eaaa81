"""The correlation tracker: filters say where, and colours and motion say whether it is still the same person."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_around, box_corners, box_middle, box_slices, clip_box, overlap, scale_box
from wisecam_tracker.appearance import Appearance, ColourOdds, colour_bins, describe, likeness
from wisecam_tracker.features import CELL, cut, patch
from wisecam_tracker.filters import PositionFilter, ScaleFilter, vertex
from wisecam_tracker.motion_model import MotionModel
from wisecam_tracker.search import likely_places
from wisecam_tracker.silhouette import BodySize, Silhouette, moving_boxes
from wisecam_tracker.tracker import Sighting, Tracker
from wisecam_vision.alignment import STILL
from wisecam_vision.background import BackgroundModel
from wisecam_vision.lighting import is_grey

# Confidences. Picking a person up again takes more than keeping them.
_KEEP, _LEARN, _FIND_AGAIN = 0.3, 0.42, 0.47
# Seconds that each model remembers.
_FILTER_MEMORY, _ODDS_MEMORY, _OUTLINE_MEMORY, _USUAL_MEMORY = 1.1, 2.3, 0.2, 1.3
_LEARN_EVERY = 0.085  # s; frames that come faster teach nothing new
_UNCOVERED = 0.05  # of a new box; they have then stood there long enough to be taken for the background
_CHALLENGE_EVERY = 0.1
_SHELTERED_FOR = 3.0  # s unseen for which the background is not learned where the target should be


class _Sample(NamedTuple):
    """The window around a box, as the position filter and the colour odds take it."""

    window: Box
    spectrum: Array
    bins: Array
    weights: Array  # low where the background shows


class _Match(NamedTuple):
    box: Box
    fit: float  # the position filter's response
    description: Array
    confidence: float
    sample: _Sample


class CorrelationTracker(Tracker):
    _age: float  # s for which the target has been seen
    _unlearned: float  # s seen since the models last learned

    def begin(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float] = (0.0, 0.0)) -> None:
        if scene.moving_share(box)[0] < _UNCOVERED:
            scene.doubt(box)
        self._motion = MotionModel(box, velocity, scene.frame.lens.width)
        self._learn_afresh(scene)

    def resume(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float]) -> None:
        sure = self._appearance.sure
        self.begin(scene, box, velocity)
        self._appearance.sure = sure

    def recognises(self, scene: BackgroundModel, box: Box) -> bool:
        # From above, hair and shoulders take the place of legs.
        banded, least = (0.0, 0.5) if scene.is_below(box) else (0.2, 0.75)
        return self._appearance.likeness(describe(scene, box), banded) > least

    @property
    def unsure_for(self) -> float:
        body = self._body
        # Too large a silhouette is usually a passer-by's; when it lasts, the box may hold only part of the target.
        return body.unconfirmed_for - 2.0 * (body.crowded and not body.is_free)

    @property
    def whereabouts(self) -> Box | None:
        return self._motion.box if self._motion.unseen_for < _SHELTERED_FOR else None

    def follow(self, scene: BackgroundModel) -> Sighting | None:
        self._motion.advance(scene)
        self._body.magnify(scene.growth)
        if is_grey(scene.small) != self._grey and self._motion.unseen_for < 0.5:
            # Infrared changes every colour and most contrasts, but not where the person was heading.
            scene.doubt(self._motion.box)
            self._learn_afresh(scene)
        if (match := self._best_match(scene) or self._found_in_another_shape(scene)) is None:
            return None
        match = self._after_challenge(scene, match)
        self._age += scene.elapsed
        self._unlearned += scene.elapsed
        due, trusted = self._unlearned >= _LEARN_EVERY, match.confidence > _LEARN
        box, ladder = self._rescaled(scene, match.box) if due and trusted else (match.box, None)
        if outline := self._body.own_silhouette(scene, box, self._odds, self._appearance):
            pull = self._rate(scene.elapsed, _OUTLINE_MEMORY * (0.5 if self._body.is_free else 1.0))
            box = tuple((box + pull * np.subtract(outline.box, box)).tolist())
        # In a crowd the measurement may be of someone else, so the course counts for more.
        self._motion.correct(box, match.confidence * (0.55 if self._body.crowded else 1.0))
        if due and (trusted or outline):
            self._learn(scene, match, box, ladder)
        return _sighting(scene, self._motion.box, match.confidence, outline)

    def _learn_afresh(self, scene: BackgroundModel) -> None:
        box, description = self._motion.box, describe(scene, self._motion.box)
        self._position, self._scale, self._odds = PositionFilter(box), ScaleFilter(box), ColourOdds()
        self._appearance, self._body, self._grey = Appearance(description), BodySize(box), is_grey(scene.small)
        self._usual_fit, self._age, self._unlearned = 0.46, 0.0, 0.0
        self._challenged_at, self._challenges_lost = -math.inf, 0
        first = _Match(box, self._usual_fit, description, 1.0, self._sample(scene, box))
        self._learn(scene, first, box, self._scale.spectrum(scene, box))

    def _best_match(self, scene: BackgroundModel) -> _Match | None:
        motion = self._motion
        matches = [self._match(scene, motion.box)] if motion.in_picture(scene) else []
        if motion.kept_in_frame and not (matches and matches[0].confidence >= 0.9):
            matches.append(self._match(scene, motion.kept_in_frame))
        match = max(matches, key=lambda one: one.confidence, default=None)
        if match and (self._is_found_again(match) if motion.misses else match.confidence >= _KEEP):
            return match
        matches = [self._match(scene, box) for box in likely_places(scene, motion, self._appearance, motion.unseen_for)]
        match = max(matches, key=lambda one: one.confidence - motion.surprise(one.box), default=None)
        return match if match and self._is_found_again(match, motion.surprise(match.box)) else None

    def _is_found_again(self, match: _Match, surprise: float = 0.0) -> bool:
        """Colours alone will not do: a passer-by's coat or a dark doorway may have them."""
        return match.confidence - surprise >= _FIND_AGAIN and match.fit >= 0.75 * self._usual_fit

    def _found_in_another_shape(self, scene: BackgroundModel) -> _Match | None:
        """Under the camera, a pan turns the person round in the picture. Only their colours stay."""
        boxes = [box for box in moving_boxes(scene) if self._motion.surprise(box) < 1.0] if self._body.is_free else []
        if not boxes or scene.turn is not STILL:
            return None
        if not self.recognises(scene, box := max(boxes, key=lambda box: box[2] * box[3])):
            return None
        self.resume(scene, box, (0.0, 0.0))
        return self._match(scene, box)

    def _after_challenge(self, scene: BackgroundModel, match: _Match) -> _Match:
        """After a crossing the box may have left with the wrong person; then someone near looks more like ours."""
        appearance, stamp = self._appearance, scene.frame.stamp
        own = appearance.check(match.description, scene.elapsed)
        if appearance.doubted_for < _CHALLENGE_EVERY or stamp - self._challenged_at < _CHALLENGE_EVERY:
            return match
        if self._motion.turned_ago < 0.5:  # a turn leaves false foreground, and with it false rivals
            return match
        self._challenged_at = stamp
        places = likely_places(scene, self._motion, appearance, min(appearance.doubted_for + 0.5, 3.0))
        rival = next((self._match(scene, box) for box in places if overlap(box, match.box) < 0.2), match)
        distinct = overlap(rival.box, match.box) < 0.2 and rival.fit > 0.55 * self._usual_fit
        better = distinct and likeness(appearance.sure, rival.description) > own + 0.025
        self._challenges_lost = self._challenges_lost + 1 if better else 0
        if self._challenges_lost < 2:
            return match
        self._challenges_lost = 0
        appearance.revert()
        self._motion.jump(rival.box)
        return rival

    def _sample(self, scene: BackgroundModel, box: Box) -> _Sample:
        window = self._position.window(box)
        picture = patch(scene, window, self._position.size)
        half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        showing = cut(scene.background_showing, scale_box(window, scene.scale), half.shape[1::-1])
        weights = 1 - showing * np.float32(0.85 / 255)
        return _Sample(window, self._position.spectrum(picture), colour_bins(half), weights)

    def _match(self, scene: BackgroundModel, around: Box) -> _Match:
        position, sample = self._position, self._sample(scene, around)
        response = position.respond(sample.spectrum)
        body = tuple(max(round(0.8 * cells * CELL / 2), 1) | 1 for cells in position.target_cells.tolist())
        colour = cv2.blur(self._odds.likelihood(sample.bins) * sample.weights, body)[::2, ::2]
        merit = response + 0.55 * colour - (0.7 if self._body.crowded else 0.3) * position.remoteness
        row, column = divmod(int(merit[1:-1, 1:-1].argmax()), merit.shape[1] - 2)
        peak = np.s_[row : row + 3, column : column + 3]
        near, (left, top, width, height) = merit[peak].tolist(), sample.window
        x = left + width * (column + 1 + vertex(*near[1])) / merit.shape[1]
        y = top + height * (row + 1 + vertex(near[0][1], near[1][1], near[2][1])) / merit.shape[0]
        box = box_around(x, y, *around[2:])
        fit, description = float(response[peak].max()), describe(scene, box)
        return _Match(box, fit, description, self._confidence(scene, box, fit, description), sample)

    def _confidence(self, scene: BackgroundModel, box: Box, fit: float, description: Array) -> float:
        """Shape and colour, each against what has been usual; and nobody stands where the background shows."""
        shape = min(fit / self._usual_fit, 1.1)
        leeway = 0.3 if self._motion.turned_ago < 0.5 else 0.16  # a turn blurs, and brings other light
        colour = min(1 + (self._appearance.likeness(description) - self._appearance.usual) / leeway, 1.1)
        moving, known = scene.moving_share(box)
        emptiness = known * max(1 - moving / 0.15, 0.0)
        return min(max(0.55 * shape + 0.45 * colour - 0.6 * emptiness, 0.0), 1.0)

    def _rescaled(self, scene: BackgroundModel, box: Box) -> tuple[Box, Array]:
        ladder = self._scale.spectrum(scene, box)
        growth = self._scale.growth(ladder) ** (0.7 if self._body.crowded else 1.0)
        self._body.grow(growth)
        return box_around(*box_middle(box), box[2] * growth, box[3] * growth), ladder

    def _learn(self, scene: BackgroundModel, match: _Match, box: Box, ladder: Array | None) -> None:
        (window, spectrum, bins, weights), seconds, self._unlearned = match.sample, self._unlearned, 0.0
        shift = (np.subtract(box_middle(box), box_middle(window)) * self._position.cells / window[2:]).tolist()
        self._position.learn(spectrum, shift, self._rate(seconds, _FILTER_MEMORY))
        if ladder is not None:
            growth = math.sqrt(box[2] * box[3] / (match.box[2] * match.box[3]))
            self._scale.learn(ladder, growth, self._rate(seconds, _FILTER_MEMORY))

        across, down = bins.shape[1] / window[2], bins.shape[0] / window[3]
        inside = (box[0] - window[0]) * across, (box[1] - window[1]) * down, box[2] * across, box[3] * down
        around = np.ones(bins.shape)
        if self._body.alone_for > 0.3:  # then what moves beside the box is more of the target
            around -= cut(scene.foreground, scale_box(window, scene.scale), bins.shape[::-1]) > 127
        self._odds.learn(bins, box_slices(inside, margin=-0.05), weights, around, self._rate(seconds, _ODDS_MEMORY))

        sure = not self._body.crowded and (self._body.is_confirmed or not self._appearance.doubted_for)
        self._appearance.learn(match.description, sure, lambda memory: self._rate(seconds, memory))
        self._usual_fit = max(
            self._usual_fit + self._rate(seconds, _USUAL_MEMORY) * (match.fit - self._usual_fit), 0.15
        )

    def _rate(self, seconds: float, memory: float) -> float:
        """A young model learns faster, and one in a crowd slower."""
        memory = min(memory, 1.1 + self._age) / (0.55 if self._body.crowded else 1.0)
        return 1 - math.exp(-min(seconds, 0.2) / memory)


def _sighting(scene: BackgroundModel, box: Box, confidence: float, outline: Silhouette | None) -> Sighting | None:
    box = clip_box(box, scene.frame.lens.width, scene.frame.lens.height)
    if min(box[2:]) < 1:
        return None
    if outline:
        return Sighting(box, confidence, outline.centroid, outline.contour)
    return Sighting(box, confidence, box_middle(box), box_corners(box))
