"""The experiments with real pixels."""

import math
from dataclasses import replace

import numpy as np

from wisecam_eval.paper_experiments import BASELINES, CAMERAS, tuned
from wisecam_eval.pixel_runs import in_room, in_video, in_yard
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.rivals import WAYS_OF_SEEING
from wisecam_eval.scoring import STRAYED_AFTER, Outcome
from wisecam_eval.sites import room_episodes
from wisecam_eval.steering import STILL
from wisecam_eval.study import Study, ratio_with_error
from wisecam_sim.rigs import PAPER_RIGS
from wisecam_sim.sensor import ROUGH, Conditions

_SYSTEMS = [("wisecam", "wisecam"), *((seeing, name) for name in BASELINES for seeing in ("differencing", "wisecam"))]
_NAMES = {
    "wisecam": "our tracker",
    "differencing": "frame differencing",
    "flow": "optical flow",
    "yolo": "YOLO on every frame",
}


def _total(outcomes: list[Outcome], name: str) -> float:
    return sum(getattr(outcome, name) for outcome in outcomes)


def _figures(outcomes: list[Outcome]) -> dict[str, float]:
    frames, seconds = _total(outcomes, "frames"), _total(outcomes, "seconds")
    return {
        "boxed": _total(outcomes, "boxes") / frames,
        "on_someone": _total(outcomes, "on_someone") / frames,
        "on_same_person": _total(outcomes, "on_first") / max(_total(outcomes, "first_present"), 1),
        "switches": _total(outcomes, "switches"),
        "moves": _total(outcomes, "moves"),
        "minutes": seconds / 60,
        "joules_per_min": 60 * _total(outcomes, "joules") / seconds,
        "cpu_ms": 1000 * _total(outcomes, "cpu_seconds") / frames,
    }


def _table(title: str, first: str, figures: dict[str, dict[str, float]], forms: dict[str, tuple[str, str]]) -> Table:
    rows = [[name, *(format(one[key], form) for key, (_, form) in forms.items())] for name, one in figures.items()]
    return Table(title, [first, *(heading for heading, _ in forms.values())], rows)


def _room_durations(study: Study, camera: str) -> dict[str, dict[str, float]]:
    settings = {name: tuned(study, room_episodes, PAPER_RIGS[camera], name) for name in ("wisecam", *BASELINES)}
    seeds, data = range(study.seed * 1000, study.seed * 1000 + study.walkers), dict[str, dict[str, float]]()
    for seeing, name in _SYSTEMS:
        outcomes = study.each(
            in_room, [(study.config, camera, seeing, (name, settings[name]), seed, study.seconds) for seed in seeds]
        )
        durations = np.array([outcome.lost_at or study.seconds for outcome in outcomes])
        mean, error = ratio_with_error(durations, np.ones(len(durations)))
        data[f"{name}, {_NAMES[seeing]}"] = _figures(outcomes) | {
            "without_loss": float(np.mean([outcome.lost_at is None for outcome in outcomes])),
            "duration_mean": mean,
            "duration_error": error,
            "wisecam_times_longer": next(iter(data.values()), {"duration_mean": mean})["duration_mean"] / mean,
        }
    return data


def vision(study: Study) -> Section:
    data = {camera: _room_durations(study, camera) for camera in CAMERAS}
    forms = {
        **{"without_loss": ("no loss", ".0%"), "duration_mean": ("s to first loss", ".0f")},
        **{"duration_error": ("±", ".0f"), "wisecam_times_longer": ("wisecam is × longer", ".1f")},
        **{"on_someone": ("box on them", ".1%"), "joules_per_min": ("J/min", ".1f")},
    }
    parts: list[Part] = [
        f"{study.walkers} walks of {study.seconds:g} s in the paper's room, rendered at 320×240, before each of "
        "its two cameras. A loss is having no box on the person for a second while they are more than half out of "
        f"the picture, or for {STRAYED_AFTER:g} s of their walking. Times are capped at the walk's length. The "
        "baselines are tuned as in the room experiment and search after a loss just as WiseCam does.",
        *(_table(f"{camera}: time to the first loss", "system", data[camera], forms) for camera in CAMERAS),
        "The paper reports 2.4 to 8.4 times the duration of these two baselines, with their own frame differencing. "
        "The rows with our tracker show how much of that comes from seeing and how much from steering.",
    ]
    return Section("The paper's room, with real pixels", parts, data)


