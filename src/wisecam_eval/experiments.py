"""`wisecam eval`: runs experiments and writes their report."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure
from rich.console import Console

from wisecam_core import WiseCamError
from wisecam_core.files import check_writable, write_whole
from wisecam_core.settings import suggestion
from wisecam_eval import paper_experiments, report, vision_experiments
from wisecam_eval.acquisition import acquisition
from wisecam_eval.labels import read_labels
from wisecam_eval.study import Study
from wisecam_eval.tradeoff import tradeoff
from wisecam_sim.video_view import open_recording

EXPERIMENTS: dict[str, Callable[[Study], report.Section]] = {
    "tradeoff": tradeoff,
    "room": paper_experiments.room,
    "outdoor": paper_experiments.outdoor,
    "boundary": paper_experiments.boundary,
    "scenes": vision_experiments.scenes,
    "detectors": vision_experiments.detectors,
    "acquisition": acquisition,
    "vision": vision_experiments.vision,
}


def evaluate(names: list[str], study: Study, page: Path, figures: Path, plots: Path | None) -> None:
    """With no names: the experiments that use the given walks or videos, or else all."""
    uses = {
        "--walks": ["tradeoff"] * bool(study.walks),
        "--video": ["scenes", "detectors", "acquisition"] * bool(study.videos),
    }
    names = names or [name for users in uses.values() for name in users]
    if "acquisition" in names and not study.videos:
        raise WiseCamError("acquisition needs labelled videos: add --video DIR")
    names = names or [name for name in EXPERIMENTS if name != "acquisition"]
    for name in names:
        if name not in EXPERIMENTS:
            raise WiseCamError(f"there is no experiment {name}{suggestion(name, list(EXPERIMENTS))}")
    for option, users in uses.items():
        if users and not set(users) & set(names):
            raise WiseCamError(f"{option} is used only by: {', '.join(users)}")
    for folder in study.videos:
        read_labels(folder / "gt.txt")
        open_recording(folder / "video.mp4")
    check_writable(page, figures, plots and plots / "plot.png")
    console, sections = Console(), {}
    for name in names:
        with console.status(f"Running {name}"):
            sections[name] = section = EXPERIMENTS[name](study)
        report.show(section, console)
        # After each experiment, so that stopping a long run loses little.
        write_whole(page, report.to_html(list(sections.values())).encode())
        write_whole(figures, json.dumps({key: done.data for key, done in sections.items()}, indent=1).encode())
        drawn = [part for part in section.parts if isinstance(part, Figure)]
        for number, figure in enumerate(drawn if plots else [], 1):
            write_whole((plots or Path()) / f"{name}_{number}.png", report.png(figure))
    console.print(f"Wrote {page} and {figures}", markup=False, highlight=False)
