"""What the camera sees besides the target: how the picture turned, and what the empty scene looks like."""

import math

import cv2
import numpy as np

from wisecam_core import Angles, Box, Frame, Lens
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import box_middle, box_slices, carry_box, scale_box
from wisecam_vision.alignment import STILL
from wisecam_vision.camera_motion import CameraMotion
from wisecam_vision.keyframes import Keyframes
from wisecam_vision.lighting import exposure_gain, glare, is_grey, largest_channel, reshaded

_BLENDS_IN, _TURNING_BLEND = 0.6, 0.6  # s for small changes of the background; and the share a frame in a turn
_ABSORBED_AFTER = 1.0  # s for which anything but the target may stay unchanged before it is background
_SETTLED_AFTER = 0.17  # s unchanged before a place first seen is taken for background
_FROM_ABOVE = math.radians(-30)
_RESTED_AFTER, _DETECTOR_SPANS, _LEARN_EVERY, _EDGES_EVERY, _BLURRED_FOR = 0.8, 0.35, 0.085, 0.2, 1.0  # s
_ALL_CHANGED, _NOISE_MARGIN = 0.65, 10.0  # of the picture, as by the lights or infrared; times the mean change
_STEADY, _LEAST_CHANGE, _STIRS, _BURNT_OUT = 9, 11.0, 15, 252  # grey levels
_STIRRING, _SHELTER, _LAMP_MARGIN, _MOSTLY_KNOWN, _BARELY_COVERED = 0.02, 0.2, 0.5, 0.7, 0.1  # shares of a box
_EDGE_SLACK, _TURNED_EDGE_SLACK = 0.25, 0.6  # shares of an edge's contrast
_SHADOW, _DIMMED, _GAIN_STEP, _EVEN = 0.82, 0.9, 0.03, 0.02  # shares of the brightness
_MOST_GHOSTS, _GHOST_POINTS, _GHOST_CONTRAST = 6, 24, 1.5  # the last is an outline's in the background over now
_RING = np.array([(-3, 3, 0, 0, 0), (0, 0, -3, 3, 0)])
_ADAPTS_IN, _LEAST_EXPOSURE, _MOST_EXPOSURE = 20.0, 0.3, 3.0  # s for a step of exposure to reach the tracker; gains
_MOTH, _SLIM = 0.2, 2.0  # the share of its box that glares; and height over width of someone in white
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class BackgroundModel:
    """Call `see` and then `learn` for every frame. The masks have the size of `small`."""

    frame: Frame
    small: Picture
    scale: float  # small pixels for each of the frame's
    elapsed: float  # s since the frame before
    turn: Array  # homography from the frame before, in the frame's pixels
    growth: float  # of everything in the picture since then, by the zoom
    turn_measured: bool  # from the picture, and not just reported
    foreground: Picture  # mask of what differs from the background
    known: Picture  # mask of where the background has been seen
    background_showing: Picture  # mask of where it is known and not covered, or where nobody can be seen

    _fixed: Picture  # mask of what is fixed to the sensor
    _standing: Picture  # hundredths of a second for which each foreground or unknown pixel has not changed

    def __init__(self, with_background: bool = True, motion: CameraMotion | None = None) -> None:
        """Without a background, only the turn is measured, and there are no masks."""
        self._with_background = with_background
        self._lens: Lens | None = None
        self._motion = motion or CameraMotion(averaged=with_background)
        self._turns, self._keyframes = self._motion.new_sum(), Keyframes()
        self._background = np.zeros((0, 0, 3), np.uint8)
        self._grey = np.zeros((0, 0), np.uint8)
        self._turned_at = self._driven_at = self._ghosts_at = self._edges_at = -math.inf
        self.target: Box | None = None  # in a copy that is kept of this frame: where the target was
        self._target: Box | None = None  # in the small picture
        self.gaze: Angles | None = None
        self._stamp, self._exposure, self._unlearned = math.inf, 1.0, 0.0

    def see(self, frame: Frame, gaze: Angles | None = None) -> None:
        """`gaze` is what the head reports. It only tells where to look; the turn is measured from the picture."""
        (motion := self._motion).see(frame, gaze, self._target)
        self.frame, self.small, lens = frame, motion.small, motion.lens
        stamp_before, self._stamp = self._stamp, frame.stamp
        self.elapsed, self.scale = max(frame.stamp - stamp_before, 1e-3), lens.width / frame.lens.width
        before, self._lens = self._lens or lens, lens
        self.growth = (lens.fx / lens.width) / (before.fx / before.width)
        gaze_before, self.gaze = self.gaze, gaze
        if self.growth != 1 or (gaze and gaze_before and gaze != gaze_before):
            self._driven_at = frame.stamp
        self._grey_before, self._grey = self._grey, motion.aligner.grey
        turn, self.turn_measured = self._turns.take()
        self.turn = motion.for_lens(turn, frame.lens)
        if not self._with_background:
            return
        self._fixed = np.zeros_like(self._grey) if motion.aligner.fixed is None else motion.aligner.fixed
        if self._background.shape != self.small.shape:
            self._start_afresh()
        elif turn is not STILL:
            if gaze_before and frame.stamp - self._turned_at > _RESTED_AFTER:
                self._keyframes.keep(gaze_before, before, self._background, self.known & ~self._fixed)
            self._turn_background(turn)
        elif gaze and self._turned_at == stamp_before:
            self._come_to_rest(gaze, lens)
        self._compare()
        if cv2.countNonZero(self.foreground) > _ALL_CHANGED * cv2.countNonZero(~self._fixed):
            self._start_afresh()
        self.background_showing = self.known & ~self.foreground | self._fixed

    def learn(self, target: Box | None) -> None:
        """The background is not learned under the target, however long they stand."""
        self._target = target and scale_box(target, self.scale)
        self._unlearned += self.elapsed
        if not self._with_background or (self._unlearned < _LEARN_EVERY and self.turn is STILL):
            return
        seconds, self._unlearned = self._unlearned, 0.0
        free = np.full_like(self.known, 255)
        if self._target:
            free[box_slices(self._target, margin=_SHELTER)] = 0
        steady = cv2.erode(cv2.compare(cv2.absdiff(self._grey, self._grey_before), _STEADY, cv2.CMP_LT), None)
        self._standing = cv2.add(self._standing, round(100 * seconds)) & (self.foreground | ~self.known) & steady
        settled = cv2.compare(self._standing, 100 * _SETTLED_AFTER, cv2.CMP_GT)
        absorbed = cv2.compare(self._standing, 100 * _ABSORBED_AFTER, cv2.CMP_GT)
        replaced = free & (absorbed | (settled & ~self.known)) | self._ghosts(settled & self.foreground)
        rate = _TURNING_BLEND if self.is_turning else 1 - math.exp(-seconds / _BLENDS_IN)
        blended = cv2.addWeighted(self._background, 1 - rate, self.small, rate, 0)
        cv2.copyTo(blended, free & ~cv2.dilate(self.foreground, None, iterations=2), self._background)
        cv2.copyTo(self.small, replaced, self._background)
        cv2.copyTo(self.small, ~self.known, self._background)
        self.known |= replaced & ~self._fixed

    def _ghosts(self, settled: Picture) -> Picture:
        """Mask of the places that someone has left: their outline is in the background, not in the picture."""
        ghosts = np.zeros_like(settled)
        if self._stamp - self._ghosts_at < _SETTLED_AFTER:
            return ghosts
        self._ghosts_at = self._stamp
        outlines = cv2.findContours(settled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        for outline in sorted((one for one in outlines if len(one) > _GHOST_POINTS), key=len)[-_MOST_GHOSTS:]:
            x, y = outline[:: len(outline) // _GHOST_POINTS].reshape(-1, 2).T
            rows, columns = y[:, None] + _RING[0], x[:, None] + _RING[1]
            ring = rows.clip(0, len(settled) - 1), columns.clip(0, settled.shape[1] - 1)
            outer = (self.foreground[ring] == 0).any(axis=1)
            then, now = (np.ptp(layer[ring][outer], axis=1).sum() for layer in (self._background, self.small))
            if outer.mean() > 0.5 and then > _GHOST_CONTRAST * float(now):
                cv2.drawContours(ghosts, [outline], -1, 255, cv2.FILLED)
        return cv2.dilate(ghosts, None)

    @property
    def is_turning(self) -> bool:
        return self.turn is not STILL

    @property
    def is_being_turned(self) -> bool:
        """Now, or so lately that the detector's three frames may hold some of the turn."""
        return self.is_motorised and self._stamp - self._turned_at < _DETECTOR_SPANS

    @property
    def is_motorised(self) -> bool:
        """Whether the head has lately reported a move, as opposed to a camera that is carried about."""
        return self._stamp - self._driven_at < _RESTED_AFTER

    def shows_background(self, box: Box) -> float:
        """Up to 1, how well the edges of what is foreground in the box are the background's, whatever the light."""
        inside = box_slices(scale_box(box, self.scale))
        if not self.known[inside].size:
            return 0.0
        covered = (cv2.dilate(self.foreground[inside], None) & self.known[inside]) > 0
        then, now = (_detail(picture[inside])[covered] for picture in (self._background, self.small))
        return float(then @ now / (np.linalg.norm(then) * np.linalg.norm(now) + 1e-6))

    def evenly_exposed(self, part: Picture) -> Picture:
        """A part of either picture, with recent steps of the exposure taken out."""
        return part if abs(self._exposure - 1) < _EVEN else cv2.convertScaleAbs(part, alpha=1 / self._exposure)

    def doubt(self, box: Box) -> None:
        """Forget the background here: it may be a picture of the target, who stood there."""
        around = box_slices(scale_box(box, self.scale), margin=_SHELTER)
        self.known[around] = self.foreground[around] = self.background_showing[around] = 0

    def stirs(self, box: Box) -> bool:
        """Whether anything in the box has changed since the frame before."""
        inside = box_slices(scale_box(box, self.scale))
        change = np.abs(self._grey[inside].astype(np.int16) - self._grey_before[inside])
        return bool(np.count_nonzero(change > _STIRS) > _STIRRING * change.size)

    def is_moth(self, box: Box) -> bool:
        """Of a tight box around some foreground."""
        return box[3] < _SLIM * box[2] and glare(self.frame.pixels, box) > _MOTH

    def is_below(self, box: Box) -> bool:
        """Under the camera, a person's shape changes beyond any rule."""
        return self.gaze is not None and self.frame.lens.to_angles(self.gaze, *box_middle(box))[1] < _FROM_ABOVE

    def moving_share(self, box: Box) -> tuple[float, float]:
        """Of the box's known background, the share that is covered; and the share of the box that is known."""
        inside = box_slices(scale_box(box, self.scale))
        if not self.known[inside].size or not (known := cv2.countNonZero(self.known[inside] | self._fixed[inside])):
            return 0.0, 0.0
        return cv2.countNonZero(self.foreground[inside]) / known, known / self.known[inside].size

    def is_scenery(self, box: Box) -> bool:
        covered, known = self.moving_share(box)
        return known > _MOSTLY_KNOWN and covered < _BARELY_COVERED

    def _start_afresh(self) -> None:
        self._background, self._grey_before, self._edges_at = self.small.copy(), self._grey, -math.inf
        self.known, self.foreground, self._standing = np.zeros((3, *self.small.shape[:2]), np.uint8)

    def _turn_background(self, turn: Array) -> None:
        size, self._turned_at = self.small.shape[1::-1], self._stamp
        self._background = cv2.warpPerspective(self._background, turn, size, borderMode=cv2.BORDER_REPLICATE)
        self.known, self._standing, self._grey_before = (
            cv2.warpPerspective(layer, turn, size, flags=cv2.INTER_NEAREST)
            for layer in (self.known & ~self._fixed, self._standing, self._grey_before)
        )
        self.known &= ~self._fixed
        before, self._background = self._background, reshaded(self._background, self.small, self.known)
        if self._target and before[around := box_slices(carry_box(self._target, turn), margin=_LAMP_MARGIN)].size:
            # The lamp lights the target as it does the place where they are.
            self._exposure *= (self._background[around].mean() + 1) / (before[around].mean() + 1)

    def _come_to_rest(self, gaze: Angles, lens: Lens) -> None:
        """What was carried through the turn has taken on its blur, and counts only where the picture bears it out."""
        self._compare()
        self.known &= ~cv2.dilate(self.foreground, None)
        for background, known in self._keyframes.recall(gaze, lens, self.small, self._fixed):
            cv2.copyTo(background, known & ~self.known, self._background)
            self.known |= known
        self._edges_at = -math.inf

    def _compare(self) -> None:
        gain = exposure_gain(self._background, self.small, self.known)
        if np.abs(gain - 1).max() > _GAIN_STEP:
            if gain.max() < _DIMMED:
                self.known &= cv2.compare(largest_channel(self._background), _BURNT_OUT, cv2.CMP_LE)
            self._background = cv2.transform(self._background, np.diag(gain))
            self._exposure *= float(gain.mean())
        self._exposure **= math.exp(-self.elapsed / _ADAPTS_IN)
        self._exposure = min(max(self._exposure, _LEAST_EXPOSURE), _MOST_EXPOSURE)
        # A little darker is a shadow.
        darker = cv2.subtract(cv2.convertScaleAbs(self._background, alpha=_SHADOW), self.small)
        change = largest_channel(cv2.max(darker, cv2.subtract(self.small, self._background)))
        if self.turn is not STILL or self._stamp - self._edges_at > _EDGES_EVERY:  # edges never quite line up
            edges = cv2.morphologyEx(cv2.cvtColor(self._background, cv2.COLOR_BGR2GRAY), cv2.MORPH_GRADIENT, _CROSS)
            slack = _TURNED_EDGE_SLACK if self._stamp - self._turned_at < _BLURRED_FOR else _EDGE_SLACK
            self._slack, self._edges_at = cv2.convertScaleAbs(edges, alpha=slack), self._stamp
        least = _LEAST_CHANGE
        if is_grey(self.small):  # without colour people differ by less, and in the lamp's dim rim by little at all
            least = min(max(_NOISE_MARGIN * float(change[::5, ::5].clip(max=least).mean()), least / 2), least)
        self.foreground = cv2.compare(cv2.subtract(change, self._slack), least, cv2.CMP_GT) & self.known


def _detail(picture: Picture) -> Array:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.blur(grey, (3, 3)) - cv2.blur(grey, (9, 9))
