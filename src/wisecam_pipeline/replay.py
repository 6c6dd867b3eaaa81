"""Runs a bag through today's pipeline, with no motor attached."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wisecam_bags.recording import Recording, assumed_head
from wisecam_core import HOLD, Angles, Command, ControlState, Frame
from wisecam_core.controls import Select
from wisecam_core.files import digest
from wisecam_core.messages import pair, to_command, to_controls, to_observation, to_seconds
from wisecam_detector import weights
from wisecam_detector.detection import Crop, Detections, NetworkState
from wisecam_pipeline.config import Config
from wisecam_pipeline.pipeline import Pipeline, Step
from wisecam_policy.model_file import receive_actor
from wisecam_policy.trail import COLUMNS, POINTS
from wisecam_tracker.follower import Report
from wisecam_tracker.settings import TrackerSettings

_USUAL_AGE = 0.1  # s, where the bag does not tell


class Replay(Pipeline):
    """While it sees what was seen at the time, each stage gets exactly what it got then; after that it runs free."""

    def __init__(self, recording: Recording, config: Config, economy: float | None, learned: bool = True) -> None:
        """An `economy` replaces the recorded one. Unless `learned`, the learner's recorded actors are left out."""
        self._recording, self._recorded, self._economy = recording, recording.by_stamp, economy
        self.shares_turn = recording.shares_turn
        self._uses_default = config.detector.uses_default_network
        if self._uses_default and not self._recorded["Detections"]:  # another program's bag
            weights.try_to_fetch()
        super().__init__(config)
        if NetworkState.ON in recording.networks:
            self.detector.network.insist()
        self.poses, self.head = recording.poses, recording.head or assumed_head()
        used = recording.used_actors
        self._actors = {digest(one): receive_actor(one) for one in recording.actors if learned and digest(one) in used}
        self._paths = {digest(one.tobytes()): one for one in recording.paths}
        self._faithful, self._detected = bool(self._recorded["CriticalPoints"]), dict[float, Detections]()
        self._has_decisions, self._detected_at = bool(self._recorded["RotationCommand"]), math.nan
        at_first = TrackerSettings.checked("tracker", recording.settings.get("tracker", {}))
        self._zones = list(recording.zones) if config.tracker.zones == at_first.zones else []  # unless others are tried
        self._goal: Angles | None = None  # the one that the real head had

    def run(self, hfov: float) -> Iterator[tuple[Step, Command | None]]:
        """Each decision, with the recorded one if there is any."""
        for raw in self._recording.frames(hfov):
            self._stamp, self._points = raw.stamp, self._recorded["CriticalPoints"].get(raw.stamp)
            self._decision: Any = self._recorded["RotationCommand"].get(raw.stamp)
            if (step := self.step(raw, raw.stamp)) and not self._was_missed():
                yield step, to_command(self._decision) if self._decision else None

    def pose_at(self, stamp: float) -> tuple[Angles, float]:
        points = self._points
        return (pair(points.reported_gaze), to_observation(points).zoom) if points else super().pose_at(stamp)

    def is_dropped(self, frame: Frame, gaze: Angles) -> bool:
        return self._faithful and self._points is None

    def track(self, frame: Frame, gaze: Angles, zoom: float) -> Report:
        points = self._points
        self.follower.describe_head(bool(points and points.dead_reckoned), pair(self.head.home))
        while self._zones and self._zones[0][0] < self._stamp:
            self.follower.set_zones(self._zones.pop(0)[1])
        if points and (selected_at := to_seconds(points.selected_at)):
            self.control(Select(selected_at, tuple(points.selected_box.tolist())), self._stamp)
        if points and self._faithful:
            if points.dismissed:
                self.follower.dismiss()
            for stamp in map(to_seconds, points.offered):
                if stamp == self._stamp:  # a detector in a process of its own can be that quick
                    self.detect(frame)
                if detections := self._detected.pop(stamp, None):
                    self.follower.offer(detections)
        report = super().track(frame, gaze, zoom)
        if points and (points.target, points.seen) != (report.target, report.sighting is not None):
            self._faithful = False
        return report

    def decide(self, report: Report, age: float) -> Command:
        if self._was_missed():
            return HOLD
        policy, decision = self.policy, self._decision
        controls = to_controls(decision) if decision else policy.controls
        policy.controls = ControlState(controls.economy, controls.paused)
        policy.actor = self._actors.get(decision.actor) if decision else policy.actor
        if decision and policy.memory is not None and policy.memory.digest != decision.paths in self._paths:
            policy.memory.paths = self._paths[decision.paths].reshape(-1, POINTS, len(COLUMNS))
        if controls.go_home and not self._faithful:
            self.follower.dismiss()
        seen = replace(report.observation, age=self._points.age if self._points else _USUAL_AGE)
        if policy.supervisor and policy.supervisor.goal != self._goal:  # no motor obeyed the replay's own
            seen = replace(seen, goal=self._goal or seen.gaze)
        if decision:
            recorded = to_command(decision)
            self._goal = recorded.goal_after(None if controls.goal_dropped else self._goal)
        controls = controls if self._economy is None else replace(controls, economy=self._economy)
        return policy.decide(seen, report.target, report.home_misses, controls, self.head)

    def detect(self, frame: Frame) -> None:
        if not self._faithful:
            return super().detect(frame)
        self.detector.looks_at(frame.stamp, *self._wanted)
        if self._stamp != self._detected_at and (told := self._recorded["Detections"].get(self._stamp)):
            # The network looks where it looked then, and only once it had been fetched.
            network, self.detector.differences = self.detector.network.state, told.differenced
            network = NetworkState.OFF if told.network != NetworkState.ON and self._uses_default else network
            detections = self.detector.find_movers(frame, network)
            if network == NetworkState.ON and told.recognised:
                crop = Crop.of(told.crop) or Crop.whole(frame.lens)
                detections = self.detector.recognise(frame, replace(detections, crop=crop))
            self._detected[self._stamp], self._detected_at = detections, self._stamp
        return None

    def _was_missed(self) -> bool:
        """By the policy at the time."""
        return self._faithful and self._decision is None and self._has_decisions
