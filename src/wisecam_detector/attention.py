"""Where the network looks next: where the tracker asks, around what moves, or at the whole picture."""

import math
from collections import deque

from wisecam_core import Box, Frame, Lens
from wisecam_detector.detection import Crop, Detection

_RESTS, _RESTS_AFTER_WHOLE = 0.09, 0.5  # s between two looks; the second is for a model that takes no crops
_SWEEP_EVERY, _SWEEP_EVERY_AT_REST = 2.0, 20.0  # s
_LOOK_AGAIN_AFTER = 0.4  # s, at what still moves in one place
_AROUND_A_MOVER = 0.5, 0.45  # see `Crop.around`; it may be only a part of someone
_COVERED, _LIKE_SCALE = 0.8, 1.6  # for a mover to have been looked at: the share of them, and a ratio


class Attention:
    def __init__(self) -> None:
        self.is_busy = False  # set by whoever runs the network
        self._looked_at = self._swept_at = -math.inf
        self._lately: deque[tuple[float, Crop]] = deque(maxlen=8)
        self._was_asked = False

    def is_free(self, stamp: float, takes_crops: bool) -> bool:
        return not self.is_busy and stamp - self._looked_at >= (_RESTS if takes_crops else _RESTS_AFTER_WHOLE)

    def choose(self, frame: Frame, asked: Crop | None, movers: list[Detection] | None, at_rest: bool) -> Crop | None:
        """`movers` is None unless the tracker wants newcomers. Its crops and the detector's own take turns."""
        stamp, own = frame.stamp, None
        sweeps = stamp - self._swept_at >= (_SWEEP_EVERY_AT_REST if at_rest else _SWEEP_EVERY)
        if movers is not None:
            own = Crop.whole(frame.lens) if sweeps else self._around_a_mover(stamp, movers, frame.lens)
        if not (crop := (own or asked) if self._was_asked else (asked or own)):
            return None
        self._was_asked, self._looked_at = crop is asked, stamp
        self._swept_at = stamp if sweeps and crop is own else self._swept_at
        self._lately.append((stamp, crop))
        return crop

    def _around_a_mover(self, stamp: float, movers: list[Detection], lens: Lens) -> Crop | None:
        fresh = [crop for then, crop in self._lately if stamp - then < _LOOK_AGAIN_AFTER]
        for mover in movers:
            crop = Crop.around(mover.box, lens, _AROUND_A_MOVER)
            if not any(_has_shown(earlier, mover.box, crop.scale) for earlier in fresh):
                return crop
        return None


def _has_shown(crop: Crop, box: Box, scale: float) -> bool:
    return crop.shows(box, _COVERED) and 1 / _LIKE_SCALE < crop.scale / scale < _LIKE_SCALE
