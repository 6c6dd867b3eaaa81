"""Framing against energy, on the three common rigs."""

import math

import numpy as np

from wisecam_core.arrays import Array
from wisecam_eval.report import Section, Table
from wisecam_eval.sites import passers_by, pieces, wall_episodes
from wisecam_eval.steering import ECONOMIES, SEARCHES, STILL, Settings, score
from wisecam_eval.study import COLOURS, Study, panels
from wisecam_eval.walk_file import read_walks
from wisecam_sim.rigs import COMMON_RIGS

_TRIED: dict[str, list[Settings]] = {
    "wisecam": [{"economy": economy} for economy in ECONOMIES],
    **{name: SEARCHES.get(name, [{}]) for name in ("lazy", "boundary", "boundary_pid", "pid", "grid", "target")},
    "paper": [{}],
    STILL: [{}],
}
_WELL_FRAMED = 0.99


def _walks(study: Study) -> tuple[list[Array], str]:
    if study.walks is None:
        return passers_by(4 * study.walkers, study.seconds, study.seed), "generated walks"
    walks = [part for walk in read_walks(study.walks) for part in pieces(walk)]
    every = math.ceil(len(walks) / (8 * study.walkers))
    return walks[::every], f"walks from {study.walks.name}" + (f" (one in {every}; see --walkers)" if every > 1 else "")


def _front(points: list[dict[str, float]]) -> list[dict[str, float]]:
    """Those that no other beats on both framing and energy, cheapest first."""
    front: list[dict[str, float]] = []
    for point in sorted(points, key=lambda point: point["joules_per_min"]):
        if not front or point["framed"] > front[-1]["framed"]:
            front.append(point)
    return front


def tradeoff(study: Study) -> Section:
    walks, origin = _walks(study)
    section = Section("Framing against energy", [])
    figure, row = panels(list(COMMON_RIGS), "modelled energy, J/min", "time framed, %")
    for axes, (rig_name, rig) in zip(row, COMMON_RIGS.items(), strict=True):
        episodes, rows = wall_episodes(rig, walks), []
        calls = [(episodes, name, settings, study.seed) for name, tried in _TRIED.items() for settings in tried]
        results = iter(study.each(score, calls))
        section.data[rig_name] = {
            name: [one | next(results).figures() for one in tried] for name, tried in _TRIED.items()
        }
        for name, points in section.data[rig_name].items():
            front = points if name == "wisecam" else _front(points)
            energy, framed, energy_error, framed_error = (
                np.array([point[key] for point in front])
                for key in ("joules_per_min", "framed", "joules_per_min_error", "framed_error")
            )
            if name != STILL:
                style = {"color": COLOURS[name], "marker": "o", "markersize": 4, "elinewidth": 0.5}
                axes.errorbar(energy, 100 * framed, 100 * framed_error, energy_error, label=name, **style)
            good = [point for point in front if point["framed"] >= _WELL_FRAMED]
            rows.append(_row(name, min(good, key=lambda point: point["joules_per_min"]) if good else front[-1]))
        axes.set(xscale="log", ylim=(94, 100.3))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xticks([tick for tick in (1, 2, 5, 10, 20, 50, 100, 200) if tick < axes.get_xlim()[1]])
        axes.set_xlim(left=0.75 * section.data[rig_name]["wisecam"][-1]["joules_per_min"] + 0.01)
        axes.minorticks_off()
        title = f"{rig_name}: each controller's cheapest setting that frames {_WELL_FRAMED:.0%}, or else its best"
        section.parts.append(Table(title, ["controller", "framed", "J/min", "moves/min", "losses"], rows))
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    section.parts[:0] = [
        f"{len(walks)} {origin}, seen from a wall 2.8 m up. Framed means at least 90% of the person in the picture. "
        "The wisecam curve is its economy from 0 to 1; the others are the best of a search on these same walks. "
        "Bars are 95% confidence intervals over walks. Points under 94% are only in the tables.",
        figure,
    ]
    return section


def _row(name: str, point: dict[str, float]) -> list[str]:
    return [
        name,
        f"{point['framed']:.1%} ± {100 * point['framed_error']:.1f}",
        f"{point['joules_per_min']:.1f} ± {point['joules_per_min_error']:.1f}",
        f"{point['moves_per_min']:.1f}",
        f"{point['losses']}",
    ]
