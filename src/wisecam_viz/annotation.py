"""The annotated picture."""

import math
from typing import Any

import cv2
import numpy as np

from wisecam_core import Angles, Frame
from wisecam_core.arrays import Picture
from wisecam_core.geometry import box_corners, box_middle
from wisecam_core.messages import pair
from wisecam_tracker import Sighting

_YELLOW, _WHITE, _BLACK, _BLUE = (60, 225, 255), (255, 255, 255), (0, 0, 0), (255, 190, 70)


def annotate(frame: Frame, gaze: Angles, sighting: Sighting | None, goal: Angles | None, caption: str) -> Picture:
    picture, lens = frame.picture.copy(), frame.lens
    if sighting and sighting.particles is not None and len(sighting.particles):
        for particle in sighting.particles.tolist():
            _draw_region(picture, particle, sighting.is_round, _WHITE, 1)
        picture = cv2.addWeighted(picture, 0.3, frame.picture, 0.7, 0)  # faint, or they would hide the target
    if frame.border is not None:
        picture[frame.border > 0] = 0
    if sighting:
        middle = sighting.centroid if sighting.angle or sighting.is_round else box_middle(sighting.box)
        _draw_region(picture, [*middle, *sighting.sides, sighting.angle], sighting.is_round, _YELLOW, 2)
    if goal:
        x, y = lens.to_pixel(gaze, goal)
        if abs(x - lens.cx) + abs(y - lens.cy) > 8:  # only while it is still to be reached
            cv2.drawMarker(picture, (round(x), round(y)), _BLUE, cv2.MARKER_CROSS, 18, 2, cv2.LINE_AA)
    (width, height), _ = cv2.getTextSize(caption, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    cv2.rectangle(picture, (0, lens.height - height - 16), (width + 16, lens.height), _BLACK, cv2.FILLED)
    cv2.putText(picture, caption, (8, lens.height - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _WHITE, 1, cv2.LINE_AA)
    return picture


def _draw_region(picture: Picture, region: list[float], is_round: bool, colour: tuple[int, ...], pen: int) -> None:
    x, y, width, height, angle = region
    if is_round:
        cv2.circle(picture, (round(x), round(y)), round(width / 2), colour, pen, cv2.LINE_AA)
    else:
        corners = cv2.boxPoints(((x, y), (width, height), math.degrees(angle)))
        cv2.polylines(picture, [corners.round().astype(np.int32)], True, colour, pen, cv2.LINE_AA)


def to_sighting(points: Any, frame: Frame) -> Sighting | None:
    """Of a critical_points message, as far as the overlay needs it."""
    if not points.seen:
        return None
    box, middle = tuple(points.box.tolist()), frame.lens.to_pixel(pair(points.gaze), pair(points.centroid))
    shape = points.angle, pair(points.size), points.round, np.reshape(points.particles, (-1, 5))
    return Sighting(box, points.confidence, middle, box_corners(box), *shape)


def caption(state: str, target: int, confidence: float | None) -> str:
    return state if confidence is None else f"{state}: person {target}, {confidence:.0%}"
