"""How soon the detector offers each person of a labelled video."""

from collections import defaultdict
from pathlib import Path

from wisecam_core.geometry import overlap, scale_box
from wisecam_detector.detection import Detections
from wisecam_detector.detector import Detector
from wisecam_detector.settings import DetectorSettings
from wisecam_eval.labels import read_labels
from wisecam_eval.pixel_runs import VIDEO_HFOV
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.scoring import ON_PERSON
from wisecam_eval.study import Study
from wisecam_sim.video_view import recorded_frames
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, take_in

_STAYS = 1.0  # s wholly in view; whoever is there for less cannot be late
_BORDER = 2  # pixels


def delays(folder: Path, settings: DetectorSettings) -> dict[int, float | None]:
    """Seconds from each person's being wholly in view until a detection is on them; 0 if earlier, None if never."""
    labels = read_labels(folder / "gt.txt")
    detector, whole, found_at = Detector(settings), defaultdict(list), dict[int, float]()
    for number, (stamp, picture) in enumerate(recorded_frames(folder / "video.mp4"), 1):
        height, width = picture.shape[:2]
        frame = take_in(RawFrame(picture, stamp, CameraModel.from_view((width, height), VIDEO_HFOV)))
        seen = detector.detect(frame) if detector.looks_at(stamp, wanted=True) else Detections(stamp, [])
        found = (detector.recognise(frame, seen) if seen.crop else seen).found
        boxes = [scale_box(one.box, width / frame.lens.width) for one in found if not one.faint]
        for person, truth in labels.get(number, {}).items():
            left, top, wide, tall = truth
            if (
                min(left, top, width - left - wide, height - top - tall) > _BORDER
                and tall >= settings.smallest * height
            ):
                whole[person].append(stamp)
            if any(overlap(box, truth) >= ON_PERSON for box in boxes):
                found_at.setdefault(person, stamp)
    return {
        person: max(found_at[person] - stamps[0], 0.0) if person in found_at else None
        for person, stamps in whole.items()
        if stamps[-1] - stamps[0] >= _STAYS
    }


def acquisition(study: Study) -> Section:
    found = dict(
        zip(
            map(str, study.videos),
            study.each(delays, [(folder, study.detector) for folder in study.videos]),
            strict=True,
        )
    )
    rows = [
        [
            video,
            f"{sum(delay is not None and delay <= 1 for delay in people.values())} of {len(people)}",
            ", ".join("never" if delay is None else f"{delay:.2f}" for delay in people.values()),
        ]
        for video, people in found.items()
    ]
    parts: list[Part] = [
        "From a person's label being clear of the picture's border until the detector offers a box on them. The "
        "tracker takes them up unless it is following someone else, and with the network after one or two more looks.",
        Table("Acquisition", ["video", "within a second", "seconds, for each person"], rows),
        *study.without_network,
    ]
    return Section("How soon people are found", parts, dict(found))
