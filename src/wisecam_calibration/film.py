"""The frames that arrive while calibration waits: from a real camera, or simulated faster than real time."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from wisecam_camera.opening import prepared
from wisecam_camera.settings import CameraSettings
from wisecam_camera.source import FrameSource
from wisecam_core import Angles, Frame
from wisecam_sim.scene import VirtualCamera

TICK = 0.01  # s


class Film(ABC):
    """Its frames are stamped as they arrive, with no delay taken off."""

    def __init__(self) -> None:
        self.frames: deque[Frame] = deque(maxlen=150)
        self.on_tick: Callable[[], object] = lambda: None  # for a head that must be tended
        self.before_move: Callable[[], object] = lambda: None  # for a head that must be waited for

    @abstractmethod
    def now(self) -> float: ...

    @abstractmethod
    def _pass_time(self, seconds: float) -> None: ...

    def wait(self, seconds: float) -> None:
        until = self.now() + seconds
        while (left := until - self.now()) > 1e-6:
            self._pass_time(min(left, TICK))
            self.on_tick()

    def since(self, then: float) -> list[Frame]:
        return [frame for frame in tuple(self.frames) if frame.stamp > then]

    def close(self) -> None:  # noqa: B027
        pass


class RealFilm(Film):
    def __init__(self, source: FrameSource, settings: CameraSettings) -> None:
        """The source must stamp with `time.time`, and have a video_delay of 0. Moves are timed on a steady clock."""
        super().__init__()
        self._source, self._settings, self._closing = source, settings, False
        self._fault: Exception | None = None
        threading.Thread(target=self._record, daemon=True).start()

    def now(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        self._closing = True
        self._source.close()

    def _pass_time(self, seconds: float) -> None:
        if self._fault:
            raise self._fault
        time.sleep(seconds)

    def _record(self) -> None:
        try:
            while not self._closing:
                if frame := self._source.read():
                    stamp = frame.stamp - time.time() + time.monotonic()
                    self.frames.append(replace(prepared(frame, self._settings), stamp=stamp))
        except Exception as fault:
            self._fault = fault


class SimulatedFilm(Film):
    def __init__(self, camera: VirtualCamera, video_delay: float) -> None:
        super().__init__()
        self.true_pose: Callable[[], Angles] = lambda: (0.0, 0.0)
        self.true_zoom: Callable[[], float] = lambda: 1.0
        self._camera, self._delay = camera, video_delay
        self._time = self._next_exposure = 0.0
        self._on_the_way: deque[Frame] = deque()

    def now(self) -> float:
        return self._time

    def _pass_time(self, seconds: float) -> None:
        self._time += seconds
        gaze = self.true_pose()
        if self._time >= self._next_exposure - 1e-9 and (
            exposure := self._camera.expose(self._time, gaze, self.true_zoom())
        ):
            self._next_exposure += self._camera.frame_period
            self._on_the_way.append(Frame(exposure.picture, self._time + self._delay, self._camera.lens))
        while self._on_the_way and self._on_the_way[0].stamp <= self._time:
            self.frames.append(self._on_the_way.popleft())
