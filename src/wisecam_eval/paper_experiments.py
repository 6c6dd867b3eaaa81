"""The paper's experiments on steering, each beside the paper's own figures."""

import math
from collections.abc import Callable

from wisecam_core import Rig
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.sites import circle_episodes, room_episodes
from wisecam_eval.steering import ECONOMIES, SEARCHES, STILL, Scores, Settings, score, tune
from wisecam_eval.study import Study, distributions, panels
from wisecam_policy import CONTROLLERS
from wisecam_sim.box_world import Episode
from wisecam_sim.rigs import PAPER_RIGS

SOLAR_BUDGET = 48.0  # Wh a day
CAMERAS = ("stepper", "servo")
BASELINES = ("grid", "boundary_pid")
_PAPERS_BASELINES = ("grid", "target", "boundary", "pid", "boundary_pid")
# Its Tables I and II: "Wh" for an hour, idle power included, so mean watts. Its WiseCam is our `paper`.
_PAPER_WATTS = {
    "stepper": {"grid": 4.546, "target": 4.095, "boundary": 3.846, "pid": 3.639, "boundary_pid": 3.535, "paper": 3.056},
    "servo": {"grid": 3.641, "target": 3.512, "boundary": 3.228, "pid": 3.090, "boundary_pid": 2.894, "paper": 1.978},
}
_BOXES_ONLY = (
    "Here every controller sees the walker as a noisy box, so only steering is compared. A loss is a second with "
    "the walker more than half out of the picture. Baselines have the settings that held other walkers longest."
)
EpisodeMaker = Callable[[Rig, int, float, int], list[Episode]]


def tuned(study: Study, site: EpisodeMaker, rig: Rig, name: str) -> Settings:
    """On walkers of their own, so that the comparison does not reward luck."""
    return tune(study, site(rig, math.ceil(study.walkers / 2), study.seconds / 3, study.seed + 1000), name)


def _compare(study: Study, site: EpisodeMaker, rig: Rig) -> tuple[dict[str, Scores], dict[str, Settings]]:
    settings = {name: tuned(study, site, rig, name) for name in (*CONTROLLERS, STILL) if name != "speed_servo"}
    episodes = site(rig, study.walkers, study.seconds, study.seed)
    scores = study.each(score, [(episodes, name, chosen, study.seed) for name, chosen in settings.items()])
    return dict(zip(settings, scores, strict=True)), settings


def _durations(title: str, figures: dict[str, dict[str, float]], settings: dict[str, Settings]) -> Table:
    rows = [
        [
            name,
            *(f"{one[f'duration_{which}']:.0f}" for which in ("mean", "median", "min", "max")),
            f"{one['framed']:.1%} ± {100 * one['framed_error']:.1f}",
            f"{one['joules_per_min']:.1f} ± {one['joules_per_min_error']:.1f}",
            ", ".join(f"{key} {value:g}" for key, value in settings[name].items()),
        ]
        for name, one in figures.items()
    ]
    return Table(title, ["controller", "mean s", "median", "least", "most", "framed", "J/min", "settings"], rows)


def _economies(study: Study, site: EpisodeMaker, rig: Rig, figures: dict[str, dict[str, float]]) -> Table:
    """Adds each economy to the figures."""
    best = max(
        _PAPERS_BASELINES, key=lambda name: (round(figures[name]["duration_mean"]), -figures[name]["watts_until_loss"])
    )
    episodes, rival = site(rig, study.walkers, study.seconds, study.seed), figures[best]
    sweep = study.each(score, [(episodes, "wisecam", {"economy": economy}, study.seed) for economy in ECONOMIES])
    tried = {f"wisecam, economy {economy:g}": one.figures() for economy, one in zip(ECONOMIES, sweep, strict=True)}
    figures |= tried
    rows = [
        [
            name,
            f"{one['duration_mean']:.1f}",
            f"{one['framed']:.1%}",
            f"{one['joules_per_min']:.1f}",
            f"{one['joules_per_min'] / max(rival['joules_per_min'], 1e-9):.0%}",
        ]
        for name, one in ({best: rival} | tried).items()
    ]
    headings = ["controller", "mean s to the first loss", "framed", "J/min", "of its energy"]
    return Table("Each economy, beside the paper's baseline that holds people longest", headings, rows)


def _power(camera: str, figures: dict[str, dict[str, float]]) -> Table:
    idle, rows = PAPER_RIGS[camera].idle_power, []
    for name, one in figures.items():
        watts, paper = one["watts_until_loss"], _PAPER_WATTS[camera].get(name)
        one["watt_hours_a_day"] = daily = 24 * (idle + watts)
        verdict = "within" if daily <= SOLAR_BUDGET else "over"
        rows.append(
            [name, f"{watts:.3f}", f"{idle + watts:.2f}", f"{paper:.2f}" if paper else "", f"{daily:.1f}", verdict]
        )
    headings = ["controller", "turning W", "with idle W", "paper's W", "Wh a day", f"{SOLAR_BUDGET:g} Wh"]
    return Table(f"{camera}: modelled power, with someone to follow all day", headings, rows)


