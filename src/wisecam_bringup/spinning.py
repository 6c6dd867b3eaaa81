"""Runs nodes on one executor until a signal comes, and closes them whatever happens."""

from __future__ import annotations

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from wisecam_bringup.network import confine_dds
from wisecam_ros.stage import Stage


class Spinner:
    def __init__(self, closers: ExitStack) -> None:
        self._closers, self._executor = closers, SingleThreadedExecutor()
        self._stages: list[Stage[Any]] = []
        self._signalled = False
        self._checks: list[Callable[[], None]] = []

    def watch(self, check: Callable[[], None]) -> None:
        self._checks.append(check)

    def catch_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
                signal.signal(number, self._on_signal)

    def add(self, stage: Stage[Any]) -> None:
        self._closers.callback(stage.close)
        self._stages.append(stage)
        self._executor.add_node(stage)

    def spin_once(self) -> bool:
        """False when it is time to stop."""
        self._executor.spin_once(timeout_sec=0.1)
        for check in self._checks:
            check()
        return not self._signalled and not any(stage.finished for stage in self._stages)

    def _on_signal(self, *_: object) -> None:
        self._signalled = True
        # A launch passes Ctrl-C on a second time, which must not kill the process while it closes.
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def spinning(arguments: list[str], catch_signals: bool = True) -> Iterator[Spinner]:
    confine_dds()
    cv2.setNumThreads(1)  # the pictures are small, and a pool costs more than it saves
    logging.basicConfig(format="%(levelname)s: %(message)s")
    # rclpy's own handlers would shut ROS down under the nodes, before the driver has stopped the head.
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as closers:
        closers.callback(rclpy.try_shutdown)
        spinner = Spinner(closers)
        if catch_signals:
            spinner.catch_signals()
        yield spinner
