"""`wisecam run`: a profile's nodes in one process."""

import errno
import json
import math
import time
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from wisecam_bringup.config.programs import NodePlan
from wisecam_bringup.runtime.camera_run import CameraRun
from wisecam_bringup.runtime.side_process import close_all
from wisecam_bringup.runtime.stuck import ending_if_stuck
from wisecam_bringup.runtime.track_file import TrackFile
from wisecam_core import WiseCamError
from wisecam_core.files import check_writable, write_whole
from wisecam_ros.network import network_watch, uses_network
from wisecam_ros.spinning import Host, spinning

_SUMMARY_LINES = {
    "seconds": ("Time", "{:.1f} s"),
    "frames": ("Frames", "{}"),
    "tracked_share": ("With the person seen", "{:.1%}"),
    "losses": ("Losses", "{}"),
    "moves": ("Moves", "{}"),
    "degrees": ("Turned", "{:.0f}°"),
    "joules": ("Rotation energy, modelled", "{:.1f} J"),
    "latency_ms_p99": ("Frame to decision, 99th percentile", "{:.1f} ms"),
}


def run(
    cameras: dict[str, list[NodePlan]], namespace: str, duration: float | None, summary: Path | None, track: Path | None
) -> None:
    """`cameras` is by name; a lone camera's is empty."""
    if track and (len(cameras) > 1 or not any(node.node == "camera" for plans in cameras.values() for node in plans)):
        raise WiseCamError("--track needs one camera, on this host")
    check_writable(summary)
    check_writable(track, in_place=True)
    console, runs, check = Console(), dict[str, CameraRun](), network_watch()
    with ExitStack() as files, spinning([]) as host:
        files.callback(lambda: close_all([side for one in runs.values() for side in one.sides]))
        boxes = files.enter_context(closing(TrackFile(track))) if track else None
        for name, plans in cameras.items():
            runs[name] = CameraRun(host, plans, f"{namespace.strip('/')}/{name}".strip("/"), len(cameras) == 1, boxes)
            runs[name].start()
            host.watch(runs[name].tend)
        if all(one.is_down for one in runs.values()):
            raise WiseCamError("none of the cameras can run")
        if not (duration or track):  # starting again would spoil those
            host.watch(check)
        with ending_if_stuck() if uses_network() else nullcontext():  # on one host, no frame comes through DDS
            _follow(host, runs, duration or math.inf, console)
        figures = {name: found for name, one in runs.items() if (found := one.summary())}
    with ExitStack() as endings:  # in reverse order, and each even if another fails
        if boxes:
            endings.callback(boxes.check_whole)
        if summary:
            endings.callback(write_whole, summary, json.dumps(figures.get("", figures), indent=2).encode() + b"\n")
        console.print(_table(figures))


def _follow(host: Host, runs: dict[str, CameraRun], duration: float, console: Console) -> None:
    began, shown_at, width = time.monotonic(), -math.inf, max(map(len, runs))
    refresh_every = 0.5 if console.is_terminal else 5.0 if duration < math.inf else 60.0  # a log should stay short
    looks_every = 0.25 if duration < math.inf else min(refresh_every, 1.0)
    with Live(console=console, auto_refresh=False, transient=True) as line:
        while host.goes_on(looks_every if shown_at >= 0 else 0.0) and (elapsed := time.monotonic() - began) < duration:
            if elapsed - shown_at >= refresh_every:
                told = {
                    name: "down" if one.is_down or not one.monitor else one.monitor.status()
                    for name, one in runs.items()
                }
                shown_at, status = (
                    elapsed,
                    Text("\n".join(f"{elapsed:4.0f} s {name:{width}} {told[name]}" for name in told)),
                )
                if console.is_terminal:
                    line.update(status, refresh=True)
                else:
                    _log_line(status.plain)


def _log_line(line: str) -> None:
    try:
        print(line, flush=True)
    except OSError as error:
        if error.errno != errno.ENOSPC:  # a log that has filled its disk is no reason to stop tracking
            raise


def _table(figures: dict[str, dict[str, Any]]) -> Table:
    table = Table("", *figures, show_header="" not in figures, box=None)
    for key, (label, form) in _SUMMARY_LINES.items():
        table.add_row(label, *("none" if one[key] is None else form.format(one[key]) for one in figures.values()))
    return table
