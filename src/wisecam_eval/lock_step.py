"""The whole graph with its real driver, in simulated time: any tracker, any controller, any head."""

from __future__ import annotations

import itertools
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wisecam_core import Angles, Box, Command, Controls, Frame, Lens
from wisecam_core.geometry import scale_box
from wisecam_core.head import PoseHistory
from wisecam_eval.eyes import WiseCamEyes
from wisecam_policy.settings import PolicySettings
from wisecam_ptz_driver.driver import Driver
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_sim.scene import Exposure, VirtualCamera
from wisecam_tracker.follower import Report, Selection
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.intake import RawFrame, take_in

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
    seeing_seconds: float  # of CPU


class LockStep:
    def __init__(
        self,
        camera: VirtualCamera,
        gimbal: Gimbal,
        driver: DriverSettings,
        tracker: TrackerSettings,
        policy: PolicySettings,
        video_delay: float,
    ) -> None:
        self._camera, self._delay, self._policy = camera, video_delay, policy
        self.driver, self._poses, self._eyes = Driver(gimbal, driver, 0.0), PoseHistory(), WiseCamEyes(tracker)
        self._eyes.follower.describe_head(gimbal.dead_reckoned, driver.home)
        self._supervisor = policy.supervisor(driver.rig(camera.model.view, video_delay), driver.home, driver.zoom_max)
        self._halts = 0

    def run(self, seconds: float, chosen: int | None = None) -> Iterator[Moment]:
        """`chosen` is whom a user draws a box around, in the first frame."""
        gimbal, on_the_way, exposures = self.driver.gimbal, deque[tuple[float, Truth]](), 0
        for now in itertools.takewhile(lambda now: now < seconds, itertools.count(0.0, _TICK)):
            self._poses.add(now, self.driver.poll(now), gimbal.zoom(now))
            if now >= exposures * self._camera.frame_period - 1e-9:
                exposures, gaze, zoom = exposures + 1, gimbal.true_pose(now) or (0.0, 0.0), gimbal.true_zoom(now)
                if exposure := self._camera.expose(now, gaze, zoom):
                    on_the_way.append((now, Truth(exposure, gaze, self._camera.model.zoomed(zoom).pinhole)))
            while on_the_way and on_the_way[0][0] + self._delay <= now + 1e-9:
                stamp, truth = on_the_way.popleft()
                yield self._decide(
                    stamp, truth, now, None if chosen is None or stamp else truth.exposure.people[chosen]
                )

    def _decide(self, stamp: float, truth: Truth, now: float, drawn: Box | None) -> Moment:
        zoom, lens = self._poses.zoom_at(stamp), self._camera.lens
        frame, selection = take_in(RawFrame(truth.exposure.picture, stamp, self._camera.model.zoomed(zoom))), None
        if drawn:
            (left, _, width, _), (_, top, _, height) = (
                scale_box(drawn, 1 / side) for side in (lens.width, lens.height)
            )
            selection = Selection(stamp, (left, top, width, height))
        began = time.process_time()
        report = self._eyes.step(frame, self._poses.at(stamp) or (0.0, 0.0), selection, zoom)
        seeing_seconds = time.process_time() - began
        if self.driver.gimbal.dead_reckoned:
            self.driver.gimbal.correct(report.gaze_offset, stamp)
        controls = Controls(self._policy.economy, goal_dropped=self.driver.halts != self._halts)
        self._halts, observation = self.driver.halts, replace(report.observation, age=now - stamp)
        command = self._supervisor.obey(observation, report.target, report.home_misses, controls)
        self.driver.obey(command, now - stamp, now)
        return Moment(frame, report, command, truth, seeing_seconds)
