"""`wisecam run`: a profile's nodes in one process."""

from __future__ import annotations

import json
import math
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from wisecam_bringup.monitor import Monitor
from wisecam_bringup.programs import NodePlan
from wisecam_bringup.side_process import APART, SideProcess
from wisecam_bringup.spinning import Host, spinning
from wisecam_bringup.track_file import TrackFile
from wisecam_core import WiseCamError
from wisecam_core.files import check_writable, write_whole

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
    check_writable(summary, track)
    console, monitors = Console(), {}
    with ExitStack() as files, spinning([]) as host:
        for name, plans in cameras.items():
            monitors[name] = _start(host, plans, f"{namespace.strip('/')}/{name}".strip("/"), files, track)
        host.spin()
        seconds = _follow(host, monitors, duration or math.inf, console)
        figures = {name: monitor.summary(seconds) for name, monitor in monitors.items()}
    if summary:
        write_whole(summary, json.dumps(figures.get("", figures), indent=2).encode() + b"\n")
    console.print(_table(figures))


def _start(host: Host, plans: list[NodePlan], namespace: str, files: ExitStack, track: Path | None) -> Monitor:
    stages, spinner = {}, host.spinner()
    for node in plans:
        if node.node in APART:
            host.watch(files.enter_context(closing(SideProcess(node, namespace))).tend)
        else:
            stages[node.node] = spinner.start(partial(node.start, namespace))
    if not track:
        return spinner.start(partial(Monitor, namespace))
    (boxes := TrackFile(files.enter_context(track.open("w")))).watch(stages["camera"].source)
    return spinner.start(partial(Monitor, namespace, boxes.write))


def _follow(host: Host, monitors: dict[str, Monitor], duration: float, console: Console) -> float:
    """Returns for how many seconds."""
    began, shown_at = time.monotonic(), -math.inf
    refresh_every = 0.5 if console.is_terminal else 5.0 if duration < math.inf else 60.0  # a log should stay short
    with Live(console=console, auto_refresh=False, transient=True) as line:
        while host.goes_on() and (elapsed := time.monotonic() - began) < duration:
            if elapsed - shown_at >= refresh_every:
                width = max(map(len, monitors))
                lines = (f"{elapsed:4.0f} s {name:{width}} {one.status()}" for name, one in monitors.items())
                shown_at, status = elapsed, Text("\n".join(lines))
                if console.is_terminal:
                    line.update(status, refresh=True)
                else:
                    console.print(status, soft_wrap=True)
    return time.monotonic() - began


def _table(figures: dict[str, dict[str, Any]]) -> Table:
    table = Table("", *figures, show_header="" not in figures, box=None)
    for key, (label, form) in _SUMMARY_LINES.items():
        table.add_row(label, *("none" if one[key] is None else form.format(one[key]) for one in figures.values()))
    return table
