"""The policy node: one rotation_command for every critical_points, the controls, and the events."""

import logging
import queue
import threading
import time
from array import array
from collections.abc import Collection

from rclpy.parameter import Parameter
from std_msgs.msg import Header
from wisecam.msg import Actor, Controls, CriticalPoints, Event, HeadState, Paths
from wisecam.msg import Pace as PaceMessage

from wisecam_core import Command, Pace, WiseCamError
from wisecam_core.controls import Arm, GoHome, LookAt, Nudge, Pause, Result, SetEconomy
from wisecam_core.messages import pair, to_observation
from wisecam_policy.model_file import LearnedActor, receive_actor
from wisecam_policy.path_keeper import PathKeeper
from wisecam_policy.policy import Policy
from wisecam_policy.saved_controls import SavedControls
from wisecam_policy.saved_paths import SavedPaths
from wisecam_policy.settings import PolicySettings
from wisecam_policy.supervisor import State
from wisecam_ros import topics
from wisecam_ros.controls import serve
from wisecam_ros.conversions import from_command, header, under
from wisecam_ros.stage import Stage

_LAST_WORDS, _SAVES_EVERY = 0.2, 2.0  # s
_log = logging.getLogger(__name__)


class PolicyNode(Stage[PolicySettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("policy", PolicySettings, arguments)
        self._policy, self._announced, self._stamp = Policy(self.settings), (0, 0), 0.0  # the visit, and its target
        self._send, self._announce = self.sender(topics.ROTATION_COMMAND), self.sender(topics.EVENTS)
        self._send_controls, self._unsaved, self._changed = self.sender(topics.CONTROLS), threading.Event(), set[str]()
        self._head: HeadState | None = None
        self._saved = SavedControls(self.wiring.saved_as, is_real=bool(self.wiring.head))
        self._keeper: PathKeeper | None = None
        self._send_paths, self._send_pace = self.sender(topics.PATHS), self.sender(topics.PACE)
        self._learned: LearnedActor | None = None
        self._arrived: queue.SimpleQueue[Actor | None] = queue.SimpleQueue()
        self._restore_controls(head_is_paused=False)
        self.listen(topics.HEAD_STATE, self._on_head)
        self.listen(topics.CRITICAL_POINTS, self._on_points)
        self.listen(topics.ACTOR, lambda message: self._arrived.put(message))
        self.needs(topics.HEAD_STATE)
        self.needs(topics.CRITICAL_POINTS)
        serve(self, Pause, lambda pause: self._set("paused", pause.paused))
        serve(self, Arm, lambda arm: self._set("armed", arm.armed))
        for kind in (GoHome, Nudge, LookAt):
            serve(self, kind, self._steer)
        self.every(1.0, lambda: None if self._policy.has_video(time.monotonic()) else self._follow(0))
        self.closers.callback(self._keep_last_path)
        self.closers.callback(self._end_visit)
        self.work(self._load_actors)
        self.work(self._save)

    def close(self) -> None:
        self.closing.set()
        if hasattr(self, "_arrived"):
            self._arrived.put(None)
            self._unsaved.set()
        super().close()

    def _load_actors(self) -> None:
        """Apart from the decisions, which go on with the old actor meanwhile."""
        for actor in iter(self._arrived.get, None):
            try:
                self._learned = receive_actor(bytes(actor.onnx)) if actor.onnx else None
            except WiseCamError as error:
                self.get_logger().error(f"keeping the actor in use: {error}")

    def _save(self) -> None:
        """Apart from the decisions too, since a busy card can take seconds."""
        while not self.closing.is_set() or self._unsaved.is_set():
            if self._unsaved.wait(_SAVES_EVERY):
                self._unsaved.clear()
                self._saved.save(self._policy.controls.paused, self._policy.controls.economy, self._policy.armed)
            if self._keeper:
                self._keeper.save()

    def _steer(self, control: GoHome | Nudge | LookAt) -> Result:
        """It acts with the next decision, so that must not wait."""
        self._send_pace(PaceMessage(header=self._header(self.now())))
        return self._policy.control(control, time.monotonic())

    def _set(self, name: str, value: bool) -> Result:
        return Result(self.set_parameters([Parameter(name, value=value)])[0].successful)

    def on_change(self, names: Collection[str]) -> None:
        """Armed, pause and economy always come by way of the parameters, so that those tell the truth."""
        policy, settings, was_armed = self._policy, self.settings, self._policy.armed
        standing: dict[str, Arm | Pause | SetEconomy] = {
            "armed": Arm(settings.armed),
            "paused": Pause(settings.paused),
            "economy": SetEconomy(settings.economy),
        }
        for name in standing.keys() & names:
            policy.control(standing[name], time.monotonic())
        self._changed.update(names)
        self._unsaved.set()
        if was_armed and not policy.armed and self._head:
            stop = from_command(self.now(), Command(stop=True), "disarmed", policy.controls)
            self._send(under(self._header(self.now()), stop))
            self._follow(0)
        in_force = {"paused": policy.controls.paused, "economy": policy.controls.economy, "disarmed": not policy.armed}
        self._send_controls(Controls(header=header(self.now(), ""), uses_economy=settings.uses_economy, **in_force))

    def _restore_controls(self, head_is_paused: bool) -> None:
        kept, now = self._saved.to_restore(self.given, head_is_paused), self.settings.model_dump()
        if kept := {name: value for name, value in kept.items() if name not in self._changed and value != now[name]}:
            self.set_parameters_atomically([Parameter(name, value=value) for name, value in kept.items()])
            told = " and ".join(f"policy.{name}={str(value).lower()}" for name, value in kept.items())
            _log.warning("going on with %s, as last set; a value given at the start overrules that", told)
        self.on_change(())

    def _on_head(self, head: HeadState) -> None:
        if self._head is None:
            if head.name not in ("", self._saved.head):
                self._saved = SavedControls(head.name)
            self._restore_controls(head.paused)  # the driver remembers an earlier policy node's pause
            if (memory := self._policy.memory) is not None:
                saved = SavedPaths(name, self.get_namespace()[1:]) if (name := self._saved.head) else None
                self._keeper = PathKeeper(memory, saved, head, self.wiring.site)
                self._tell_paths(self._keeper)
        elif head.halted != self._head.halted:
            self._policy.goal_dropped()
        if self._keeper:
            self._keeper.mounted(head)
        self._head = head

    def _on_points(self, points: CriticalPoints) -> None:
        if self._head is None or not self._policy.armed:
            return
        policy, seen = self._policy, to_observation(points)
        policy.actor, controls, self._stamp = self._learned, policy.take_controls(time.monotonic()), seen.time
        if self._keeper and self._keeper.update():
            self._tell_paths(self._keeper)
        paths = self._keeper.memory.digest if self._keeper else ""
        command = policy.decide(seen, points.target, points.home_misses, controls, self._head)
        actor = policy.actor.digest if policy.actor else ""
        self._send(under(points.header, from_command(seen.time, command, policy.state, controls, actor, paths)))
        before, pace = policy.paced, policy.pace(Pace(points.patience, points.awaits_change))
        if pace.seconds or before.seconds:  # on a slow host, that one may have come too late for this frame
            self._send_pace(PaceMessage(header=points.header, seconds=pace.seconds, until_change=pace.until_change))
        is_let_go = controls.paused or (policy.supervisor and policy.supervisor.dismissed is not None)
        is_known = points.seen or points.visit == self._announced[0]
        self._follow(points.visit if is_known and not is_let_go else 0, points.target)
        if command.angles == pair(self._head.home) and policy.state != State.TRACKING:
            self._announce(Event(header=points.header, kind=Event.HOME))

    def _tell_paths(self, keeper: PathKeeper) -> None:
        self._send_paths(Paths(points=array("h", keeper.memory.paths.tobytes())))

    def _header(self, stamp: float) -> Header:
        return header(stamp, self._head.header.frame_id if self._head else "")

    def _keep_last_path(self) -> None:
        if self._keeper:
            self._keeper.close(is_following=self._policy.state is State.TRACKING)

    def _end_visit(self) -> None:
        """A listener drops what it has not yet taken from a node that is gone."""
        if self._announced[0]:
            self._follow(0)
            time.sleep(_LAST_WORDS)

    def _follow(self, visit: int, target: int = 0) -> None:
        """Every visit that is announced gets its end, whatever ends it."""
        if visit != self._announced[0]:
            for kind, (which, whose) in ((Event.LOST, self._announced), (Event.ACQUIRED, (visit, target))):
                if which:
                    self._announce(Event(header=self._header(self._stamp), kind=kind, target=whose, visit=which))
            self._announced = visit, target
