"""The policy node: one rotation_command for every critical_points."""

from __future__ import annotations

from wisecam.msg import CriticalPoints, HeadState

from wisecam_core import Rig
from wisecam_policy.settings import PolicySettings
from wisecam_policy.supervisor import Supervisor
from wisecam_ros import topics
from wisecam_ros.conversions import from_command, pair, to_observation, to_rig
from wisecam_ros.stage import Stage


class PolicyNode(Stage[PolicySettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("policy", PolicySettings, arguments)
        self._head: HeadState | None = None
        self._supervisor: Supervisor | None = None
        self._send = self.sender(topics.ROTATION_COMMAND)
        self.listen(topics.HEAD_STATE, self._on_head)
        self.listen(topics.CRITICAL_POINTS, self._on_points)

    def _on_head(self, head: HeadState) -> None:
        if self._supervisor and self._head and head.halted != self._head.halted:
            self._supervisor.goal_dropped()
        self._head = head

    def _on_points(self, points: CriticalPoints) -> None:
        if self._head is None:
            return
        supervisor = self._supervisor_for(to_rig(self._head, pair(points.view)), self._head)
        supervisor.controller.economy = self.settings.economy
        observation = to_observation(points)
        command = supervisor.decide(observation, points.target, points.home_misses)
        self._send(from_command(observation.time, command, supervisor.state))

    def _supervisor_for(self, rig: Rig, head: HeadState) -> Supervisor:
        """A new one if the camera or the driver came back as another."""
        if self._supervisor is None or (self._supervisor.controller.rig, self._supervisor.home) != (
            rig,
            pair(head.home),
        ):
            self._supervisor = Supervisor(self.settings.make_controller(rig), pair(head.home), self.settings.home_after)
        return self._supervisor
