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
_SPARE, _MARGIN = 0.5, 1.5  # s of pictures that are always kept; and times the frames by which the network is late


class History:
    def __init__(self) -> None:
        self.views: deque[tuple[float, Lens, Angles]] = deque(maxlen=_FRAMES)  # each frame's stamp, lens and gaze
        self._scenes: deque[BackgroundModel] = deque(maxlen=_FRAMES)
        self._lateness = deque([1], maxlen=32)

    def keep(self, scene: BackgroundModel, target: Box | None) -> None:
        """Pictures are large, so only as many stay as the network is late."""
        self._scenes.append(copy.copy(scene))
        self._scenes[-1].target = target
        needed = 2 + _MARGIN * max(self._lateness)
        while len(self._scenes) > needed and scene.frame.stamp - self._scenes[0].frame.stamp > _SPARE:
            self._scenes.popleft()

    def since(self, stamp: float) -> list[BackgroundModel]:
        """From the frame with that stamp on. Empty if it is too long ago.

        For a frame that was skipped, the nearest stands in; or the one before, if nothing changed for a while.
        """
        self._lateness.append(sum(then > stamp for then, _, _ in self.views))
        leads = np.array([scene.frame.stamp - stamp for scene in self._scenes])
        is_near = np.abs(leads).min(initial=np.inf) < DOZING_PERIOD
        first = int(np.abs(leads).argmin()) if is_near else np.count_nonzero(leads < 0) - 1
        return list(self._scenes)[first:] if first >= 0 else []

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
