"""Reads a video's labels in MOT format."""

from collections import defaultdict
from pathlib import Path

from wisecam_core import WiseCamError
from wisecam_sim.video_view import Labels


def read_labels(path: Path) -> Labels:
    """Lines are `frame,id,left,top,width,height[,flag,...]`; a flag of 0 marks a box to ignore."""
    labels: Labels = defaultdict(dict)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise WiseCamError(f"cannot read the labels {path}: {error}") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            frame, person, left, top, width, height, *rest = map(float, line.split(",")[:7])
            if rest != [0]:
                labels[int(frame)][int(person)] = left, top, width, height
        except ValueError:
            raise WiseCamError(
                f"{path}, line {number}: expected frame,id,left,top,width,height, not {line!r}"
            ) from None
    return dict(labels)
