"""`wisecam run`: a profile's nodes in one process."""

from __future__ import annotations

import json
import math
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from wisecam_bringup.monitor import Monitor
from wisecam_bringup.programs import NodePlan
from wisecam_bringup.side_process import APART, SideProcess
from wisecam_bringup.spinning import Spinner, spinning
from wisecam_bringup.track_file import TrackFile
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
    plans: list[NodePlan], namespace: str, duration: float | None, summary: Path | None, track: Path | None
) -> None:
    check_writable(summary, track)
    console = Console()
    with ExitStack() as files, spinning([]) as spinner:
        stages = {}
        for node in plans:
            if node.node in APART:
                spinner.watch(files.enter_context(closing(SideProcess(node, namespace))).tend)
                continue
            stages[node.node] = node.start(namespace)
            spinner.add(stages[node.node])
        boxes = TrackFile(files.enter_context(track.open("w"))) if track else None
        if boxes:
            boxes.watch(stages["camera"].source)
        arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
        spinner.add(monitor := Monitor(arguments, boxes.write if boxes else lambda points: None))
        figures = monitor.summary(_follow(spinner, monitor, duration or math.inf, console))
    if summary:
        write_whole(summary, json.dumps(figures, indent=2).encode() + b"\n")
    console.print(_table(figures))


def _follow(spinner: Spinner, monitor: Monitor, duration: float, console: Console) -> float:
    """Returns for how many seconds."""
    began, shown_at = time.monotonic(), -math.inf
    refresh_every = 0.25 if console.is_terminal else 5.0
    with Live(console=console, auto_refresh=False, transient=True) as line:
        while spinner.spin_once() and (elapsed := time.monotonic() - began) < duration:
            if elapsed - shown_at >= refresh_every:
                shown_at, status = elapsed, Text(f"{elapsed:4.0f} s  {monitor.status()}")
                if console.is_terminal:
                    line.update(status, refresh=True)
                else:
                    console.print(status, soft_wrap=True)
    return time.monotonic() - began


def _table(figures: dict[str, Any]) -> Table:
    table = Table(show_header=False, box=None)
    for key, (label, form) in _SUMMARY_LINES.items():
        table.add_row(label, "none" if figures[key] is None else form.format(figures[key]))
    return table
