"""The last few frames, for what is told about them late."""

import copy
from collections import deque

import numpy as np

from wisecam_core import Angles, Box, Lens
from wisecam_core.geometry import carry_box, clip_box
from wisecam_detector.detection import DOZING_PERIOD, Detection
from wisecam_vision.background import BackgroundModel

SMALLEST_SIDE = 4  # pixels
_FRAMES = 64
_SPARE, _MARGIN = 0.5, 1.5  # s of pictures that are always kept, and how many times the network's lateness besides


class History:
    def __init__(self) -> None:
        self.views: deque[tuple[float, Lens, Angles]] = deque(maxlen=_FRAMES)  # each frame's stamp, lens and gaze
        self._scenes: deque[BackgroundModel] = deque(maxlen=_FRAMES)
        self._lateness = deque([0.0], maxlen=32)

    def keep(self, scene: BackgroundModel, target: Box | None) -> None:
        """Pictures are large, so only as many stay as the network is late."""
        self._scenes.append(copy.copy(scene))
        self._scenes[-1].target = target
        while scene.frame.stamp - self._scenes[0].frame.stamp > _SPARE + _MARGIN * max(self._lateness):
            self._scenes.popleft()

    def since(self, stamp: float) -> list[BackgroundModel]:
        """From the frame with that stamp on, or from the nearest if it was skipped. Empty if it is too long ago."""
        self._lateness.append(self.views[-1][0] - stamp)
        gaps = [abs(scene.frame.stamp - stamp) for scene in self._scenes]
        return list(self._scenes)[int(np.argmin(gaps)) :] if min(gaps, default=np.inf) < DOZING_PERIOD else []

    def brought_up_to_date(self, detection: Detection, stamp: float) -> Box | None:
        """The detection's box in the latest frame, or None if it is too old or has left the picture."""
        now, lens, gaze = self.views[-1]
        for then, old_lens, old_gaze in self.views:
            if abs(then - stamp) < 1e-4:
                x, y = np.add(detection.box[:2], np.multiply(detection.velocity, now - then)).tolist()
                box = carry_box((x, y, *detection.box[2:]), old_lens.homography(old_gaze, lens, gaze))
                box = clip_box(box, lens.width, lens.height)
                return box if min(box[2:]) >= SMALLEST_SIDE else None
        return None
