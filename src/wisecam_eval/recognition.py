"""How well people are recognised on a later visit, in labelled videos."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from wisecam_core.arrays import Array
from wisecam_core.geometry import scale_box, shared_area
from wisecam_eval.labels import read_labels
from wisecam_eval.pixel_runs import VIDEO_HFOV
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.study import Study
from wisecam_sim.video_view import recorded_frames
from wisecam_tracker.reid import PORTRAIT_EVERY, ColourDescriber, mean_look, portrait
from wisecam_vision.background import BackgroundModel
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, take_in

_FEWEST_PORTRAITS = 6
_AT_A_GLANCE = 5  # portraits, as many as the learner has when it must choose


def looks(folder: Path) -> dict[int, list[Array]]:
    """Of each person, whenever they are wholly in the picture and mostly clear of the others."""
    labels, scene, describer = read_labels(folder / "gt.txt"), BackgroundModel(), ColourDescriber()
    found, taken_at = defaultdict(list), defaultdict[int, float](lambda: -np.inf)
    for number, (stamp, picture) in enumerate(recorded_frames(folder / "video.mp4"), 1):
        height, width = picture.shape[:2]
        scene.see(frame := take_in(RawFrame(picture, stamp, CameraModel.from_view((width, height), VIDEO_HFOV))))
        boxes = labels.get(number, {})
        for person, box in boxes.items():
            covered = sum(shared_area(box, other) for other in boxes.values()) > 1.3 * box[2] * box[3]
            whole = shared_area(box, (0, 0, width, height)) > 0.95 * box[2] * box[3]
            if whole and not covered and stamp - taken_at[person] > PORTRAIT_EVERY - 0.01:
                taken_at[person] = stamp
                if (look := describer.describe(portrait(scene, scale_box(box, frame.lens.width / width)))) is not None:
                    found[person].append(look)
        scene.learn(None)
    return {person: all_theirs for person, all_theirs in found.items() if len(all_theirs) >= _FEWEST_PORTRAITS}


def namesakes(folder: Path) -> dict[int, int]:
    """Labels often give someone who comes back a new number. Each line of same.txt lists one person's numbers."""
    file = folder / "same.txt"
    lines = [re.findall(r"\d+", line) for line in file.read_text().splitlines()] if file.exists() else []
    return {int(number): int(line[0]) for line in lines for number in line}


def precision_and_recall(tracks: list[tuple[object, list[Array]]], least_cosine: float) -> dict[str, float]:
    """Of tracks that each come with who it is."""
    describer, right, claims = ColourDescriber(), 0, 0
    describer.least_cosine = least_cosine
    known = {number: np.asarray(mean_look(theirs[: len(theirs) // 3])) for number, (_, theirs) in enumerate(tracks)}
    for who, theirs in tracks:
        look = np.asarray(mean_look(theirs[-min(len(theirs) // 3, _AT_A_GLANCE) :]))
        as_regular = describer.recognise(look, known)
        as_stranger = describer.recognise(look, {other: one for other, one in known.items() if tracks[other][0] != who})
        right += as_regular is not None and tracks[as_regular][0] == who
        claims += (as_regular is not None) + (as_stranger is not None)
    return {"precision": right / max(claims, 1), "recall": right / max(len(tracks), 1), "claims": claims}


def recognition(study: Study) -> Section:
    videos = zip(study.videos, study.each(looks, [(folder,) for folder in study.videos]), strict=True)
    people: list[tuple[object, list[Array]]] = [
        ((folder, namesakes(folder).get(number, number)), theirs)
        for folder, video in videos
        for number, theirs in video.items()
    ]
    usual = ColourDescriber.least_cosine
    tried = {usual + step: precision_and_recall(people, usual + step) for step in (-0.04, -0.02, 0.0, 0.02)}
    rows = [
        [f"{cosine:.2f}" + (" (default)" if cosine == usual else ""), f"{one['precision']:.0%}", f"{one['recall']:.0%}"]
        for cosine, one in tried.items()
    ]
    parts: list[Part] = [
        f"{len(people)} labelled tracks are learned from the first third of their time in view. Each then comes "
        "twice, with their last two seconds: once as a regular, and once as a stranger whose own entry is taken away. "
        "Clothes and light are those of one recording, so another day will do worse.",
        Table("Recognition by colours", ["least cosine", "precision", "recall"], rows),
    ]
    return Section("Recognising people", parts, tried[usual] | {"tracks": len(people)})
