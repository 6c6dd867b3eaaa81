"""The person tracker: the correlation filter on every frame, corrected by the network."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import box_around, box_middle, overlap, share_within
from wisecam_detector.detection import Crop, Detection, Detections, NetworkState
from wisecam_detector.network import Network
from wisecam_detector.settings import DetectorSettings
from wisecam_tracker.correlation import CorrelationTracker, to_sighting
from wisecam_tracker.crowd import AGREES, Crowd
from wisecam_tracker.motion_model import MotionModel
from wisecam_tracker.reid import as_look, look
from wisecam_tracker.track import Seen
from wisecam_tracker.tracker import Sighting, Verdict
from wisecam_vision.background import BackgroundModel

_LOOK_EVERY, _ALONE_EVERY, _ANSWERS_WITHIN, _SEARCHES_AFTER = 0.15, 0.65, 2.0, 0.5  # s
_CLEAR_FOR = 0.3  # s
_VOUCHES_FOR, _IN_COMPANY = 1.0, 0.16  # s: that a look counts for, and between frames while others are close
_BESIDE, _BESIDE_ALONE, _ABOVE = 0.65, 1.1, 0.3  # see `Crop.around`; wide enough to know a neighbour before they meet
# s for which they are taken to walk on unseen, the second while something passes before them; that box's confidence
_COASTS_FOR, _HIDDEN_COASTS_FOR, _COASTING = 0.22, 0.6, 0.3
_SIZE_PULL, _FILTER_ERROR = 0.7, 2.0  # the share of a size that a look corrects; the filter's error in the network's
# The filter learns afresh from a box of the first score; of the second, if it holds something that overlaps the box.
_TEACHES, _OVERRULES, _SAME_SPOT = 0.45, 0.65, 0.1
_IN_PICTURE = 0.9  # the share of a box that coasts
_AWAITED = 64  # frames


class _Frame(NamedTuple):
    stamp: float
    elapsed: float
    turn: Array
    followed: Sighting | None


class PersonTracker(CorrelationTracker):
    """The crowd stays at the last frame that the network has answered for, and the filter runs ahead.

    Until the network answers, and if it never does, this is the correlation tracker.
    """

    knows_neighbours = True

    def __init__(
        self, hfov: float = math.radians(62), model: str | Path = "", classes: Sequence[int | str] = ("person",)
    ) -> None:
        """`model` and `classes` are those of the detector, for `start` and `update`."""
        super().__init__(hfov)
        self._own_settings = {"model": str(model), "classes": classes, "smallest": 0.02}

    @property
    def has_neighbours(self) -> bool:
        return not self._crowd.is_alone

    @property
    def patience(self) -> float:
        return min(max(self._crowd.time_to_meet / 2, _IN_COMPANY), super().patience)

    @property
    def _is_plain(self) -> bool:
        return self._confirmed_at > self._answered_at - _VOUCHES_FOR or super()._is_plain

    def start(self, frame: Picture, stamp: float, box: Box) -> None:
        super().start(frame, stamp, box)
        self._network = Network(DetectorSettings.checked("detector", self._own_settings))
        self._network.insist()

    def begin(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float] = (0.0, 0.0)) -> None:
        super().begin(scene, box, velocity)
        self._crowd = Crowd(Seen(box, 1.0, look(scene, box)), velocity)
        self._awaited, self._answered_at, self._confirmed_at = deque[_Frame](), -math.inf, -math.inf
        self.is_hidden = False

    def resume(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float]) -> None:
        super().resume(scene, box, velocity)
        self.is_hidden = False
        if self._crowd.is_alone:  # or the next look would put the filter back on whatever the track has
            self._catch_up(scene.frame.stamp)
            self._crowd.target.jump(box, velocity)

    def follow(self, scene: BackgroundModel) -> Sighting | None:
        followed = None
        if self.is_hidden and self._is_answered(scene):
            self._motion.advance(scene)
        else:
            followed = super().follow(scene)
        self._awaited.append(_Frame(scene.frame.stamp, scene.elapsed, scene.turn, followed))
        if len(self._awaited) > _AWAITED and (unanswered := self._catch_up(self._awaited[0].stamp)):
            self._crowd.target.place(unanswered.box, _FILTER_ERROR)
        return followed or self._coasting(scene)

    def wanted_crop(self, scene: BackgroundModel) -> Crop | None:
        target, is_followed = self._crowd.target, not self._motion.unseen_for
        # Only a clean silhouette shows that nobody is coming; but nobody comes quickly upon a slow walker.
        is_clear = (self._body.is_confirmed and self._body.alone_for > _CLEAR_FOR) or self.patience > _CLEAR_FOR
        is_known = self._confirmed_at == self._answered_at > -math.inf and is_followed
        alone = is_known and is_clear and self._crowd.time_to_meet > _ALONE_EVERY and not scene.is_being_turned
        if scene.frame.stamp - self._answered_at < (_ALONE_EVERY if alone else _LOOK_EVERY):
            return None
        doubt = 0.0 if is_followed else target.spread
        box = box_around(*box_middle(self._motion.box), *target.box[2:])
        return Crop.around(box, scene.frame.lens, ((_BESIDE_ALONE if alone else _BESIDE) + 2 * doubt, _ABOVE + doubt))

    def correct(self, detections: Detections, scenes: Sequence[BackgroundModel], sighting: Sighting | None) -> Verdict:
        then, now, crowd = scenes[0], scenes[-1], self._crowd
        if not self._awaited or then.frame.stamp < self._awaited[0].stamp:
            return Verdict(sighting)
        followed, target, self._answered_at = self._catch_up(then.frame.stamp), crowd.target, then.frame.stamp
        held = Seen(followed.box, followed.confidence, look(then, followed.box)) if followed else None
        everyone = [_as_seen(one, then, detections.reid_cosine, self._grey) for one in detections.found]
        own = crowd.sort_out(everyone, held)
        self._confirmed_at = then.frame.stamp if own else self._confirmed_at
        self.is_hidden = not own and crowd.is_taken(held or Seen(target.box, 0.0, look(then, target.box)))
        agreement, velocity = overlap(own.box, held.box) if own and held else 0.0, target.velocity
        if own and held and agreement > AGREES:
            self._resize((max(own.box[2:]) / max(held.box[2:])) ** (_SIZE_PULL * own.score))
            if not (sighting or self._motion.unseen_for):  # the caller doubted what the filter has
                sighting = to_sighting(now, self._motion.box, held.score, None)
        elif own and own.score > (_OVERRULES if agreement > _SAME_SPOT else _TEACHES):
            super().resume(then, own.box, velocity)
            sighting = self._follow_again(scenes[1:]) if scenes[1:] else to_sighting(now, own.box, own.score, None)
        elif self.is_hidden or (own and agreement <= _SAME_SPOT):
            self._motion = MotionModel(target.box, velocity, then.frame.lens.width)
            self._motion.unseen_for = target.unplaced_for
            sighting = self._follow_again(scenes[1:]) if scenes[1:] else self._coasting(now)
        elif held and not own:
            target.place(held.box, _FILTER_ERROR)
        if own:
            return Verdict(sighting, True, detections.found[everyone.index(own)])
        return Verdict(sighting, detections.crop is not None and detections.crop.shows(target.box))

    def _step(self, scene: BackgroundModel) -> Sighting | None:
        sighting = self.follow(scene)
        if self._network.state != NetworkState.ON or not (crop := self.wanted_crop(scene)):
            return sighting
        crop = crop if self._network.takes_crops else Crop.whole(scene.frame.lens)
        found = self._network.recognise(scene.frame.pixels, crop)
        return self.correct(Detections(scene.frame.stamp, found, NetworkState.ON, crop), [scene], sighting).sighting

    def _rescaled(self, scene: BackgroundModel, box: Box) -> tuple[Box, Array | None]:
        """The network tells their size while it sees them; but in company it may soon see only a part."""
        is_told = self._crowd.is_alone and scene.frame.stamp - self._confirmed_at < _VOUCHES_FOR
        return (box, None) if is_told else super()._rescaled(scene, box)

    def _searches(self, scene: BackgroundModel) -> bool:
        """That may end on a neighbour, so the network has its turn first."""
        is_lost = self._crowd.target.unseen_for > _SEARCHES_AFTER
        return is_lost or self._crowd.is_alone or not self._is_answered(scene)

    def _is_answered(self, scene: BackgroundModel) -> bool:
        return scene.frame.stamp - self._answered_at < _ANSWERS_WITHIN

    def _coasting(self, scene: BackgroundModel) -> Sighting | None:
        """Not in a turn of the head: its blur spoils their speed, and the head would be sent after that."""
        if scene.is_being_turned or not self._is_answered(scene):
            return None
        motion, lens = self._motion, scene.frame.lens
        is_passed = self.is_hidden or (scene.stirs(motion.box) and not scene.is_scenery(motion.box))
        is_brief = motion.unseen_for < (_HIDDEN_COASTS_FOR if is_passed else _COASTS_FOR)
        is_inside = share_within(motion.box, lens.width, lens.height) > _IN_PICTURE
        return to_sighting(scene, motion.box, _COASTING, None) if is_brief and is_inside else None

    def _catch_up(self, stamp: float) -> Sighting | None:
        """Brings the crowd to that frame. Returns what the filter had in it."""
        followed = None
        while self._awaited and self._awaited[0].stamp <= stamp:
            _, elapsed, turn, followed = self._awaited.popleft()
            self._crowd.advance(elapsed, turn)
        return followed

    def _follow_again(self, scenes: Sequence[BackgroundModel]) -> Sighting | None:
        self._awaited.clear()
        return [self.follow(scene) for scene in scenes][-1]

    def _resize(self, growth: float) -> None:
        box = self._motion.box
        self._motion.box = box_around(*box_middle(box), box[2] * growth, box[3] * growth)
        self._body.magnify(growth)


def _as_seen(one: Detection, scene: BackgroundModel, reid_cosine: float, grey: bool) -> Seen:
    is_doubtful = one.faint or scene.is_scenery(one.box)
    return Seen(one.box, one.score, look(scene, one.box), as_look(one.embedding, reid_cosine), is_doubtful, grey)
