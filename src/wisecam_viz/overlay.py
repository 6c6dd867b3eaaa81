"""The annotated picture."""

from __future__ import annotations

import cv2

from wisecam_core import Angles, Box, Frame
from wisecam_core.arrays import Picture

_YELLOW, _WHITE, _BLACK, _BLUE = (60, 225, 255), (255, 255, 255), (0, 0, 0), (255, 190, 70)


def annotate(frame: Frame, gaze: Angles, box: Box | None, goal: Angles | None, caption: str) -> Picture:
    picture, lens = frame.picture.copy(), frame.lens
    if box:
        left, top, width, height = map(round, box)
        cv2.rectangle(picture, (left, top), (left + width, top + height), _YELLOW, 2)
    if goal:
        x, y = lens.to_pixel(gaze, goal)
        if abs(x - lens.cx) + abs(y - lens.cy) > 8:  # only while it is still to be reached
            cv2.drawMarker(picture, (round(x), round(y)), _BLUE, cv2.MARKER_CROSS, 18, 2, cv2.LINE_AA)
    (width, height), _ = cv2.getTextSize(caption, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    cv2.rectangle(picture, (0, lens.height - height - 16), (width + 16, lens.height), _BLACK, cv2.FILLED)
    cv2.putText(picture, caption, (8, lens.height - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _WHITE, 1, cv2.LINE_AA)
    return picture


def caption(state: str, target: int, confidence: float | None) -> str:
    return state if confidence is None else f"{state}: person {target}, {confidence:.0%}"