def _against_baselines(figures: dict[str, dict[str, float]], name: str) -> str:
    ours, theirs = figures[name], [figures[baseline] for baseline in BASELINES]
    longer = " and ".join(f"{ours['duration_mean'] / one['duration_mean']:.2f}" for one in theirs)
    power = " and ".join(f"{ours['watts_until_loss'] / max(one['watts_until_loss'], 1e-9):.0%}" for one in theirs)
    return f"{name} holds people {longer} times as long as grid and boundary_pid, for {power} of their turning power."


def room(study: Study) -> Section:
    section = Section("The paper's room", [])
    section.parts.append(
        f"{study.walkers} generated walkers, {study.seconds:g} s each, in 15 m² under a camera in mid-ceiling, with "
        f"the paper's two cameras (views of 115° and 120°). {_BOXES_ONLY}"
    )
    scores = {}
    for camera in CAMERAS:
        scores[camera], settings = _compare(study, room_episodes, PAPER_RIGS[camera])
        section.data[camera] = figures = {name: one.figures() for name, one in scores[camera].items()}
        section.parts += [
            _durations(f"{camera}: time to the first loss", figures, settings),
            _power(camera, figures),
            " ".join(_against_baselines(figures, name) for name in ("wisecam", "paper")),
            _economies(study, room_episodes, PAPER_RIGS[camera], figures),
        ]
    durations = {camera: {name: one.duration for name, one in row.items()} for camera, row in scores.items()}
    watts = {
        camera: {name: one.joules_until_loss / one.duration for name, one in row.items() if name != STILL}
        for camera, row in scores.items()
    }
    section.parts += [
        distributions(durations, "time to the first loss, s"),
        distributions(watts, "modelled turning power, W", "log"),
        "The paper's baselines all lost people within 30 s, and its WiseCam held them 2.4 to 8.4 times as long for "
        "at least 38% (on average 49%) less turning power. Its baselines also had to find the person by frame "
        "differencing, which caused about 40% of their failures; the vision experiment adds that. Its watts were "
        "measured and ours are modelled, so compare their order, not their size. The stepper camera's idle 2.2 W is "
        "52.8 Wh a day: no controller brings it within the solar budget.",
    ]
    return section


def outdoor(study: Study) -> Section:
    scores, settings = _compare(study, circle_episodes, PAPER_RIGS["outdoor"])
    figures = {name: one.figures() for name, one in scores.items()}
    parts: list[Part] = [
        f"{study.walkers} generated walkers in a circle of 20 m, each a point, around a stepper camera with a 40° view "
        f"and a dead sector of 30°. A walk ends at the circle, after {scores[STILL].seconds.mean():.0f} s on average. "
        f"{_BOXES_ONLY}",
        _durations("outdoor: time to the first loss", figures, settings),
        _against_baselines(figures, "wisecam"),
        _economies(study, circle_episodes, PAPER_RIGS["outdoor"], figures),
        distributions({"outdoor": {name: one.duration for name, one in scores.items()}}, "time to the first loss, s"),
        "The paper's WiseCam had a median of 62.1 s and a tail of 88.4 s, on students' phone positions taken every "
        "15 s. Those are not public. Our walks are sampled ten times a second and have other lengths, which cap the "
        "durations, so only the order of the controllers is comparable.",
    ]
    return Section("The paper's outdoor circle", parts, figures)


def boundary(study: Study) -> Section:
    searched = SEARCHES["boundary"]
    ratios, data, rows = [settings["ratio"] for settings in searched], {}, []
    figure, row = panels(CAMERAS, "boundary-to-frame ratio", "time to the first loss, s")
    for axes, camera in zip(row, CAMERAS, strict=True):
        episodes = room_episodes(PAPER_RIGS[camera], study.walkers, study.seconds, study.seed)
        sweep = study.each(score, [(episodes, "boundary", settings, study.seed) for settings in searched])
        axes.plot(ratios, [one.duration[:5] for one in sweep], linewidth=0.8, alpha=0.6)
        axes.plot(ratios, [one.duration.mean() for one in sweep], "k-o", label="mean; thin lines are five walkers")
        axes.legend(frameon=False)
        data[camera] = {f"{ratio:g}": one.figures() for ratio, one in zip(ratios, sweep, strict=True)}
        for key, label in (("duration_mean", "s to first loss"), ("joules_per_min", "J/min")):
            rows.append([f"{camera}, {label}", *(f"{one[key]:.0f}" for one in data[camera].values())])
    parts: list[Part] = [
        Table("The boundary controller in the room", ["ratio", *(f"{ratio:g}" for ratio in ratios)], rows),
        figure,
        "The paper's Fig. 3 shows durations under 30 s that peak at another ratio for each volunteer, since small "
        "boundaries made its cameras lose people while turning. A simulated box does not suffer from turning, so "
        "here a small boundary mainly costs energy.",
    ]
    return Section("The boundary-to-frame ratio", parts, data)
