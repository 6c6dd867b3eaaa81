"""The policy node: one rotation_command for every critical_points, and the controls that people have."""

from __future__ import annotations

import logging
import math
import queue
import threading
import time
from collections.abc import Collection
from dataclasses import replace

from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger
from wisecam import msg
from wisecam.msg import Actor, CriticalPoints, Event, HeadState
from wisecam.srv import Nudge

from wisecam_core import Controls, WiseCamError
from wisecam_core.messages import pair, to_observation, to_rig, to_seconds
from wisecam_policy.model_file import LearnedActor, receive_actor
from wisecam_policy.saved_controls import SAVED, SavedControls
from wisecam_policy.settings import PolicySettings
from wisecam_policy.supervisor import State, Supervisor
from wisecam_ros import topics
from wisecam_ros.conversions import from_command, header
from wisecam_ros.stage import Stage

_ORDERS_KEEP = 2.0  # s; after that long without a frame, there is no video
_log = logging.getLogger(__name__)


class PolicyNode(Stage[PolicySettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("policy", PolicySettings, arguments)
        self._head: HeadState | None = None
        self._supervisor: Supervisor | None = None
        self._asked, self._followed, self._decided_at = Controls(), 0, -math.inf
        self._send, self._announce = self.sender(topics.ROTATION_COMMAND), self.sender(topics.EVENTS)
        self._send_controls, self._unsaved = self.sender(topics.CONTROLS), threading.Event()
        self._saved: SavedControls | None = None  # known once the driver has named the head
        self._changed: set[str] = set()
        self.on_change(())
        self.work(self._save_controls)
        self._stamp = 0.0
        self.every(1.0, self._notice_silence)
        self.closers.callback(self._follow, 0)
        self.listen(topics.HEAD_STATE, self._on_head)
        self.listen(topics.CRITICAL_POINTS, self._on_points)
        self._learned: LearnedActor | None = None
        self._arrived: queue.SimpleQueue[Actor] = queue.SimpleQueue()
        self.listen(topics.ACTOR, lambda message: self._arrived.put(message))
        self.work(self._load_actors)
        self.create_service(SetBool, "pause", self._on_pause)
        self.create_service(Trigger, "go_home", self._on_home)
        self.create_service(Nudge, "nudge", self._on_nudge)

    def _load_actors(self) -> None:
        """Apart from the decisions, which go on with the old actor meanwhile."""
        while not self.closing.wait(1.0):
            while not self._arrived.empty():
                try:
                    content = bytes(self._arrived.get().onnx)
                    self._learned = receive_actor(content) if content else None
                except WiseCamError as error:
                    self.get_logger().error(f"keeping the actor in use: {error}")

    def _save_controls(self) -> None:
        """Apart from the decisions too, since a busy card can take seconds."""
        while not self.closing.is_set() or self._unsaved.is_set():
            if self._unsaved.wait(0.5):
                self._unsaved.clear()
                if self._saved:
                    self._saved.save(self.settings.paused, self.settings.economy)

    def on_change(self, names: Collection[str]) -> None:
        self._changed.update(names)
        self._unsaved.set()
        in_force = self.settings.model_dump(include=SAVED) | {"uses_economy": self.settings.uses_economy}
        self._send_controls(msg.Controls(header=header(self.now(), ""), **in_force))

    def _restore_controls(self, head: HeadState) -> None:
        saved, now = SavedControls(head.name), self.settings.model_dump()
        kept = saved.to_restore(self.given, head.paused)  # the driver remembers an earlier policy node's pause
        if kept := {name: value for name, value in kept.items() if name not in self._changed and value != now[name]}:
            self.set_parameters([Parameter(name, value=value) for name, value in kept.items()])
            told = " and ".join(f"policy.{name}={str(value).lower()}" for name, value in kept.items())
            _log.warning("going on with %s, as last set; a value given at the start overrules that", told)
        self._saved = saved
        self._unsaved.set()

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._asked = Controls(goal_dropped=self._asked.goal_dropped)
        response.success = self.set_parameters([Parameter("paused", value=request.data)])[0].successful
        return response

    def _on_home(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._can_act(response):
            self._asked = replace(self._asked, go_home=True)
        return response

    def _on_nudge(self, request: Nudge.Request, response: Nudge.Response) -> Nudge.Response:
        if not (abs(request.pan) <= math.tau and abs(request.tilt) <= math.pi):
            response.message = "a nudge is in radians, and at most one turn"
        elif self._can_act(response):
            pan, tilt = self._asked.nudge
            self._asked = replace(self._asked, nudge=(pan + request.pan, tilt + request.tilt))
        return response

    def _can_act(self, response: Trigger.Response | Nudge.Response) -> bool:
        response.success = time.monotonic() - self._decided_at < _ORDERS_KEEP
        response.message = "" if response.success else "there is no video, so the head is not being steered"
        return bool(response.success)

    def _on_head(self, head: HeadState) -> None:
        if self._head is None:
            self._restore_controls(head)
        if self._head and head.halted != self._head.halted:
            self._asked = replace(self._asked, goal_dropped=True)
        self._head = head

    def _on_points(self, points: CriticalPoints) -> None:
        if (head := self._head) is None:
            return
        self._supervisor = self.settings.supervisor(
            to_rig(head, pair(points.view)), pair(head.home), head.zoom_max, self._supervisor
        )
        if time.monotonic() - self._decided_at > 2 * _ORDERS_KEEP:  # whoever asked has long since given up
            self._asked = Controls(goal_dropped=self._asked.goal_dropped)
        self._decided_at, self._stamp = time.monotonic(), to_seconds(points.header.stamp)
        controls = replace(self._asked, economy=self.settings.economy, paused=self.settings.paused)
        self._asked, observation = Controls(), to_observation(points)
        self._supervisor.controller.use(learned := self._learned)
        command = self._supervisor.obey(observation, points.target, points.home_misses, controls)
        self._send(
            from_command(observation.time, command, self._supervisor.state, controls, learned.digest if learned else "")
        )

        state = self._supervisor.state
        self._follow((points.target if points.seen else self._followed) if state is State.TRACKING else 0)
        if command.angles == self._supervisor.home and state is not State.TRACKING:
            self._announce(Event(header=points.header, kind=Event.HOME))

    def _notice_silence(self) -> None:
        if time.monotonic() - self._decided_at > _ORDERS_KEEP:
            self._follow(0)

    def _follow(self, target: int) -> None:
        """Every visit that is announced gets its end, whatever ends it."""
        before, self._followed = self._followed, target
        for kind, person in ((Event.LOST, before), (Event.ACQUIRED, target)):
            if person and before != target:
                self._announce(Event(header=header(self._stamp), kind=kind, target=person))
