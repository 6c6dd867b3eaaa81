"""An ONVIF head in lock-step: the real pilot, tracker and policy around an emulated camera and simulated time."""

from __future__ import annotations

from collections.abc import Callable

from wisecam_calibration.film import SimulatedFilm
from wisecam_core import Angles, Frame
from wisecam_core.head import PoseHistory
from wisecam_eval.eyes import WiseCamEyes
from wisecam_policy import make_controller
from wisecam_policy.supervisor import Supervisor
from wisecam_ptz_driver.stepper.pilot import Pilot, Ptz
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_tracker.follower import Report
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, take_in


class StepperLoop:
    def __init__(
        self,
        film: SimulatedFilm,
        camera: Ptz,
        driver: StepperSettings,
        tracker: TrackerSettings,
        model: CameraModel,
        video_delay: float,
    ) -> None:
        """`model` and `video_delay` are what the settings believe, not the film's truth."""
        self._film, self._model, self._video_delay = film, model, video_delay
        self.pilot, self._poses = Pilot(driver, camera, film.now), PoseHistory()
        self._eyes, self._dead_reckoned, self._dropped = WiseCamEyes(tracker), driver.dead_reckoned, 0
        self._eyes.follower.describe_head(driver.dead_reckoned, driver.home)
        rig = driver.rig(model.view, video_delay)
        self._supervisor = Supervisor(make_controller("wisecam", rig), driver.home, home_after=8.0)
        film.frames.clear()
        film.on_tick = self._tend

    def follow(self, seconds: float) -> list[Report]:
        """Let the policy steer."""
        return self._run(seconds, self._eyes.step, self._steer)

    def turn(self, goal: Angles, seconds: float) -> None:
        """Steer by hand, with only the pose being kept."""
        self.pilot.turn_to(goal)
        self._run(seconds, self._eyes.follower.step, lambda report: None)

    def _tend(self) -> None:
        self.pilot.step()
        self._poses.add(self._film.now(), self.pilot.pose())

    def _run(
        self, seconds: float, see: Callable[[Frame, Angles], Report], on_report: Callable[[Report], None]
    ) -> list[Report]:
        film, reports, until = self._film, [], self._film.now() + seconds
        while film.now() < until:
            film.wait(0.01)
            while film.frames:
                arrived = film.frames.popleft()
                frame = take_in(RawFrame(arrived.picture, arrived.stamp - self._video_delay, self._model))
                reports.append(report := see(frame, self._poses.at(frame.stamp) or self.pilot.pose()))
                if self._dead_reckoned:
                    self.pilot.correct(report.gaze_offset, frame.stamp)
                on_report(report)
        return reports

    def _steer(self, report: Report) -> None:
        if self.pilot.dropped_goals != self._dropped:
            self._dropped = self.pilot.dropped_goals
            self._supervisor.goal_dropped()
        if goal := self._supervisor.decide(report.observation, report.target, report.home_misses).angles:
            self.pilot.turn_to(goal)
