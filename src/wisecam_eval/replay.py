"""Runs a bag through today's detector, tracker and policy in lock-step, with no motor attached."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from wisecam_bags.recording import Recording, assumed_head
from wisecam_core import Command, Controls, Frame
from wisecam_core.messages import pair, to_command, to_controls, to_observation, to_rig, to_seconds
from wisecam_detector.detection import Detections
from wisecam_detector.detector import Detector, DetectorSettings
from wisecam_policy.model_file import digest, receive_actor
from wisecam_policy.settings import PolicySettings
from wisecam_policy.supervisor import Supervisor
from wisecam_tracker.follower import Follower, Report, Selection
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.intake import take_in


@dataclass(frozen=True)
class Step:
    frame: Frame
    report: Report
    state: str
    command: Command
    recorded: Command | None  # None where the bag has no decision


class Replay:
    """While it sees what was seen at the time, each stage gets exactly what it got then; after that it runs free."""

    def __init__(
        self,
        recording: Recording,
        detector: DetectorSettings,
        tracker: TrackerSettings,
        policy: PolicySettings,
        economy: float | None,
        learned: bool = True,
    ) -> None:
        """An `economy` replaces the recorded one. Unless `learned`, the learner's recorded actors are left out."""
        used = {getattr(decision, "actor", "") for decision in recording.by_stamp["RotationCommand"].values()}
        sent = {digest(content): content for content in recording.actors if learned}
        self._actors = {name: receive_actor(sent[name]) for name in used & sent.keys()}
        self._recording, self._policy, self._economy = recording, policy, economy
        self._detector, self._follower = Detector(detector), Follower(tracker)
        self._head = recording.head or assumed_head()
        self._supervisor: Supervisor | None = None
        self._detected: dict[float, Detections] = {}
        self._faithful, self._wanted = bool(recording.by_stamp["CriticalPoints"]), True
        self._standing, self._called_home = Controls(policy.economy, policy.paused), False
        self._goal: Any = None  # the one that the real head had

    def run(self, hfov: float) -> Iterator[Step]:
        recorded = self._recording.by_stamp
        for frame in map(take_in, self._recording.frames(hfov)):
            points = recorded["CriticalPoints"].get(frame.stamp)
            looks = self._detector.looks_at(frame.stamp, self._wanted)
            if frame.stamp in recorded["Detections"] if self._faithful else looks:
                self._detected[frame.stamp] = self._detector.detect(frame)
            if points is None and self._faithful:
                continue  # the tracker dropped this frame
            report = self._track(frame, points)
            self._wanted = report.wants_detections
            if points and (points.target, points.seen) != (report.target, report.sighting is not None):
                self._faithful = False
            decision = recorded["RotationCommand"].get(frame.stamp)
            if decision or not self._faithful or not recorded["RotationCommand"]:
                yield self._decide(frame, report, points, decision)

    def _track(self, frame: Frame, points: Any) -> Report:
        offered = (
            map(to_seconds, points.offered) if self._faithful else [one for one in self._detected if one != frame.stamp]
        )
        self._follower.describe_head(bool(points and points.dead_reckoned), pair(self._head.home))
        if getattr(points, "dismissed", False) if self._faithful else self._called_home:  # bags of 0.2 lack it
            self._follower.dismiss()
        for stamp in offered:
            if detections := self._detected.pop(stamp, None):
                self._follower.offer(detections)
        if points is None:
            return self._follower.step(
                frame,
                self._recording.poses.at(frame.stamp) or (0.0, 0.0),
                None,
                self._recording.poses.zoom_at(frame.stamp),
            )
        selected_at = to_seconds(points.selected_at)
        selection = Selection(selected_at, tuple(points.selected_box.tolist())) if selected_at else None
        return self._follower.step(frame, pair(points.reported_gaze), selection, to_observation(points).zoom)

    def _decide(self, frame: Frame, report: Report, points: Any, decision: Any) -> Step:
        rig, home = to_rig(self._head, frame.view), pair(self._head.home)
        zoom_max = getattr(self._head, "zoom_max", 1.0)
        supervisor = self._supervisor = self._policy.supervisor(rig, home, zoom_max, self._supervisor)
        controls = to_controls(decision) if decision else self._standing
        self._standing, self._called_home = Controls(controls.economy, controls.paused), controls.go_home
        controls = controls if self._economy is None else replace(controls, economy=self._economy)
        observation = replace(report.observation, age=points.age if points else 0.1)
        if supervisor.goal != self._goal:  # no motor obeyed the replay, so its own goal is not the one in force
            observation = replace(observation, goal=self._goal or observation.gaze)
        if decision:
            supervisor.controller.use(self._actors.get(getattr(decision, "actor", "")))
        command = supervisor.obey(observation, report.target, report.home_misses, controls)
        recorded = to_command(decision) if decision else None
        if recorded:
            self._goal = recorded.angles or (
                None if controls.goal_dropped or recorded.stop or recorded.speeds else self._goal
            )
        return Step(frame, report, supervisor.state, command, recorded)