def scenes(study: Study) -> Section:
    seconds, seeds = study.seconds / 3, range(study.seed, study.seed + math.ceil(study.walkers / 10))
    cases = {
        "one walker": (1, Conditions()),
        "three walkers": (3, Conditions()),
        "one, in rain and wind": (1, ROUGH),
        "one, at night": (1, Conditions(night_from=0.0)),
        "one, as night falls": (1, Conditions(night_from=seconds / 2)),
    }
    data = {
        name: _figures(
            study.each(in_yard, [(study.config, "wisecam", "wisecam", *case, seed, seconds) for seed in seeds])
        )
        for name, case in cases.items()
    }
    data["nobody, in rain and wind"] = _figures(
        [in_yard(study.config, "wisecam", "wisecam", 0, ROUGH, study.seed, 2 * study.seconds)]
    )
    outcomes = study.each(in_video, [(study.config, "wisecam", "wisecam", folder) for folder in study.videos])
    data |= {str(folder): _figures([outcome]) for folder, outcome in zip(study.videos, outcomes, strict=True)}
    forms = {
        **{"minutes": ("minutes", ".1f"), "boxed": ("a box", ".1%"), "on_someone": ("on someone", ".1%")},
        **{"on_same_person": ("on the first person", ".1%"), "switches": ("switches", ".0f")},
        **{"moves": ("moves", ".0f"), "joules_per_min": ("J/min", ".1f")},
    }
    parts: list[Part] = [
        "The whole system on a servo head, in the simulated yard and inside any labelled videos. Rain and wind come "
        "with sensor noise, exposure steps, compression flicker and a burnt-in clock. A switch is a change to another "
        "person while the one before is still in view.",
        _table("Closed loop", "scene", data, forms),
        *study.without_network,
    ]
    return Section("Staying on one person", parts, data)


def detectors(study: Study) -> Section:
    seconds, seeds = study.seconds / 5, range(study.seed, study.seed + math.ceil(study.walkers / 15))
    data, motion_alone = {}, replace(study.config, detector=study.detector.model_copy(update={"model": "none"}))
    ways = {_NAMES[seeing]: (motion_alone, seeing) for seeing in WAYS_OF_SEEING if seeing != "yolo"}
    if study.has_network:
        ways |= {_NAMES["yolo"]: (study.config, "yolo"), "our tracker with the network": (study.config, "wisecam")}
    for way, (config, seeing) in ways.items():
        runs = {
            f"yard, {name}": study.each(
                in_yard, [(config, seeing, STILL, people, Conditions(), seed, seconds) for seed in seeds]
            )
            for name, people in (("one walker", 1), ("three walkers", 3))
            if not config.detector.uses_default_network
        }
        outcomes = study.each(in_video, [(config, seeing, STILL, folder) for folder in study.videos])
        runs |= {str(folder): [outcome] for folder, outcome in zip(study.videos, outcomes, strict=True)}
        for scene, found in runs.items():
            figures = _figures(found)
            data[f"{scene}: {way}"] = figures | {"failure_rate": 1 - figures["on_same_person"]}
    forms = {"failure_rate": ("failure rate", ".1%"), "switches": ("switches", ".0f"), "cpu_ms": ("ms a frame", ".1f")}
    parts: list[Part] = [
        "The paper's Fig. 11, with a still camera. A frame fails when no box is on the person who was found first.",
        _table("Seeing alone", "scene and method", dict(sorted(data.items())), forms),
        "The paper puts its method between these two and Tiny YOLOv3, which failed least and was slowest, and gives "
        "the figures only as a plot. Here that rival is the detector's own network, YOLOX-nano unless you chose "
        "another. The default one is used only on real videos, given with --video.",
        *study.without_network,
    ]
    return Section("Against frame differencing, optical flow and YOLO alone", parts, data)
