"""Opens a real camera, and turns its frames upright."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2

from wisecam_camera.live import LiveSource
from wisecam_camera.local import rpicam_pictures, v4l2_pictures
from wisecam_camera.settings import CameraSettings
from wisecam_core import Frame
from wisecam_core.intake import take_in


def open_camera(settings: CameraSettings, clock: Callable[[], float]) -> LiveSource:
    if settings.source == "rtsp":
        from wisecam_camera.rtsp import RtspStream  # FFmpeg and zeep are large, and other cameras do without

        return LiveSource(RtspStream(settings), settings, clock)
    return LiveSource(
        partial(rpicam_pictures if settings.source == "rpicam" else v4l2_pictures, settings), settings, clock
    )


def prepared(frame: Frame, settings: CameraSettings) -> Frame:
    """Scaled down and upright."""
    frame = take_in(frame)
    if not settings.upside_down:
        return frame
    lens = replace(frame.lens, cx=frame.lens.width - 1 - frame.lens.cx, cy=frame.lens.height - 1 - frame.lens.cy)
    return Frame(cv2.rotate(frame.picture, cv2.ROTATE_180), frame.stamp, lens)
