"""A USB or other Video4Linux camera."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from pathlib import Path

import cv2

from wisecam_camera.settings import CameraSettings
from wisecam_core import Frame, WiseCamError


class V4l2Source:
    def __init__(self, settings: CameraSettings, clock: Callable[[], float]) -> None:
        self._settings, self._clock, self._due = settings, clock, -math.inf
        if not Path(settings.device).exists():
            raise WiseCamError(f"there is no camera at {settings.device}. Plug it in, or set camera.device.")
        if not os.access(settings.device, os.R_OK | os.W_OK):
            raise WiseCamError(f"no permission for {settings.device}. Run `sudo adduser $USER video` and log in again.")
        self._capture = cv2.VideoCapture(settings.device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise WiseCamError(f"{settings.device} is not a V4L2 camera, or another program is using it")
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        self._capture.set(cv2.CAP_PROP_FPS, settings.fps)

    def read(self) -> Frame | None:
        # Every frame is taken, so that none waits in a buffer, but only those that are due are decoded.
        if not self._capture.grab():
            raise ConnectionError(f"{self._settings.device} has stopped sending frames")
        now, period = self._clock(), 1 / self._settings.fps
        if self._due - period < now < self._due - 0.2 * period or (picture := self._capture.retrieve()[1]) is None:
            return None
        self._due = now + period
        return Frame(picture, now - self._settings.video_delay, self._settings.lens(*picture.shape[1::-1]))

    def close(self) -> None:
        self._capture.release()
