"""The pipeline between a virtual camera and a simulated or emulated head, in simulated time."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wisecam_core import Angles, Command, Frame, Lens, Rig
from wisecam_core.controls import Select
from wisecam_pipeline.config import Config
from wisecam_pipeline.pipeline import Pipeline
from wisecam_ptz_driver.driver import Driver
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_sim.heads import emulated_head
from wisecam_sim.scene import Exposure, Scene, VirtualCamera
from wisecam_tracker.follower import Report
from wisecam_vision.intake import RawFrame

_TICK = 0.02  # s, as in the driver's node


class Truth(NamedTuple):
    exposure: Exposure
    gaze: Angles
    lens: Lens


class Moment(NamedTuple):
    frame: Frame
    report: Report
    command: Command
    truth: Truth  # for scoring only
    cpu_seconds: float


class ClosedLoop:
    def __init__(
        self, camera: VirtualCamera, config: Config, video_delay: float, make: Callable[..., Pipeline] = Pipeline
    ) -> None:
        """Unless `believed_lens` and `believed_delay` are changed, the camera is calibrated without error."""
        self.camera, self._delay, self._on_the_way = camera, video_delay, deque[tuple[float, Truth]]()
        self.believed_lens, self.believed_delay = camera.model, video_delay
        config = replace(config, detector=config.detector.for_drawn_scene()) if isinstance(camera, Scene) else config
        self.driver = Driver(emulated_head(config.driver, in_lock_step=True), config.driver, 0.0)
        self.pipeline, self.now, self._exposures = make(config, self.driver), 0.0, 0

    def run(self, seconds: float, chosen: int | None = None) -> Iterator[Moment]:
        """For that much longer, or until the camera has no more. A user draws a box around `chosen` at once."""
        gimbal, camera, until = self.driver.gimbal, self.camera, self.now + seconds
        while (now := self.now) < until:
            self.pipeline.poses.add(now, self.driver.poll(now), gimbal.zoom(now))
            if now >= self._exposures * camera.frame_period - 1e-9:
                self._exposures, gaze, zoom = (
                    self._exposures + 1,
                    gimbal.true_pose(now) or (0.0, 0.0),
                    gimbal.true_zoom(now),
                )
                if (exposure := camera.expose(now, gaze, zoom)) is None:
                    return
                self._on_the_way.append((now, Truth(exposure, gaze, camera.model.zoomed(zoom).pinhole)))
            while self._on_the_way and self._on_the_way[0][0] + self._delay <= now + 1e-9:
                exposed_at, truth = self._on_the_way.popleft()
                stamp, began = exposed_at + self._delay - self.believed_delay, time.process_time()
                if chosen is not None:
                    drawn = np.divide(truth.exposure.people[chosen], (truth.lens.width, truth.lens.height) * 2).clip(
                        0, 1
                    )
                    self.pipeline.control(Select(stamp, tuple(drawn.tolist())), now)
                    chosen = None
                lens = self.believed_lens.zoomed(self.pipeline.poses.zoom_at(stamp))
                if step := self.pipeline.step(RawFrame(truth.exposure.picture, stamp, lens), now):
                    yield Moment(*step, truth, time.process_time() - began)
            self.now += _TICK


def driver_for(rig: Rig, home: Angles) -> DriverSettings:
    names = "pan_min", "pan_max", "tilt_min", "tilt_max", "home_pan", "home_tilt", "speed", "acceleration"
    angles = *rig.pan_range, *rig.tilt_range, *home, rig.speed, rig.acceleration
    values = {f"{name}_deg": math.degrees(angle) for name, angle in zip(names, angles, strict=True)}
    energy = {"command_delay": rig.command_delay, "move_power": rig.move_power, "start_energy": rig.start_energy}
    return DriverSettings.checked("driver", values | energy)
