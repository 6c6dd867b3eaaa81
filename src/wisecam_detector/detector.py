"""Motion wakes, and the network decides. Without a network, whatever moves is offered."""

import math
from dataclasses import replace

from wisecam_core import Frame
from wisecam_detector.attention import Attention
from wisecam_detector.detection import DOZES_AFTER, DOZING_PERIOD, Crop, Detections, NetworkState
from wisecam_detector.motion import MotionDetector
from wisecam_detector.network import Network
from wisecam_detector.settings import DetectorSettings
from wisecam_vision.camera_motion import CameraMotion

_GLANCE = 0.9  # s of frames in a row, which the motion detector needs to be sure
_CHECKED_FOR = 2.0  # s for which a look by the network stands in for that


class Detector:
    def __init__(self, settings: DetectorSettings, motion: CameraMotion | None = None) -> None:
        """`motion` is the tracker's, if that is in this process."""
        self._settings, self.network, self.attention = settings, Network(settings), Attention()
        self._motion = MotionDetector(settings.threshold, settings.smallest, motion or CameraMotion())
        self._wanted_at = self._looked_at = self._asked_at = -math.inf
        self._asked: Crop | None = None
        self._wanted = self.differences = True  # of the frame that `looks_at` was last asked about

    def looks_at(self, stamp: float, wanted: bool, asked: Crop | None = None) -> bool:
        """Whether to give this frame to `detect`: while the tracker wants newcomers or a crop, else now and then."""
        if wanted or self._wanted_at == -math.inf:
            self._wanted_at = stamp
        self._wanted, self._asked, self._asked_at = wanted, asked, stamp if asked else self._asked_at
        if wanted:
            self.differences = not self._dozes(stamp) or stamp - self._looked_at >= DOZING_PERIOD
        else:
            every, is_checked = self._settings.glance_every, stamp - self._asked_at < _CHECKED_FOR
            self.differences = not is_checked and (stamp - self._wanted_at) % every > every - _GLANCE
        return self.differences or (asked is not None and self._may_recognise(stamp))

    def detect(self, frame: Frame) -> Detections:
        """A result with a crop is not finished: give it to `recognise`."""
        found = self.find_movers(frame, self.network.state)
        if found.network != NetworkState.ON or not self._may_recognise(frame.stamp):
            return found
        movers = found.movers if self._wanted else None
        crop = self.attention.choose(frame, self._asked, movers, self._dozes(frame.stamp))
        return replace(found, crop=crop if self.network.takes_crops else crop and Crop.whole(frame.lens))

    def find_movers(self, frame: Frame, network: NetworkState) -> Detections:
        movers = []
        if self.differences:
            movers, self._looked_at = self._motion.detect(frame), frame.stamp
        if network == NetworkState.ON:
            return Detections(frame.stamp, [], network, movers=movers)
        return Detections(frame.stamp, movers, network)

    def recognise(self, frame: Frame, unfinished: Detections) -> Detections:
        """On any thread."""
        assert unfinished.crop is not None
        found = self.network.recognise(frame.pixels, unfinished.crop, unfinished.movers)
        return replace(unfinished, found=found, reid_cosine=self._settings.reid_cosine)

    def _dozes(self, stamp: float) -> bool:
        return stamp - self._motion.stirred_at > DOZES_AFTER

    def _may_recognise(self, stamp: float) -> bool:
        return self.network.state == NetworkState.ON and self.attention.is_free(stamp, self.network.takes_crops)
