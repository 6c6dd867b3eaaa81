"""The detector node: frames in, detections out. The network runs on a thread of its own."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from wisecam import msg

from wisecam_core import Frame, WiseCamError
from wisecam_core.images import to_picture
from wisecam_detector.detection import Crop, Detection, Detections, NetworkState
from wisecam_detector.detector import Detector
from wisecam_detector.feed import BoxFeed
from wisecam_detector.settings import DetectorSettings
from wisecam_ros import topics
from wisecam_ros.inputs import FrameInput, Intake
from wisecam_ros.stage import Stage
from wisecam_vision.camera_model import CameraModel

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
        self.needs(*topics.FRAMES)
        self._feed = self._open_feed() if self.settings.topic else None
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
        publish = partial(self._publish, frame, self._intake.header, self._detector.differences)
        if detections.crop:
            self._detector.attention.is_busy = True
            recognise = partial(self._from_feed, stamp, self._intake.camera) if self._feed else self._detector.recognise
            self._looks.put(lambda: publish(recognise(frame, detections)))
        else:
            publish(detections)

    def _open_feed(self) -> BoxFeed:
        try:
            from vision_msgs.msg import Detection2DArray
        except ImportError:
            raise WiseCamError("detector.topic needs the ROS package vision_msgs, which is not installed") from None
        theirs = self.wiring.foreign_images
        feed, sizes = BoxFeed(self.settings.classes, self.wiring.upside_down and bool(theirs)), []

        def on_image(image: Any) -> None:
            with suppress(WiseCamError):  # the camera node says what is wrong with it
                sizes.append(to_picture(image).shape[1::-1])
                stop()

        def on_boxes(message: Any) -> None:
            if not theirs and self._intake.camera:
                feed.add(message, (self._intake.camera.lens.width, self._intake.camera.lens.height))
            elif sizes:
                feed.add(message, sizes[0])

        if theirs:  # only for their size
            stop = self.listen(topics.foreign_camera(theirs)[0], on_image)
        self.listen(boxes := topics.foreign(Detection2DArray, self.settings.topic, 10), on_boxes)
        self.needs(boxes)
        return feed

    def _from_feed(self, stamp: float, camera: CameraModel, frame: Frame, unfinished: Detections) -> Detections:
        assert self._feed is not None
        if (boxes := self._feed.at(stamp + self.wiring.stamped_late, camera, frame.lens)) is None:
            return replace(unfinished, crop=None)
        found = self._detector.network.believe(frame.pixels, boxes, unfinished.movers)
        return replace(unfinished, found=found, crop=Crop.whole(frame.lens))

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

    def _publish(self, frame: Frame, heading: Any, differenced: bool, detections: Detections) -> None:
        self._send(
            msg.Detections(
                header=heading,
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
