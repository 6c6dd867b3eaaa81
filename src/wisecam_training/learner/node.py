"""The learner node. It is always a process of its own, only listens to the graph, and sends nothing but actors."""

import os
import time
from contextlib import closing
from functools import partial

import numpy as np
from sensor_msgs.msg import Image
from wisecam.msg import Actor, CriticalPoints, HeadState, RotationCommand

from wisecam_core.files import names_a_file, user_path
from wisecam_core.messages import to_observation, to_seconds
from wisecam_core.onnx_file import unless_damaged
from wisecam_ros import topics
from wisecam_ros.stage import Stage
from wisecam_tracker.reid import ColourDescriber, Describer, ModelDescriber
from wisecam_training.export import to_onnx
from wisecam_training.learner.camera_setup import to_setup
from wisecam_training.learner.learner import Learner
from wisecam_training.learner.session import Session
from wisecam_training.learner.settings import LearnerSettings
from wisecam_training.learner.store import Store
from wisecam_training.rehearsal import CameraSetup
from wisecam_training.trial import Verdict
from wisecam_training.weights import agent_with


class LearnerNode(Stage[LearnerSettings]):
    closes_within = 60.0  # a trial takes long on a Pi, and the last walks are stored after it

    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("learner", LearnerSettings, arguments)
        settings = self.settings
        by_model = partial(ModelDescriber, user_path(settings.reid_model), settings.reid_cosine)
        self._describer: Describer = (
            unless_damaged(by_model, "colours") if names_a_file(settings.reid_model) else None
        ) or ColourDescriber()
        self._store = Store(user_path(settings.store) / self.get_namespace()[1:], settings.store_mb * 1e6)
        self._store.lock()
        self._session, self._send = Session(self._on_verdict), self.sender(topics.ACTOR)
        self._head: HeadState | None = None
        self._points: list[CriticalPoints] = []
        self._economy, self._remembers_paths = 0.5, True
        self.listen(topics.HEAD_STATE, lambda head: setattr(self, "_head", head))
        self.needs(topics.HEAD_STATE)
        self.listen(topics.ROTATION_COMMAND, self._on_command)
        self.listen(topics.CRITICAL_POINTS.deeper(100), self._on_points)
        self.listen(topics.PORTRAIT, self._on_portrait)
        self.work(self._learn)

    def _on_command(self, command: RotationCommand) -> None:
        self._economy, self._remembers_paths = command.economy, bool(command.paths)

    def _on_points(self, points: CriticalPoints) -> None:
        self._points = [*self._points[-20:], points]
        self._session.report(to_observation(points), points.visit)

    def _on_portrait(self, image: Image) -> None:
        look = self._describer.describe(np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 4))
        if look is not None:
            self._session.show(look, to_seconds(image.header.stamp))

    def _setup(self) -> CameraSetup | None:
        head, recent = self._head, self._points
        return to_setup(head, recent, self._economy, self._remembers_paths) if head and len(recent) > 10 else None

    def _learn(self) -> None:
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))  # this thread gives way to every other at once
        while (setup := self._setup()) is None:
            if self.closing.wait(0.5):
                return
        with closing(self._store):
            self._rested = time.monotonic(), time.process_time()
            make = partial(
                Learner, store=self._store, setup=setup, describer=self._describer, seed=time.time_ns() % 2**31
            )
            own = unless_damaged(partial(make, self.settings, actor=self.wiring.actor), "the shipped one")
            self._learner = learner = own or make(self.settings)
            if not (verdict := learner.take_up_stored_actor()) or not verdict.passed:
                self._send(Actor())  # the policy may still have an earlier learner's
            if verdict:
                self._on_verdict(verdict)
            while self._rest():
                learner.setup = self._setup() or setup
                if not self._session.work(learner):
                    self.closing.wait(0.5)
            self._session.close(learner)

    def _rest(self) -> bool:
        """Until the whole process is within its share of a core again. False when it is time to end."""
        since, used = self._rested
        ending = self.closing.wait(
            max(since + (time.process_time() - used) / self.settings.cpu_share - time.monotonic(), 0)
        )
        self._rested = time.monotonic(), time.process_time()
        return not ending

    def _on_verdict(self, verdict: Verdict) -> None:
        if verdict.passed:
            self._send(Actor(onnx=to_onnx(agent_with(self._learner.in_use), "wisecam", "actor")))
        self.get_logger().info(f"{'a new actor is in use' if verdict.passed else 'the actor stays'}: {verdict.reason}")
