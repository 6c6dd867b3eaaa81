"""One frame's way from the camera to the motors. The nodes call the same stages, in the same order."""

from dataclasses import replace
from typing import Any, NamedTuple

from wisecam_core import EVERY_FRAME, Angles, Command, Frame
from wisecam_core.clock import SteadyClock
from wisecam_core.controls import Arm, Control, Result, Select, SetZones
from wisecam_core.head import PoseHistory
from wisecam_detector.detection import Crop, Detections
from wisecam_detector.detector import Detector
from wisecam_pipeline.config import Config
from wisecam_policy import Controller
from wisecam_policy.policy import Policy
from wisecam_ptz_driver.driver import Driver
from wisecam_tracker.follower import Follower, Report
from wisecam_vision.camera_motion import CameraMotion
from wisecam_vision.intake import RawFrame, take_in


class Step(NamedTuple):
    frame: Frame
    report: Report
    command: Command


class Pipeline:
    """Add the head's poses to `poses` as they come, and call `step` with each frame. Without a driver nothing moves."""

    shares_turn = True  # as in `wisecam run`; in a launch the detector's process measures its own
    network_delay = 0.0  # s that the network is taken to need; in the graph it runs on a thread of its own

    def __init__(self, config: Config, driver: Driver | None = None, controller: Controller | None = None) -> None:
        self.clock, self.poses, motion = SteadyClock(), PoseHistory(), CameraMotion()
        self.follower = Follower(config.tracker, motion)
        self.detector = Detector(config.detector, motion if self.shares_turn else None)
        self.policy, self.driver = Policy(config.policy, controller), driver
        self.head: Any = config.driver
        self.follower.describe_head(bool(driver and driver.gimbal.dead_reckoned), config.driver.home)
        self.pace = EVERY_FRAME  # for whoever brings the frames
        self._halts = 0
        self._wanted: tuple[bool, Crop | None] = True, None
        self._late: Detections | None = None

    def step(self, raw: RawFrame, now: float) -> Step | None:
        """`now` is on the clock of the stamps. None for a frame that is dropped."""
        if not self.policy.armed:
            return None
        frame = take_in(replace(raw, stamp=self.clock.steady(raw.stamp)))
        gaze, zoom = self.pose_at(raw.stamp)
        step, self.pace = None, EVERY_FRAME
        if not self.is_dropped(frame, gaze):
            report = self.track(frame, gaze, zoom)
            command = self.decide(report, now - raw.stamp)
            self.drive(command, report, raw.stamp, now)
            self.pace = self.policy.pace(report.pace)
            step, self._wanted = Step(frame, report, command), (report.wants_detections, report.wanted_crop)
        self.detect(frame)
        return step

    def control(self, control: Control, now: float) -> Result:
        if isinstance(control, SetZones):
            self.follower.set_zones(control)
            return Result()
        if control == Arm(False) and self.driver:
            self.driver.stop(now)
        if not isinstance(control, Select):
            return self.policy.control(control, now + self.clock.lead)
        if not control.refusal:
            self.follower.select(replace(control, stamp=(control.stamp or now) + self.clock.lead))
        return control.refusal or Result()

    def pose_at(self, stamp: float) -> tuple[Angles, float]:
        return self.poses.at(stamp) or (0.0, 0.0), self.poses.zoom_at(stamp)

    def is_dropped(self, frame: Frame, gaze: Angles) -> bool:
        return self.follower.freeze.is_frozen(frame, gaze)

    def track(self, frame: Frame, gaze: Angles, zoom: float) -> Report:
        return self.follower.step(frame, gaze, zoom)

    def decide(self, report: Report, age: float) -> Command:
        if self.driver and self.driver.halts != self._halts:
            self._halts = self.driver.halts
            self.policy.goal_dropped()
        if (controls := self.policy.take_controls(report.observation.time + age)).go_home:
            self.follower.dismiss()
        self.follower.visits.note_pause(controls.paused)
        seen = replace(report.observation, age=age)
        return self.policy.decide(seen, report.target, report.home_misses, controls, self.head)

    def drive(self, command: Command, report: Report, stamp: float, now: float) -> None:
        if self.driver:
            if self.driver.gimbal.dead_reckoned:
                self.driver.gimbal.correct(report.gaze_offset, stamp)
            self.driver.obey(command, now - stamp, now)

    def detect(self, frame: Frame) -> None:
        """Last, so that no decision waits for it. The tracker gets its result with the next frame."""
        if self.detector.looks_at(frame.stamp, *self._wanted):
            if (detections := self.detector.detect(frame)).crop:
                self._late = self.detector.recognise(frame, detections)
            else:
                self.follower.offer(detections)
        if self._late and frame.stamp >= self._late.stamp + self.network_delay:
            self.follower.offer(self._late)
            self._late = None
        self.detector.attention.is_busy = self._late is not None
