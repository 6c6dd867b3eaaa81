"""One camera's nodes within `wisecam run`."""

import logging
import time
from functools import partial
from typing import Any

from wisecam_bringup.config.programs import NodePlan
from wisecam_bringup.runtime.exit_codes import RETRY_AFTER
from wisecam_bringup.runtime.side_process import APART, SideProcess
from wisecam_bringup.runtime.track_file import TrackFile
from wisecam_core import WiseCamError
from wisecam_core.claims import claim_nodes
from wisecam_ros.spinning import Host
from wisecam_viz.monitor import Monitor


class CameraRun:
    """A lone camera's fault ends the run. One of several is named and tried again, while the others go on."""

    monitor: Monitor | None = None

    def __init__(self, host: Host, plans: list[NodePlan], namespace: str, alone: bool, track: TrackFile | None) -> None:
        self._host, self._plans, self._namespace, self._alone, self._track = host, plans, namespace, alone, track
        self.sides: list[SideProcess] = []
        self._failed_at: float | None = None

    @property
    def is_down(self) -> bool:
        return self._failed_at is not None

    def start(self) -> None:
        self._spinner, self._failed_at = self._host.spinner(tended=True), None
        try:
            claim_nodes(self._namespace, (node.node for node in self._plans)).close()  # before any of them speaks
            here = (node for node in self._plans if node.node not in APART)
            stages = {node.node: self._spinner.start(partial(node.start, self._namespace)) for node in here}
            if boxes := self._track:
                boxes.watch(stages["camera"].source)
            self.monitor = self._spinner.start(partial(Monitor, self._namespace, *([boxes.write] if boxes else [])))
        except Exception as fault:
            self._fail(fault)
        else:
            apart = (node for node in self._plans if node.node in APART)
            self.sides = self.sides or [SideProcess(node, self._namespace, self._alone) for node in apart]
            self._spinner.spin()
            self._started_at = time.monotonic()

    def summary(self) -> dict[str, Any] | None:
        return self.monitor.summary(time.monotonic() - self._started_at) if self.monitor else None

    def tend(self) -> None:
        for side in self.sides:
            side.tend()
        if self._failed_at is None and self._spinner.fault:
            self._fail(self._spinner.fault)
        elif self._failed_at is not None and time.monotonic() - self._failed_at > RETRY_AFTER:
            self.start()

    def _fail(self, fault: BaseException) -> None:
        if self._alone:
            raise fault
        trace = None if isinstance(fault, WiseCamError) else fault
        logging.error("%s: %s (trying again in %g s)", self._namespace, fault, RETRY_AFTER, exc_info=trace)
        self._host.drop(self._spinner)
        self._failed_at = time.monotonic()
