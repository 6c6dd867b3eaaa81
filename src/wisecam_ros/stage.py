"""The base of WiseCam's nodes: checked parameters, and worker threads whose faults end the node."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import ExitStack, nullcontext
from typing import Any, Generic, TypeVar, get_origin

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy

from wisecam_core import WiseCamError
from wisecam_core.claims import claim_nodes
from wisecam_core.clock import SteadyClock
from wisecam_core.settings import Settings
from wisecam_ros.arguments import wiring_among
from wisecam_ros.shortcut import Delivery, Listener, Shortcut
from wisecam_ros.topics import CLOCK, FRAMES, HEAD_STATE, UNCHANGED, Topic

S = TypeVar("S", bound=Settings)
_ROS_OWN = ("use_sim_time", "start_type_description_service")
_PATIENCE = 5.0  # s, before a node says what it waits for


class Stage(Node, Generic[S]):
    closes_within = 5.0  # s
    stands_in_for: tuple[str, ...] = ()  # the nodes whose topics it sends

    def __init__(self, name: str, settings: type[S], arguments: list[str] | None = None) -> None:
        super().__init__(name, cli_args=arguments, automatically_declare_parameters_from_overrides=True)
        self.closing, self.closers = threading.Event(), ExitStack()  # those run once the workers have ended
        self.finished = False  # it has no more to do, and nor has the graph
        self._workers: list[threading.Thread] = []
        self.shortcut = Shortcut.current()
        if self.shortcut:
            self.shortcut.closers.callback(self.close)
        self.closers.callback(self.destroy_node)
        self.closers.enter_context(claim_nodes(self.get_namespace(), (name, *self.stands_in_for)))
        self.wiring = wiring_among(sys.argv if arguments is None else arguments)
        given = {key: found.value for key, found in self.get_parameters_by_prefix("").items() if key not in _ROS_OWN}
        self.settings, self.given = settings.checked(name, given), set(given)
        for key, field in settings.model_fields.items():
            if key in given:
                self.undeclare_parameter(key)
            self.declare_parameter(key, getattr(self.settings, key), _descriptor(field), ignore_override=True)
        self.add_on_set_parameters_callback(self._change_settings)
        self.on_sim_time = bool(self.get_parameter("use_sim_time").value)
        self._sim_clock, self._steadying = SteadyClock(), threading.Lock()
        self._heard: set[str] = set()
        self._awaited: list[Callable[[], object]] = []
        if self.on_sim_time:
            self.awaits(lambda: not self.now() and f"{CLOCK.name}, since use_sim_time is set")

    def now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9

    def steady_now(self) -> float:
        """It is never set back, and keeps the pace of simulated time if that is in use."""
        if not self.on_sim_time:
            return time.monotonic()
        with self._steadying:
            return self._sim_clock.steady(self.now())

    def awaits(self, missing: Callable[[], object]) -> None:
        """After a few seconds the node says what `missing` names, if anything."""
        if not self._awaited:
            self._patience = self.create_timer(
                _PATIENCE, self._name_the_missing, clock=Clock(clock_type=ClockType.STEADY_TIME)
            )
        self._awaited.append(missing)

    def needs(self, *either: Topic) -> None:
        """Awaits one of these, unless a node of this process sends it: that one says why it does not."""
        names, fed = [self.resolve_topic_name(one.name) for one in either], self.shortcut.fed if self.shortcut else ()
        self.awaits(lambda: not any(name in self._heard or name in fed for name in names) and " or ".join(names))

    def _name_the_missing(self) -> None:
        self._patience.cancel()
        if missing := [str(what) for ask in self._awaited if (what := ask())]:
            self.get_logger().warning(f"waiting for {'; '.join(missing)}")

    def sender(self, topic: Topic) -> Callable[[Any], None]:
        publisher, shortcut = self.create_publisher(*topic), self.shortcut
        name, is_frame = publisher.topic_name, topic in (*FRAMES, UNCHANGED)
        if shortcut:
            shortcut.fed.add(name)
        is_kept = topic.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        # What is kept for latecomers counts as having a subscription elsewhere, unless it is soon sent again anyway.
        at_least = sys.maxsize if is_kept and topic != HEAD_STATE else is_kept

        def send(message: Any) -> None:
            if not shortcut or shortcut.send(name, message, max(publisher.get_subscription_count(), at_least)):
                publisher.publish(message)
            if shortcut and is_frame:  # everything else can wait for the next frame
                shortcut.deliver_frame()

        return send

    def listen(self, topic: Topic, callback: Callable[[Any], None]) -> Callable[[], None]:
        """Returns how to stop."""
        return self.listen_timed(topic, lambda message, delivery: callback(message))

    def listen_timed(
        self, topic: Topic, callback: Callable[[Any, Delivery], None], at_once: bool = False
    ) -> Callable[[], None]:
        """With `at_once`, the callback may come on any thread."""
        name, shortcut = self.resolve_topic_name(topic.name), self.shortcut
        listener = Listener(self.get_name(), name, callback, deque(maxlen=topic.qos.depth), at_once)

        def from_dds(message: Any, delivery: Delivery) -> None:
            self._heard.add(name)
            if shortcut and shortcut.has_carried(name, message):
                return
            if not (shortcut and topic in FRAMES and shortcut.relay(name, message)):
                callback(message, delivery)

        def stop() -> None:
            self.destroy_subscription(subscription)
            if shortcut:
                shortcut.remove(listener)

        if shortcut:
            shortcut.add(listener)
        subscription = self.create_subscription(topic.type, topic.name, from_dds, topic.qos)
        return stop

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """Not by a timer: each time that the executor wakes, it takes as long as a frame to wait again."""

        def tick() -> None:
            while not self.closing.wait(seconds):
                with self.shortcut.one_at_a_time if self.shortcut else nullcontext():
                    if not self.shortcut or self.shortcut.is_open:
                        callback()

        self.work(tick)

    def work(self, job: Callable[[], None]) -> None:
        """Run a job that blocks on a thread of its own. It must return soon after `closing` is set."""
        faults: list[BaseException] = []

        def raise_in_executor() -> None:
            raise faults[0]

        def run() -> None:
            try:
                job()
            except BaseException as fault:
                faults.append(fault)
                alarm.trigger()

        alarm = self.create_guard_condition(raise_in_executor)
        self._workers.append(threading.Thread(target=run, name=job.__name__, daemon=True))
        self._workers[-1].start()

    def close(self) -> None:
        self.closing.set()
        for worker in self._workers:
            worker.join(timeout=self.closes_within)
        self.closers.close()

    def _change_settings(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {parameter.name: parameter.value for parameter in parameters if parameter.name not in _ROS_OWN}
        try:
            self.settings = self.settings.checked(self.get_name(), self.settings.model_dump() | changes)
        except WiseCamError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.on_change(changes.keys())
        return SetParametersResult(successful=True)

    def on_change(self, names: Collection[str]) -> None:
        """These live settings have just been set."""


def _descriptor(field: FieldInfo) -> ParameterDescriptor:
    live = isinstance(field.json_schema_extra, dict) and bool(field.json_schema_extra["live"])
    # Dynamic typing lets `ros2 param set` give 1 for 1.0; the settings check the type.
    descriptor = ParameterDescriptor(description=field.description, read_only=not live, dynamic_typing=live)
    bounds = [getattr(rule, side) for rule in field.metadata for side in ("ge", "le") if hasattr(rule, side)]
    if get_origin(field.annotation) is list:  # an empty list has no type
        descriptor.dynamic_typing = True
    elif bounds and field.annotation is int:
        descriptor.integer_range = [IntegerRange(from_value=bounds[0], to_value=bounds[1], step=1)]
    elif bounds:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(bounds[0]), to_value=float(bounds[1]))]
    return descriptor
