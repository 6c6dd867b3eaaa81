"""What a camera gains by learning at its own site. The learner is the device's own, fed as it is there."""

import math
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from wisecam_core import Observation, WiseCamError
from wisecam_core.arrays import Array
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.sites import passers_by, pieces, wall_episodes
from wisecam_eval.steering import Scores, score
from wisecam_eval.study import Study
from wisecam_eval.walk_file import read_people
from wisecam_sim.box_world import Episode
from wisecam_sim.rigs import COMMON_RIGS
from wisecam_sim.walks import SAMPLE_PERIOD
from wisecam_tracker.reid import ColourDescriber
from wisecam_training.export import export
from wisecam_training.learner.learner import Learner
from wisecam_training.learner.session import Session
from wisecam_training.learner.settings import LearnerSettings
from wisecam_training.learner.store import Store
from wisecam_training.rehearsal import CameraSetup
from wisecam_training.trajectory import LONGEST
from wisecam_training.trial import Verdict
from wisecam_training.weights import agent_with

_NOISE_DRAWS = 4  # of box noise for each scored walk


def learn(episodes: list[Episode], steps: int, seed: int, folder: Path) -> list[Verdict]:
    """From what a camera sees while it follows these walkers. Leaves the actor in use in the folder."""
    seen: dict[int, list[Observation]] = defaultdict(list)
    score(episodes, "wisecam", {}, seed, lambda row, observation: seen[row].append(observation))
    walks = sum(math.ceil(len(episode.path) * SAMPLE_PERIOD / LONGEST) for episode in episodes)
    settings, verdicts = LearnerSettings(steps=max(steps // walks, 1000)), list[Verdict]()
    learner = Learner(settings, Store(folder), CameraSetup(episodes[0].rig), ColourDescriber(), seed)
    session = Session(verdicts.append)
    for row, observations in seen.items():
        for count, observation in enumerate([*observations, Observation(math.inf, (0.0, 0.0), None)], 1):
            session.report(observation, row + 1)
            while (count % round(LONGEST / SAMPLE_PERIOD) == 0 or count > len(observations)) and session.work(learner):
                pass
    verdicts += filter(None, [learner.put_on_trial(now=True)])
    export(agent_with(learner.in_use), "wisecam", folder)
    return verdicts


def change(before: Scores, after: Scores, owners: Array) -> dict[str, float]:
    """With 95% confidence intervals, by resampling people."""
    columns = before.joules, after.joules, after.framed - before.framed, before.seconds
    sums = np.array([np.bincount(owners, column) for column in columns])
    draws = np.random.default_rng(0).integers(sums.shape[1], size=(2000, sums.shape[1]))
    old, new, framed, seconds = np.column_stack([sums.sum(axis=1), sums[:, draws].sum(axis=2)])
    found: dict[str, float] = {}
    for name, values in (("energy", (new + 1e-9) / (old + 1e-9) - 1), ("framed", framed / seconds)):
        low, high = np.percentile(values[1:], (2.5, 97.5)).tolist()
        found |= {name: float(values[0]), f"{name}_low": low, f"{name}_high": high}
    return found


def adapt(study: Study) -> Section:
    generated = [[walk] for walk in passers_by(4 * study.walkers, study.seconds, study.seed)]
    people = read_people(study.walks) if study.walks else generated
    if len(people) < 2:
        raise WiseCamError(f"adapting needs at least two people, and {study.walks} has one")
    walks = [(who, piece) for who, theirs in enumerate(people) for walk in theirs for piece in pieces(walk)]
    episodes = wall_episodes(COMMON_RIGS[study.rig], [walk for _, walk in walks])
    places = np.random.default_rng(study.seed).permutation(len(people))
    ranked = sorted((int(places[who]), index) for index, (who, _) in enumerate(walks))
    taught = [episodes[index] for place, index in ranked if place % 2][: 2 * study.walkers]
    others = [(place // 2, episodes[index]) for place, index in ranked if not place % 2][: 8 * study.walkers]
    owners, scored = (
        np.array([who for who, _ in others] * _NOISE_DRAWS),
        [episode for _, episode in others] * _NOISE_DRAWS,
    )
    with tempfile.TemporaryDirectory() as folder:
        verdicts = learn(taught, study.steps, study.seed, Path(folder))
        tried = [{"model": model} for model in (None, Path(folder, "wisecam_actor.onnx"))]
        before, after = study.each(score, [(scored, "wisecam", settings, study.seed) for settings in tried])
    headline, gain = {"before": before.figures(), "after": after.figures()}, change(before, after, owners)
    rows = [
        [name, f"{one['joules_per_min']:.2f}", f"{one['framed']:.2%}", f"{one['losses']}"]
        for name, one in headline.items()
    ]
    energy, framed = ([gain[name + end] for end in ("", "_low", "_high")] for name in ("energy", "framed"))
    rows.append(
        ["change", "{:+.1%} ({:+.1%} to {:+.1%})".format(*energy), "{:+.2%} ({:+.2%} to {:+.2%})".format(*framed), ""]
    )
    passed = sum(verdict.passed for verdict in verdicts)
    parts: list[Part] = [
        f"A {study.rig} camera follows {len(taught)} walks of half of the people in "
        f"{study.walks.name if study.walks else 'a generated site'}, and the learner takes what it saw, for about "
        f"{study.steps / 1e6:g} million steps in all. {passed} of its {len(verdicts)} candidates won their trial. "
        f"The score is on {len(others)} walks of the other people; brackets are 95% confidence intervals over people.",
        Table("Adapting to a site", ["actor", "modelled J/min", "framed", "losses"], rows),
    ]
    data = headline | {"change": gain, "rig": study.rig, "trials": [verdict.reason for verdict in verdicts]}
    return Section("Adapting to a site", parts, data, headline)
