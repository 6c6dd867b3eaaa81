"""A simulated scene or a recording as a source of frames, seen from the simulated head's true pose."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from wisecam_calibration.capture import Capture, Shot
from wisecam_camera.settings import CameraSettings
from wisecam_camera.source import EndOfFrames
from wisecam_core import Angles, Lens
from wisecam_core.files import user_path
from wisecam_core.head import PoseHistory
from wisecam_sim.props import PROPS
from wisecam_sim.scene import Scene, VirtualCamera
from wisecam_sim.sensor import ROUGH, Conditions
from wisecam_sim.video_view import VideoView
from wisecam_vision.intake import WORKING_SIDE, RawFrame, shrink

_WEATHERS = {"calm": Conditions(), "rough": ROUGH, "night": Conditions(night_from=0.0)}


def open_video(settings: CameraSettings) -> VideoView:
    lens = Lens.from_view(settings.width, settings.height, math.radians(settings.hfov_deg))
    return VideoView(user_path(settings.video), lens, math.radians(settings.video_hfov_deg))


def open_scene(settings: CameraSettings) -> Scene:
    conditions = _WEATHERS[settings.weather]
    conditions = replace(conditions, overlay=conditions.overlay or settings.overlay)
    prop = PROPS[settings.prop]() if settings.prop in PROPS else None
    return Scene(settings.model(), settings.place, settings.people, settings.seed, conditions, 1 / settings.fps, prop)


class VirtualSource:
    def __init__(
        self, camera: VirtualCamera, true_poses: PoseHistory, delay: float, clock: Callable[[], float]
    ) -> None:
        self.camera, self._true_poses, self._delay, self._clock = camera, true_poses, delay, clock
        self._began: float | None = None
        self._next = 0
        # For scoring: is told each frame's stamp, its time from the start and its true gaze.
        self.on_exposure: Callable[[float, float, Angles], None] = lambda stamp, elapsed, gaze: None

    def read(self) -> RawFrame | None:
        period = self.camera.frame_period
        if self._true_poses.at(self._clock()) is None:
            time.sleep(0.05)
            return None
        if self._began is None:
            self._began = time.monotonic()
        running = time.monotonic() - self._began - self._delay
        self._next = max(self._next, math.floor(running / period))  # a slow machine drops frames
        elapsed = self._next * period
        time.sleep(max(elapsed - running, 0.0))
        stamp = self._clock() - (time.monotonic() - self._began - elapsed)
        gaze = self._true_poses.at(stamp) or (0.0, 0.0)
        if (exposure := self.camera.expose(elapsed, gaze, self._true_poses.zoom_at(stamp))) is None:
            raise EndOfFrames
        self._next += 1
        self.on_exposure(stamp, elapsed, gaze)
        return RawFrame(exposure.picture, stamp, self.camera.model)

    def close(self) -> None:
        pass


class SimulatedCapture(Capture):
    """For calibration, faster than real time."""

    def __init__(self, camera: VirtualCamera, video_delay: float) -> None:
        super().__init__()
        self.true_pose: Callable[[], Angles] = lambda: (0.0, 0.0)
        self.true_zoom: Callable[[], float] = lambda: 1.0
        self._camera, self._delay = camera, video_delay
        self.size = camera.lens.width, camera.lens.height
        self._time = self._next_exposure = 0.0
        self._on_the_way: deque[Shot] = deque()

    def now(self) -> float:
        return self._time

    def _pass_time(self, seconds: float) -> None:
        self._time += seconds
        gaze = self.true_pose()
        if self._time >= self._next_exposure - 1e-9 and (
            exposure := self._camera.expose(self._time, gaze, self.true_zoom())
        ):
            self._next_exposure += self._camera.frame_period
            self._on_the_way.append(Shot(shrink(exposure.picture, WORKING_SIDE), self._time + self._delay))
        while self._on_the_way and self._on_the_way[0].stamp <= self._time:
            self.frames.append(self._on_the_way.popleft())
