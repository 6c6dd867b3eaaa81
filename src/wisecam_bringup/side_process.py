"""The nodes that `wisecam run` keeps in processes of their own, so that nothing they do can hold up tracking."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress

from wisecam_bringup.exit_codes import USER_FAULT
from wisecam_bringup.node_process import PARENT_VARIABLE
from wisecam_bringup.programs import NodePlan
from wisecam_core import WiseCamError
from wisecam_ros.share import share_folder

APART = ("recorder", "learner")

_RESTART_AFTER, _ENDS_WITHIN = 5.0, 70.0  # s


class SideProcess:
    def __init__(self, node: NodePlan, namespace: str) -> None:
        program = share_folder().parents[1] / "lib" / "wisecam" / node.executable
        self._name, self._command = node.node, [sys.executable, str(program), *node.arguments(namespace)]
        self._died_at: float | None = None
        self._restarted = False
        self._start()

    def tend(self) -> None:
        """Tracking goes on without it, unless it was set up wrongly from the start."""
        if self._died_at is None and self.process.poll() is not None:
            if self.process.returncode == USER_FAULT and not self._restarted:
                raise WiseCamError(f"the {self._name} cannot run")
            self._died_at = time.monotonic()
            if self.process.returncode:  # otherwise it got the same Ctrl-C as we did
                logging.warning("the %s has died; tracking goes on, and it is started again", self._name)
        elif self._died_at is not None and time.monotonic() - self._died_at > _RESTART_AFTER:
            self._died_at, self._restarted = None, True
            self._start()

    def _start(self) -> None:
        self.process = subprocess.Popen(self._command, env=os.environ | {PARENT_VARIABLE: str(os.getpid())})


def close_all(sides: list[SideProcess]) -> None:
    """All are told at once, since a learner takes a while."""
    deadline = time.monotonic() + _ENDS_WITHIN
    for side in sides:
        side.process.terminate()
    for side in sides:
        with suppress(subprocess.TimeoutExpired):
            side.process.wait(max(deadline - time.monotonic(), 0))
        side.process.kill()
