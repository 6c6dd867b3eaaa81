"""Subscriptions that more than one node needs."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Header
from wisecam.msg import Unchanged

from wisecam_core import Frame, WiseCamError
from wisecam_core.clock import SteadyClock
from wisecam_core.head import PoseHistory
from wisecam_core.images import to_picture
from wisecam_core.messages import to_pose, to_seconds, to_zoom
from wisecam_ros import topics
from wisecam_ros.shortcut import Delivery
from wisecam_ros.stage import Stage
from wisecam_vision.camera_info import from_message
from wisecam_vision.camera_motion import CameraMotion
from wisecam_vision.intake import RawFrame, take_in

_SAME_CLOCK = 0.02  # s
_LATENESSES = 10  # of which the least counts
_CLOCK_JUMP = 1.0  # s; the network's delay varies by less


class PoseInput(PoseHistory):
    def __init__(self, stage: Stage[Any], topic: topics.Topic) -> None:
        super().__init__()
        self._lateness = deque([0.0], maxlen=_LATENESSES)
        self._prefix, self._on_one_clock = stage.wiring.prefix, stage.on_sim_time
        stage.listen_timed(topic, self._on_pose, at_once=True)
        stage.needs(topic)

    @property
    def clock_lead(self) -> float:
        """How far this host's clock is ahead of the head's, to within the network's least delay."""
        return lead if abs(lead := min(self._lateness.copy())) > _SAME_CLOCK else 0.0

    def _on_pose(self, message: JointState, delivery: Delivery) -> None:
        if pose := to_pose(message, self._prefix):
            self.add(to_seconds(message.header.stamp), pose, to_zoom(message, self._prefix))
            if delivery["received_timestamp"] and not self._on_one_clock:  # not every middleware tells
                lateness = (delivery["received_timestamp"] - delivery["source_timestamp"]) / 1e9
                jumped = lateness - self._lateness[-1] > _CLOCK_JUMP
                self._lateness.extend([lateness] * (_LATENESSES if jumped else 1))


class Repeats:
    """A frame comes twice if someone republishes image_raw compressed, as for viewing from afar."""

    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=30)

    def is_one(self, stamp: float) -> bool:
        if not (repeated := stamp in self._stamps):
            self._stamps.append(stamp)
        return repeated


class Intake:
    """One for all of a camera's nodes in one process. They get the very same message, and it is taken in once."""

    _shared: ClassVar[WeakKeyDictionary[object, Intake]] = WeakKeyDictionary()

    def __init__(self) -> None:
        self.clock, self.motion = SteadyClock(), CameraMotion()
        self.image: Image = Image()  # the latest, as the lens drew it
        self.header = Header()  # of the latest frame, which may be that image again
        self.camera: Any = None  # that lens's model

    @classmethod
    def of(cls, stage: Stage[Any]) -> Intake:
        if (owner := stage.shortcut or stage) not in cls._shared:
            cls._shared[owner] = Intake()
        return cls._shared[owner]

    def take(self, image: Image, info: CameraInfo) -> Frame:
        if image is not self.image:
            if (camera := from_message(info)) is None:
                raise WiseCamError("its camera_info is not calibrated")
            raw = RawFrame(to_picture(image), to_seconds(image.header.stamp) + self.clock.lead, camera)
            self._frame, self.image, self.camera = take_in(raw), image, camera
            self.header = image.header
        return self._frame

    def take_again(self, header: Header) -> Frame:
        """The latest picture, which still holds at this later time."""
        if header is not self.header:
            self._frame, self.header = replace(self._frame, stamp=to_seconds(header.stamp) + self.clock.lead), header
        return self._frame


class FrameInput:
    """Joins each image to the camera_info of the same stamp, whichever comes first."""

    def __init__(
        self,
        stage: Stage[Any],
        on_frame: Callable[[Frame, float], None],
        takes: Callable[[float], bool] = lambda stamp: True,
    ) -> None:
        """`on_frame` also gets the message's own stamp. A frame that `takes` does not want is not even decoded."""
        self._on_frame, self._takes, self._log = on_frame, takes, stage.get_logger()
        self._infos: deque[CameraInfo] = deque(maxlen=10)
        self._image: Image | None = None
        self._repeats, self._intake = Repeats(), Intake.of(stage)
        self._stops = [stage.listen(topics.CAMERA_INFO, self._on_info)]
        self._stops += [stage.listen(topic, self._on_image) for topic in topics.FRAMES]
        self._stops.append(stage.listen(topics.UNCHANGED, self._on_unchanged))

    def close(self) -> None:
        for stop in self._stops:
            stop()

    def _on_info(self, info: CameraInfo) -> None:
        self._infos.appendleft(info)
        self._deliver()

    def _on_image(self, image: Image) -> None:
        if self._repeats.is_one(stamp := to_seconds(image.header.stamp)):
            return
        self._image = image if self._takes(self._intake.clock.steady(stamp)) else None
        self._deliver()

    def _on_unchanged(self, told: Unchanged) -> None:
        stamp = to_seconds(told.header.stamp)
        if self._intake.camera and self._takes(self._intake.clock.steady(stamp)):
            self._on_frame(self._intake.take_again(told.header), stamp)

    def _deliver(self) -> None:
        if (image := self._image) is None:
            return
        info = next((info for info in self._infos if info.header.stamp == image.header.stamp), None)
        if info is None:
            return
        self._image = None
        try:
            frame = self._intake.take(image, info)
        except WiseCamError as error:
            self._log.error(f"skipping a frame: {error}", throttle_duration_sec=10.0)
        else:
            self._on_frame(frame, to_seconds(image.header.stamp))
