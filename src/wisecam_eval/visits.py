"""Whole visits: following, searching and going home, with and without the path memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wisecam_core import Observation
from wisecam_core.arrays import Array, Random
from wisecam_eval.report import Section, Table
from wisecam_eval.sites import pieces, regulars, wall_episodes
from wisecam_eval.study import Study, ratio_with_error
from wisecam_eval.walk_file import read_walks
from wisecam_policy import PathMemory, make_controller
from wisecam_policy.settings import PolicySettings
from wisecam_policy.supervisor import State, Supervisor
from wisecam_sim.box_world import FRAMED_SHARE, BoxWorld, Episode, bearing
from wisecam_sim.rigs import COMMON_RIGS
from wisecam_sim.walks import SAMPLE_PERIOD

PHASES = {State.TRACKING: "following", State.SEARCHING: "searching", State.WAITING: "going home"}
_SITES = 8
_APART = 1000.0  # s from one visit to the next
_TRIED = {"lazy": ("lazy", False), "wisecam, no memory": ("wisecam", False), "wisecam": ("wisecam", True)}


class Visits(NamedTuple):
    """One entry for each visit."""

    joules: Array  # (visits, PHASES)
    seconds: Array  # from when the person was first wholly in the picture until they left
    framed: Array  # s


def watch(sites: list[list[Episode]], name: str, remembers: bool, seed: int) -> Visits:
    """A camera at each site waits at home for one person after another. Their later half is scored."""
    cameras = [_camera(site, name, PathMemory() if remembers else None) for site in sites]
    rng = np.random.default_rng(seed)
    rounds = [_visit(people, cameras, count * _APART, rng) for count, people in enumerate(zip(*sites, strict=True))]
    return Visits(*map(np.concatenate, zip(*rounds[len(rounds) // 2 :], strict=True)))


def _camera(site: list[Episode], name: str, memory: PathMemory | None) -> Supervisor:
    pan, tilt = np.median(bearing(np.concatenate([visit.path for visit in site])), axis=0).tolist()
    return Supervisor(make_controller(name, site[0].rig, memory=memory), (pan, tilt), PolicySettings().home_after)


def _visit(people: Sequence[Episode], cameras: list[Supervisor], began: float, rng: Random) -> Visits:
    count, homes = len(people), np.array([camera.home for camera in cameras])
    world = BoxWorld(count, max(len(person.path) for person in people) * SAMPLE_PERIOD, rng)
    aside = (homes - bearing(np.array([person.path[0] for person in people]))).tolist()
    world.begin(np.arange(count), [replace(one, looks_aside=way) for one, way in zip(people, aside, strict=True)])
    visits, phases = Visits(np.zeros((count, len(PHASES))), *np.zeros((2, count))), np.zeros(count, int)
    busy, has_shown = np.ones(count, bool), np.zeros(count, bool)
    while busy.any():
        goals = world.goal.copy()
        times, gazes, targets, seen = (column.tolist() for column in world.look())
        for row in np.flatnonzero(busy).tolist():
            observation = Observation(began + times[row], tuple(gazes[row]), tuple(targets[row]) if seen[row] else None)
            if goal := cameras[row].decide(observation, target=1).angles:
                goals[row], phases[row] = goal, list(PHASES).index(cameras[row].state)
        joules = world.advance(goals).joules(world.move_power, world.start_energy).sum(axis=1)
        visits.joules[np.arange(count), phases] += joules
        is_framed, is_there = world.share_in_view() >= FRAMED_SHARE, world.time < world.walk_ends
        has_shown |= is_framed
        visits.seconds[:] += world.period * has_shown * is_there
        visits.framed[:] += world.period * is_framed * is_there
        is_out = [camera.state is not State.WAITING for camera in cameras]
        busy = (world.time < world.walk_ends + world.delay) | is_out | world.move_left.any(axis=1)
    return visits


def _figures(visits: Visits) -> dict[str, float]:
    joules, error = ratio_with_error(visits.joules.sum(axis=1), np.ones(len(visits.joules)))
    figures = {"joules": joules, "joules_error": error, "framed": visits.framed.sum() / max(visits.seconds.sum(), 1e-9)}
    return figures | dict(zip(PHASES.values(), visits.joules.mean(axis=0).tolist(), strict=True))


def visits(study: Study) -> Section:
    people = 2 * study.walkers
    if study.walks:
        sites = [[piece for walk in read_walks(study.walks) for piece in pieces(walk)][: 4 * people]]
    else:
        sites = regulars(_SITES, people, study.seed)
    origin = f"the walks in {study.walks.name}" if study.walks else f"each of {_SITES} generated sites"
    section = Section("The whole visit", [])
    section.parts.append(
        f"{len(sites[0])} people come one by one, in {origin}, before a camera that waits at home on a wall. It "
        "follows each, searches when they are gone, and goes home. The later half of them is scored. Framing counts "
        "from when someone is first wholly in the picture."
    )
    for rig_name, rig in COMMON_RIGS.items():
        episodes = [wall_episodes(rig, walks) for walks in sites]
        watched = study.each(watch, [(episodes, *tried, study.seed) for tried in _TRIED.values()])
        section.data[rig_name] = figures = dict(zip(_TRIED, map(_figures, watched), strict=True))
        rows = [
            [
                name,
                f"{one['joules']:.2f} ± {one['joules_error']:.2f}",
                *(f"{one[phase]:.2f} ({one[phase] / max(one['joules'], 1e-9):.0%})" for phase in PHASES.values()),
                f"{one['framed']:.1%}",
            ]
            for name, one in figures.items()
        ]
        headings = ["controller", "in all", *PHASES.values(), "framed"]
        section.parts.append(Table(f"{rig_name}: modelled joules a visit", headings, rows))
    return section
