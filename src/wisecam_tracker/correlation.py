"""The correlation tracker: filters say where, and colours and motion say whether it is still the same person."""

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
from wisecam_tracker.motion_model import LATELY, MotionModel
from wisecam_tracker.search import likely_places
from wisecam_tracker.silhouette import BodySize, Silhouette, moving_boxes
from wisecam_tracker.tracker import Sighting, Tracker
from wisecam_vision.background import BackgroundModel
from wisecam_vision.lighting import is_grey

# Confidences. Picking a person up again takes more than keeping them.
_KEEP, _LEARN, _FIND_AGAIN, _CERTAIN = 0.3, 0.42, 0.47, 0.9
_SHAPE, _COLOUR, _EMPTINESS, _BEST = 0.55, 0.45, 0.6, 1.1  # weights in a confidence, and the cap on the first two
_LEEWAY, _TURNING_LEEWAY = 0.16, 0.3  # likeness lost at no confidence; a turn blurs, and brings other light
_FIRST_FIT, _LEAST_FIT = 0.46, 0.15  # the position filter's usual response
_FOUND_FIT, _RIVAL_FIT = 0.75, 0.55  # shares of that
_COLOUR_MERIT, _REMOTENESS, _CROWD_REMOTENESS = 0.55, 0.3, 0.7  # weights beside the response
_CORE, _RIM, _SHOWING = 0.8, 0.05, 0.85  # shares: of a box scored, of it not learned, of weight lost on background
_BANDED, _ALIKE, _ALIKE_FROM_ABOVE = 0.2, 0.75, 0.5  # to recognise a detection; see `likeness`
_SHARED = 0.08  # likeness that a box loses when someone else is in it too
_CROWD_TRUST, _CROWD_GROWTH = 0.55, 0.7  # shares of a measurement that count in a crowd
# Seconds that each model remembers.
_FILTER_MEMORY, _ODDS_MEMORY, _OUTLINE_MEMORY, _USUAL_MEMORY = 1.1, 2.3, 0.2, 1.3
_LEARN_EVERY, _LONGEST_LESSON = 0.085, 0.2  # s; frames that come faster teach nothing new
_UNCOVERED, _FILLED = 0.05, 0.15  # covered shares of a box; a new one under the first was taken for background
_CHALLENGE_EVERY, _LONGEST_DOUBT, _ALONE_AFTER, _PASSING = 0.1, 3.0, 0.3, 2.0  # s
_APART, _MORE_ALIKE, _FAR_MORE_ALIKE = 0.2, 0.025, 0.2  # a rival's overlap, and its lead in likeness
_IN_REACH = 1.0  # a new shape's surprise
_AT_EASE, _AT_EASE_AFTER = 0.47, 0.6  # s between frames of someone plain to see, and s for which they have been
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
        CorrelationTracker.begin(self, scene, box, velocity)
        self._appearance.sure = sure

    def recognises(self, scene: BackgroundModel, box: Box) -> bool:
        # From above, hair and shoulders take the place of legs.
        banded, least = (0.0, _ALIKE_FROM_ABOVE) if scene.is_below(box) else (_BANDED, _ALIKE)
        return self._appearance.likeness(describe(scene, box), banded) > least

    def is_all_theirs(self, scene: BackgroundModel, box: Box) -> bool:
        if scene.is_below(box):
            return self.recognises(scene, box)
        return likeness(self._appearance.sure, describe(scene, box)) > self._appearance.usual - _SHARED

    @property
    def unsure_for(self) -> float:
        body = self._body
        # Too large a silhouette is usually a passer-by's; when it lasts, the box may hold only part of the target.
        return body.unconfirmed_for - _PASSING if body.crowded and not body.is_free else body.unconfirmed_for

    @property
    def patience(self) -> float:
        return min(self._motion.patience, _AT_EASE) if self._age > _AT_EASE_AFTER and self._is_plain else 0.0

    @property
    def _is_plain(self) -> bool:
        return self._body.is_confirmed and self._body.alone_for > _AT_EASE_AFTER

    @property
    def whereabouts(self) -> Box | None:
        return self._motion.box if self._motion.unseen_for < _SHELTERED_FOR else None

    def follow(self, scene: BackgroundModel) -> Sighting | None:
        self._motion.advance(scene)
        self._body.magnify(scene.growth)
        if is_grey(scene.small) != self._grey and self._motion.unseen_for < LATELY:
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
            pull = self._rate(scene.elapsed, _OUTLINE_MEMORY / 2 if self._body.is_free else _OUTLINE_MEMORY)
            box = tuple((box + pull * np.subtract(outline.box, box)).tolist())
        # In a crowd the measurement may be of someone else, so the motion model counts for more.
        self._motion.correct(box, match.confidence * (_CROWD_TRUST if self._body.crowded else 1.0))
        if due and (trusted or outline):
            self._learn(scene, match, box, ladder)
        return to_sighting(scene, self._motion.box, match.confidence, outline)

    def _learn_afresh(self, scene: BackgroundModel) -> None:
        box, description = self._motion.box, describe(scene, self._motion.box)
        self._position, self._scale, self._odds = PositionFilter(box), ScaleFilter(box), ColourOdds()
        self._appearance, self._body, self._grey = Appearance(description), BodySize(box), is_grey(scene.small)
        self._usual_fit, self._age, self._unlearned = _FIRST_FIT, 0.0, 0.0
        self._challenged_at, self._challenges_lost = -math.inf, 0
        first = _Match(box, self._usual_fit, description, 1.0, self._sample(scene, box))
        self._learn(scene, first, box, self._scale.spectrum(scene, box))

    def _best_match(self, scene: BackgroundModel) -> _Match | None:
        motion = self._motion
        matches = [self._match(scene, motion.box)] if motion.in_picture(scene) else []
        if motion.kept_in_frame and not (matches and matches[0].confidence >= _CERTAIN):
            matches.append(self._match(scene, motion.kept_in_frame))
        match = max(matches, key=lambda one: one.confidence, default=None)
        if match and (self._is_found_again(match) if motion.misses else match.confidence >= _KEEP):
            return match
        if not self._searches(scene):
            return None
        matches = [self._match(scene, box) for box in likely_places(scene, motion, self._appearance, motion.unseen_for)]
        match = max(matches, key=lambda one: one.confidence - motion.surprise(one.box), default=None)
        return match if match and self._is_found_again(match, motion.surprise(match.box)) else None

    def _searches(self, scene: BackgroundModel) -> bool:
        """Among what moves, for a target who is not where they should be."""
        return True

    def _is_found_again(self, match: _Match, surprise: float = 0.0) -> bool:
        """Colours alone will not do: a passer-by's coat or a dark doorway may have them."""
        return match.confidence - surprise >= _FIND_AGAIN and match.fit >= _FOUND_FIT * self._usual_fit

    def _found_in_another_shape(self, scene: BackgroundModel) -> _Match | None:
        """Under the camera, a pan turns the person round in the picture. Only their colours stay."""
        if not self._body.is_free or scene.is_turning:
            return None
        boxes = [box for box in moving_boxes(scene) if self._motion.surprise(box) < _IN_REACH]
        if not boxes or not self.recognises(scene, box := max(boxes, key=lambda box: box[2] * box[3])):
            return None
        self.resume(scene, box, (0.0, 0.0))
        return self._match(scene, box)

    def _after_challenge(self, scene: BackgroundModel, match: _Match) -> _Match:
        """After a crossing the box may have left with the wrong person; then someone near looks more like ours."""
        appearance, stamp = self._appearance, scene.frame.stamp
        own = appearance.check(match.description, scene.elapsed)
        if appearance.doubted_for < _CHALLENGE_EVERY or stamp - self._challenged_at < _CHALLENGE_EVERY:
            return match
        if self._motion.turned_ago < LATELY or not self._searches(scene):  # a turn leaves false foreground and rivals
            return match
        self._challenged_at = stamp
        places = likely_places(scene, self._motion, appearance, min(appearance.doubted_for + LATELY, _LONGEST_DOUBT))
        if (place := next((box for box in places if overlap(box, match.box) < _APART), None)) is None:
            self._challenges_lost = 0
            return match
        rival = self._match(scene, place)
        distinct = overlap(rival.box, match.box) < _APART and rival.fit > _RIVAL_FIT * self._usual_fit
        fits = distinct and likeness(appearance.sure, rival.description) > own + _MORE_ALIKE
        # After a long while behind someone, the filter knows only that one.
        better = fits or likeness(appearance.sure, describe(scene, place)) > own + _FAR_MORE_ALIKE
        self._challenges_lost = self._challenges_lost + 1 if better else 0
        if self._challenges_lost < 2:
            return match
        self._challenges_lost = 0
        appearance.revert()
        self._motion.jump(rival.box)
        if not fits:
            self.resume(scene, place, (0.0, 0.0))
            return self._match(scene, place)
        return rival

    def _sample(self, scene: BackgroundModel, box: Box) -> _Sample:
        window = self._position.window(box)
        picture = patch(scene, window, self._position.size)
        half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        showing = cut(scene.background_showing, scale_box(window, scene.scale), half.shape[1::-1])
        weights = 1 - showing * np.float32(_SHOWING / 255)
        return _Sample(window, self._position.spectrum(picture), colour_bins(half), weights)

    def _match(self, scene: BackgroundModel, around: Box) -> _Match:
        position, sample = self._position, self._sample(scene, around)
        response = position.respond(sample.spectrum)
        body = tuple(round(_CORE * cells * CELL / 2) | 1 for cells in position.target_cells.tolist())
        colour = cv2.blur(self._odds.likelihood(sample.bins) * sample.weights, body)[::2, ::2]
        penalty = _CROWD_REMOTENESS if self._body.crowded else _REMOTENESS
        merit = response + _COLOUR_MERIT * colour - penalty * position.remoteness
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
        shape = min(fit / self._usual_fit, _BEST)
        leeway = _TURNING_LEEWAY if self._motion.turned_ago < LATELY else _LEEWAY
        colour = min(1 + (self._appearance.likeness(description) - self._appearance.usual) / leeway, _BEST)
        moving, known = scene.moving_share(box)
        emptiness = known * max(1 - moving / _FILLED, 0.0)
        return min(max(_SHAPE * shape + _COLOUR * colour - _EMPTINESS * emptiness, 0.0), 1.0)

    def _rescaled(self, scene: BackgroundModel, box: Box) -> tuple[Box, Array | None]:
        ladder = self._scale.spectrum(scene, box)
        growth = self._scale.growth(ladder) ** (_CROWD_GROWTH if self._body.crowded else 1.0)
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
        if self._body.alone_for > _ALONE_AFTER:  # then what moves beside the box is more of the target
            around -= cut(scene.foreground, scale_box(window, scene.scale), bins.shape[::-1]) > 127
        self._odds.learn(bins, box_slices(inside, margin=-_RIM), weights, around, self._rate(seconds, _ODDS_MEMORY))

        sure = not self._body.crowded and (self._body.is_confirmed or not self._appearance.doubted_for)
        self._appearance.learn(match.description, sure, lambda memory: self._rate(seconds, memory))
        self._usual_fit += self._rate(seconds, _USUAL_MEMORY) * (match.fit - self._usual_fit)
        self._usual_fit = max(self._usual_fit, _LEAST_FIT)

    def _rate(self, seconds: float, memory: float) -> float:
        """A young model learns faster, and one in a crowd slower."""
        memory = min(memory, _FILTER_MEMORY + self._age) / (_CROWD_TRUST if self._body.crowded else 1.0)
        return 1 - math.exp(-min(seconds, _LONGEST_LESSON) / memory)


def to_sighting(scene: BackgroundModel, box: Box, confidence: float, outline: Silhouette | None) -> Sighting | None:
    box = clip_box(box, scene.frame.lens.width, scene.frame.lens.height)
    if min(box[2:]) < 1:
        return None
    if outline:
        return Sighting(box, confidence, outline.centroid, outline.contour)
    return Sighting(box, confidence, box_middle(box), box_corners(box))
