"""Runs nodes until a signal comes, and closes them whatever happens."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

import cv2
import rclpy
from rclpy.executors import ConditionReachedException, ShutdownException, SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from wisecam_core.heap import give_back_spare_memory, share_one_heap
from wisecam_ros.network import confine_dds
from wisecam_ros.shortcut import Shortcut
from wisecam_ros.stage import Stage

T = TypeVar("T", bound=Stage[Any])

_DELIVERS_EVERY = 1.2  # s, what waits in the shortcut, when no frame does that
_TRIM_EVERY = 3.0  # s


class Spinner:
    """One camera's nodes on one executor. Each camera has its own, since a wake-up takes longer with every node."""

    def __init__(self, shortcut: Shortcut) -> None:
        self._closers, self._shortcut, self._executor = ExitStack(), shortcut, SingleThreadedExecutor()
        self._closers.callback(self._executor.shutdown, 0.0)  # left to the collector, it may print a traceback
        self.stages: list[Stage[Any]] = []
        self._closing = threading.Event()
        self.fault: BaseException | None = None

    def start(self, make: Callable[[], T]) -> T:
        with self._shortcut.for_new_nodes(self._closers):
            stage = make()
        self.stages.append(stage)
        self._executor.add_node(stage)
        return stage

    def spin(self) -> None:
        """On threads of its own."""
        self._shortcut.is_open = True
        for name, step in (("executor", self._spin_once), ("deliver", self._deliver_later)):
            (thread := threading.Thread(target=self._repeat, args=[step], name=name, daemon=True)).start()
            self._closers.callback(thread.join)
        self._closers.callback(self._executor.wake)
        self._closers.callback(self._closing.set)
        self._closers.callback(setattr, self._shortcut, "is_open", False)

    def close(self) -> None:
        for stage in self.stages:  # all at once, so that the head does not wait for the others' workers
            stage.closing.set()
        self._closers.close()

    def _is_closed(self) -> bool:
        return not self._shortcut.is_open

    def _repeat(self, step: Callable[[], None]) -> None:
        try:
            while self._shortcut.is_open:
                step()
        except BaseException as fault:
            self.fault = fault

    def _deliver_later(self) -> None:
        self._closing.wait(_DELIVERS_EVERY)
        self._shortcut.deliver()

    def _spin_once(self) -> None:
        try:
            # With the same arguments each time, rclpy goes on through what was ready, and so starves nobody.
            job = self._executor.wait_for_ready_callbacks(condition=self._is_closed)[0]
        except (ShutdownException, ConditionReachedException):
            job = None
        if job:
            with self._shortcut.one_at_a_time:
                job()
            job.result()  # raises what the callback raised
        self._shortcut.deliver()


class Host:
    """All of this process's nodes."""

    def __init__(self) -> None:
        self._signalled, self._trimmed_at = threading.Event(), -math.inf
        self._spinners: list[Spinner] = []
        self._checks: list[Callable[[], None]] = []

    def spinner(self, shortcut: Shortcut | None = None, tended: bool = False) -> Spinner:
        """Unless its owner has `tended` it, its fault is raised by `goes_on`."""
        self._spinners.append(spinner := Spinner(shortcut or Shortcut()))
        self._checks += [] if tended else [partial(_raise_fault, spinner)]
        return spinner

    def drop(self, spinner: Spinner) -> None:
        self._spinners.remove(spinner)
        spinner.close()

    def close(self) -> None:
        with ExitStack() as closers:
            for spinner in self._spinners:
                closers.callback(spinner.close)

    def watch(self, check: Callable[[], None]) -> None:
        self._checks.append(check)

    def spin(self) -> None:
        """Once all nodes have been started."""
        for spinner in self._spinners:
            spinner.spin()

    def goes_on(self, seconds: float = 0.25) -> bool:
        """Waits that long. False when it is time to stop; a node's fault is raised here."""
        signalled = self._signalled.wait(seconds)
        if time.monotonic() - self._trimmed_at > _TRIM_EVERY:
            self._trimmed_at = time.monotonic()
            give_back_spare_memory()
        for check in self._checks:
            check()
        return not signalled and not any(stage.finished for spinner in self._spinners for stage in spinner.stages)

    def catch_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
                signal.signal(number, self._on_signal)

    def _on_signal(self, *_: object) -> None:
        # A launch passes Ctrl-C on a second time, which must not kill the process while it closes.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=self._signalled.set).start()  # the interrupted thread may hold the event's lock


def _raise_fault(spinner: Spinner) -> None:
    if spinner.fault:
        raise spinner.fault


@contextmanager
def spinning(arguments: list[str], catch_signals: bool = True) -> Iterator[Host]:
    confine_dds()
    share_one_heap()
    cv2.setNumThreads(1)  # the pictures are small, and a pool costs more than it saves
    logging.basicConfig(format="%(levelname)s: %(message)s")
    # rclpy's own handlers would shut ROS down under the nodes, before the driver has stopped the head.
    # ROS's log files would only repeat the screen, and need a home to write in.
    rclpy.init(
        args=[*arguments, "--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO
    )
    with ExitStack() as closers:
        closers.callback(rclpy.try_shutdown)
        closers.callback((host := Host()).close)
        if catch_signals:
            host.catch_signals()
        yield host
