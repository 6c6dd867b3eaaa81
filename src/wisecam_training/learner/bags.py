"""`wisecam train --bags`: refines an actor on the walks in recordings."""

from collections.abc import Sequence
from pathlib import Path

from rich.progress import Progress

from wisecam_bags.recording import Recording
from wisecam_core import WiseCamError
from wisecam_core.messages import to_observation
from wisecam_training.export import export
from wisecam_training.learner.camera_setup import to_setup
from wisecam_training.learner.walk_collector import WalkCollector
from wisecam_training.refine import STEPS, refine
from wisecam_training.rehearsal import CameraSetup
from wisecam_training.trajectory import Walk
from wisecam_training.weights import agent_with, read_weights


def walks_in(bag: Path, share: Path) -> tuple[list[Walk], CameraSetup]:
    recording = Recording(bag, share)
    reports, commands = (list(recording.by_stamp[kind].values()) for kind in ("CriticalPoints", "RotationCommand"))
    if len(reports) < 2 or recording.head is None:
        raise WiseCamError(f"{bag} has no critical_points or no head_state; record it with `wisecam run --record`")
    collector, walks = WalkCollector(), list[Walk]()

    def take() -> None:
        for visit in collector.waiting:
            walks.extend(visit.walks)
            visit.walks.clear()

    for points in reports:
        collector.add(to_observation(points), points.visit)
        take()
    collector.end()
    take()
    economy = commands[-1].economy if commands else CameraSetup.economy
    return walks, to_setup(
        recording.head, reports, economy, recording.settings.get("policy", {}).get("path_memory", True)
    )


def refine_from_bags(bags: Sequence[Path], share: Path, start: str, folder: Path, steps: int | None, seed: int) -> bool:
    """For the camera of the last bag. Returns whether the new actor won its trial; only then is it written."""
    if any(folder.glob("wisecam_*")):
        raise WiseCamError(f"{folder} already holds a wisecam run; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    first, found, steps = read_weights(start), [walks_in(bag, share) for bag in bags], steps or STEPS
    walks = [walk for some, _ in found for walk in some]
    with Progress() as progress:
        task = progress.add_task(f"{len(walks)} walks", total=steps)
        weights, verdict = refine(
            first, walks, found[-1][1], steps, seed, lambda done: progress.update(task, completed=done)
        )
    if verdict.passed:
        export(agent_with(weights), "wisecam", folder)
    print(f"The refined actor {'wins' if verdict.passed else 'is not written'}: {verdict.reason}.")
    return verdict.passed
