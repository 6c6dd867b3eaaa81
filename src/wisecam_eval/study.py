"""What every experiment is given, and the statistics and plots that they share."""

import signal
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from multiprocessing import active_children, get_context
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from matplotlib.figure import Figure

from wisecam_core.arrays import Array
from wisecam_detector.detection import NetworkState
from wisecam_detector.network import Network
from wisecam_detector.settings import DetectorSettings
from wisecam_pipeline.config import Config
from wisecam_tracker.settings import TrackerSettings

T = TypeVar("T")
COLOURS = {
    **{"wisecam": "#d1432c", "paper": "#8e5bb5", "lazy": "#2f7fc1", "grid": "#7a7a7a", "target": "#c9a227"},
    **{"boundary": "#3c9d5d", "pid": "#8c564b", "boundary_pid": "#17a2a8", "still": "#000000"},
}


@dataclass(frozen=True)
class Study:
    walkers: int = 50
    seconds: float = 100.0  # of each walk
    seed: int = 1
    jobs: int = 1
    walks: Path | None = None
    videos: tuple[Path, ...] = ()
    rig: str = "servo"  # that adapts to a site
    steps: int = 5_000_000  # that it trains for
    cameras: int = 8  # whose cost together is measured
    detector: DetectorSettings = field(default_factory=DetectorSettings)  # in the experiments with pixels
    tracker: TrackerSettings = field(default_factory=TrackerSettings)

    @property
    def config(self) -> Config:
        return Config(detector=self.detector, tracker=self.tracker)

    @property
    def has_network(self) -> bool:
        return Network(self.detector).state == NetworkState.ON

    @property
    def without_network(self) -> list[str]:
        """For a report, if that was not the user's choice."""
        is_lacking = self.videos and Network(self.detector).state in (NetworkState.MISSING, NetworkState.DAMAGED)
        return ["The person network could not be had, so the videos were seen by motion alone."] if is_lacking else []

    def each(self, function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> list[T]:
        """The function's result for each tuple of arguments, on as many processes as were asked for."""
        cv2.setNumThreads(1)
        if self.jobs == 1:
            return [function(*arguments) for arguments in calls]
        pool = _pool(self.jobs)
        try:
            # Workers that start now inherit this, and so leave Ctrl-C to us.
            usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                futures = [pool.submit(function, *arguments) for arguments in calls]
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, usual)
            return [future.result() for future in futures]
        except BaseException:  # or the program would first wait for all that was submitted
            for worker in active_children():
                worker.kill()
            _pool.cache_clear()
            pool.shutdown()
            raise


@cache
def _pool(jobs: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(jobs, get_context("spawn"), cv2_single_thread)


def cv2_single_thread() -> None:
    cv2.setNumThreads(1)


def ratio_with_error(amounts: Array, weights: Array) -> tuple[float, float]:
    """The ratio of the sums, and half its 95% confidence interval, by resampling whole walks."""
    draws = np.random.default_rng(0).integers(len(amounts), size=(1000, len(amounts)))
    low, high = np.percentile(amounts[draws].sum(axis=1) / weights[draws].sum(axis=1), (2.5, 97.5))
    return float(amounts.sum() / weights.sum()), float(high - low) / 2


def panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(min(4.8 * len(titles), 11), 3.7), layout="constrained")
    row = list(figure.subplots(1, len(titles), squeeze=False)[0])
    for axes, title in zip(row, titles, strict=True):
        axes.set(title=title, xlabel=x_label)
        axes.grid(alpha=0.3)
    row[0].set_ylabel(y_label)
    return figure, row


def distributions(samples: dict[str, dict[str, Array]], x_label: str, x_scale: str = "linear") -> Figure:
    """One cumulative distribution for each controller, in one panel for each key."""
    figure, row = panels(list(samples), x_label, "share of walks")
    for axes, by_controller in zip(row, samples.values(), strict=True):
        for name, values in by_controller.items():
            shares = np.linspace(0, 1, len(values) + 1)
            axes.step([values.min(), *np.sort(values)], shares, where="post", label=name, color=COLOURS.get(name))
        axes.set_xscale(x_scale)
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure
