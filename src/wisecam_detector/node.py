"""The detector node: frames in, detections out. The network runs on a thread of its own."""

import queue
import threading
from collections.abc import Callable
from functools import partial

import numpy as np
from wisecam import msg

from wisecam_core import Frame, WiseCamError
from wisecam_detector.detection import Crop, Detection, Detections, NetworkState
from wisecam_detector.detector import Detector
from wisecam_detector.settings import DetectorSettings
from wisecam_ros import topics
from wisecam_ros.conversions import header
from wisecam_ros.inputs import FrameInput, Intake
from wisecam_ros.stage import Stage

_FIRST_WAIT, _LONGEST_WAIT = 30.0, 1800.0  # s between tries to fetch the network


class DetectorNode(Stage[DetectorSettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("detector", DetectorSettings, arguments)
        intake = self._intake = Intake.of(self)
        self._detector, self._points = Detector(self.settings, intake.motion), msg.CriticalPoints(wants_detections=True)
        self._send = self.sender(topics.DETECTIONS)
        self._looks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self.listen(topics.CRITICAL_POINTS, lambda points: setattr(self, "_points", points))
        FrameInput(self, self._on_frame, takes=self._takes)
        self.work(self._recognise)
        if self.settings.uses_default_network and self._detector.network.state != NetworkState.ON:
            # Not by `work`: the node's end must not wait for a download.
            threading.Thread(target=self._fetch, name="fetch", daemon=True).start()

    def close(self) -> None:
        if hasattr(self, "_looks"):
            self._looks.put(None)
        super().close()

    def _takes(self, stamp: float) -> bool:
        return self._detector.looks_at(stamp, self._points.wants_detections, Crop.of(self._points.wanted_crop))

    def _on_frame(self, frame: Frame, stamp: float) -> None:
        detections = self._detector.detect(frame)
        publish = partial(self._publish, frame, stamp, self._detector.differences)
        if detections.crop:
            self._detector.attention.is_busy = True
            self._looks.put(lambda: publish(self._detector.recognise(frame, detections)))
        else:
            publish(detections)

    def _recognise(self) -> None:
        for look in iter(self._looks.get, None):
            look()
            self._detector.attention.is_busy = False

    def _fetch(self) -> None:
        wait, told = _FIRST_WAIT, ""
        while True:
            try:
                self._detector.network.fetch()
            except WiseCamError as error:
                if told != (told := str(error)) and not self.closing.is_set():
                    self.get_logger().warning(f"{told}. Following whatever moves, and trying again later.")
            if self._detector.network.state == NetworkState.ON or self.closing.wait(wait):
                return
            wait = min(2 * wait, _LONGEST_WAIT)

    def _publish(self, frame: Frame, stamp: float, differenced: bool, detections: Detections) -> None:
        self._send(
            msg.Detections(
                header=header(stamp),
                picture_size=(frame.lens.width, frame.lens.height),
                recognised=detections.crop is not None,
                detections=[_to_message(detection) for detection in detections.found],
                shares_turn=len(self._intake.motion.sums) > 1,
                network=str(detections.network),
                fetched=self._detector.network.fetched,
                crop=Crop.numbers(detections.crop),
                movers=[_to_message(detection) for detection in detections.movers],
                differenced=differenced,
                reid_cosine=detections.reid_cosine,
            )
        )


def _to_message(detection: Detection) -> msg.Detection:
    return msg.Detection(
        box=np.array(detection.box, float),
        velocity=np.array(detection.velocity, float),
        contour=detection.contour.astype(float).ravel().tolist(),
        moving=detection.moving,
        score=float(detection.score),
        faint=detection.faint,
        embedding=[] if detection.embedding is None else detection.embedding.tolist(),
    )
