"""Hands messages from node to node within one executor, as they are.

rclpy has no way round DDS, and each message through it costs a wake-up of the executor and two copies: for a camera's
graph, more than the tracking itself. The topics stay real, and go out through DDS too while anyone else listens.
"""

from __future__ import annotations

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

Delivery = dict[str, int]  # as rclpy gives it

_current: ContextVar[Shortcut | None] = ContextVar("shortcut", default=None)
_turn, _LONGEST_WAIT = threading.Lock(), 0.1  # s; a camera that hangs must not stop the others


@dataclass(eq=False)
class Listener:
    node: str
    topic: str
    callback: Callable[[Any, Delivery], None]
    waiting: deque[tuple[Any, Delivery]]
    at_once: bool  # it may be called on the sender's thread


class Shortcut:
    """A listener must not change a message, since all get the same one."""

    def __init__(self) -> None:
        self.is_open = False  # until then, messages only gather
        self.one_at_a_time = threading.RLock()  # the executor holds it too, so no two callbacks ever overlap
        self.fed: set[str] = set()  # the topics that are sent here
        self._listeners: tuple[Listener, ...] = ()
        self._sent: dict[str, deque[tuple[int, int]]] = defaultdict(lambda: deque(maxlen=256))

    @staticmethod
    def current() -> Shortcut | None:
        return _current.get()

    @contextmanager
    def for_new_nodes(self, closers: ExitStack) -> Iterator[None]:
        """They add themselves to the `closers` at once, so that one which fails half-way is closed too."""
        token, self.closers = _current.set(self), closers
        try:
            yield
        finally:
            _current.reset(token)

    def add(self, listener: Listener) -> None:
        self._listeners = (*self._listeners, listener)

    def remove(self, listener: Listener) -> None:
        self._listeners = tuple(one for one in self._listeners if one is not listener)

    def send(self, topic: str, message: Any, subscriptions: int) -> bool:
        """From any thread. Returns whether DDS must carry it too, since some of the `subscriptions` are elsewhere."""
        now, listeners = time.time_ns(), [one for one in self._listeners if one.topic == topic]
        delivery = {"source_timestamp": now, "received_timestamp": now}
        for listener in listeners:
            if listener.at_once:
                listener.callback(message, delivery)
            else:
                listener.waiting.append((message, delivery))
        if (also := subscriptions > len(listeners)) and listeners:
            self._sent[topic].append(_stamp(message))
        return also

    def relay(self, topic: str, message: Any) -> bool:
        """Hands the first copy from another process to all listeners here, if several: they share the work on it."""
        count = sum(one.topic == topic for one in self._listeners)
        return count > 1 and self.send(topic, message, count + 1)

    def has_carried(self, topic: str, message: Any) -> bool:
        """Whether what DDS brings is only the echo of a message that was sent here."""
        return topic in self._sent and _stamp(message) in self._sent[topic].copy()

    def deliver(self) -> None:
        """All that waits. Listeners that were added earlier go first, also with what later ones send meanwhile."""
        with self.one_at_a_time:
            while self.is_open and (listener := next((one for one in self._listeners if one.waiting), None)):
                self.call(listener, *listener.waiting.popleft())

    def deliver_frame(self) -> None:
        """The cameras take turns. Side by side, they would fight over the interpreter at each call of OpenCV."""
        has_turn = _turn.acquire(timeout=_LONGEST_WAIT)
        try:
            self.deliver()
        finally:
            if has_turn:
                _turn.release()

    def call(self, listener: Listener, message: Any, delivery: Delivery) -> None:
        listener.callback(message, delivery)


def _stamp(message: Any) -> tuple[int, int]:
    return message.header.stamp.sec, message.header.stamp.nanosec
