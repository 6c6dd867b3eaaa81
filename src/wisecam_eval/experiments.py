"""`wisecam eval`: runs experiments and writes their report."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from matplotlib.figure import Figure
from rich.console import Console

from wisecam_core import WiseCamError
from wisecam_core.files import check_writable, write_whole
from wisecam_core.settings import suggestion
from wisecam_detector.weights import try_to_fetch
from wisecam_eval import report
from wisecam_eval.labels import read_labels
from wisecam_eval.study import Study
from wisecam_sim.video_view import first_picture
from wisecam_training import check_train_extra


class Experiment(NamedTuple):
    function: str  # by name, so that only those that run are loaded
    takes: str = ""  # the option whose files it uses
    needs_files: bool = False
    trains: bool = False


EXPERIMENTS = {
    "tradeoff": Experiment("wisecam_eval.tradeoff:tradeoff", "--walks"),
    "visits": Experiment("wisecam_eval.visits:visits", "--walks"),
    "room": Experiment("wisecam_eval.paper_experiments:room"),
    "outdoor": Experiment("wisecam_eval.paper_experiments:outdoor"),
    "boundary": Experiment("wisecam_eval.paper_experiments:boundary"),
    "scenes": Experiment("wisecam_eval.vision_experiments:scenes", "--video"),
    "detectors": Experiment("wisecam_eval.vision_experiments:detectors", "--video"),
    "acquisition": Experiment("wisecam_eval.acquisition:acquisition", "--video", needs_files=True),
    "recognition": Experiment("wisecam_eval.recognition:recognition", "--video", needs_files=True),
    "convergence": Experiment("wisecam_eval.convergence:convergence", trains=True),
    "adapt": Experiment("wisecam_eval.adapt:adapt", "--walks", trains=True),
    "speed_servo": Experiment("wisecam_eval.servo_experiments:speed_servo"),
    "vision": Experiment("wisecam_eval.vision_experiments:vision"),
    "cost": Experiment("wisecam_eval.cost:cost"),
}


def choose(names: list[str], study: Study) -> dict[str, Experiment]:
    """With no names: the quick experiments that use the given walks or videos, or else all that can run."""
    given = {option for option, files in (("--walks", study.walks), ("--video", study.videos)) if files}
    names = names or [name for name, one in EXPERIMENTS.items() if one.takes in given and not one.trains]
    names = names or [
        name for name, one in EXPERIMENTS.items() if not one.needs_files and (not one.trains or find_spec("torch"))
    ]
    for name in names:
        if name not in EXPERIMENTS:
            raise WiseCamError(f"there is no experiment {name}{suggestion(name, list(EXPERIMENTS))}")
        if EXPERIMENTS[name].needs_files and EXPERIMENTS[name].takes not in given:
            raise WiseCamError(f"{name} needs labelled videos: add --video DIR")
        if EXPERIMENTS[name].trains:
            check_train_extra()
    for option in given - {EXPERIMENTS[name].takes for name in names}:
        raise WiseCamError(
            f"{option} is used only by: {', '.join(name for name in EXPERIMENTS if EXPERIMENTS[name].takes == option)}"
        )
    return {name: EXPERIMENTS[name] for name in names}


def evaluate(chosen: Mapping[str, Experiment], study: Study, page: Path, figures: Path, plots: Path | None) -> None:
    for folder in study.videos:
        read_labels(folder / "gt.txt")
        first_picture(folder / "video.mp4")
    check_writable(page, figures, plots and plots / "plot.png")
    if study.videos and study.detector.uses_default_network:
        try_to_fetch()
    console, sections = Console(), dict[str, report.Section]()
    for name, experiment in chosen.items():
        with console.status(f"Running {name}"):
            sections[name] = section = resolve_name(experiment.function)(study)
        report.show(section, console)
        # After each experiment, so that stopping a long run loses little.
        write_whole(page, report.to_html(list(sections.values())).encode())
        data = {key: done.data for key, done in sections.items()} | (section.headline if len(chosen) == 1 else {})
        write_whole(figures, json.dumps(data, indent=1).encode())
        drawn = [part for part in section.parts if isinstance(part, Figure)]
        for number, figure in enumerate(drawn if plots else [], 1):
            write_whole((plots or Path()) / f"{name}_{number}.png", report.png(figure))
    console.print(f"Wrote {page} and {figures}", markup=False, highlight=False)
