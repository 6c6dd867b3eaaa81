"""Cameras on this machine: V4L2, and a Raspberry Pi camera module through rpicam-vid."""

import os
import select
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from wisecam_camera.live import Interrupted, Pictures
from wisecam_camera.settings import CameraSettings
from wisecam_core import WiseCamError

_STARTS_WITHIN = 5.0  # s


def v4l2_pictures(settings: CameraSettings, has_worked: bool) -> Pictures:
    trouble, device = Interrupted if has_worked else WiseCamError, settings.device
    if not Path(device).exists():
        raise trouble(f"there is no camera at {device}" + ("" if has_worked else ". Plug it in, or set camera.device."))
    if not os.access(device, os.R_OK | os.W_OK):
        raise trouble(f"no permission for {device}. Run `sudo adduser $USER video` and log in again.")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise trouble(f"{device} is not a V4L2 camera, or another program is using it")
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
        while (picture := capture.read()[1]) is not None:
            yield partial(np.asarray, picture), 0.0
        raise Interrupted(f"{device} has stopped sending")
    finally:
        capture.release()


def rpicam_pictures(settings: CameraSettings, has_worked: bool) -> Pictures:
    width, height = settings.width, settings.height
    command = ["rpicam-vid", "--timeout", "0", "--nopreview", "--flush", "--codec", "yuv420", "--output", "-"]
    command += ["--width", str(width), "--height", str(height), "--framerate", f"{settings.fps:g}"]
    with tempfile.TemporaryFile("w+", errors="replace") as remarks:
        try:
            process = subprocess.Popen([*command, "--verbose", "0"], stdout=subprocess.PIPE, stderr=remarks, bufsize=0)
        except FileNotFoundError:
            raise WiseCamError("camera.source=rpicam needs the program rpicam-vid, from rpicam-apps") from None
        with process:
            try:
                while (frame := _read(process, width * height * 3 // 2)) is not None:
                    has_worked = True
                    yield partial(cv2.cvtColor, frame.reshape(-1, width), cv2.COLOR_YUV2BGR_I420), 0.0
            finally:
                process.kill()
        remarks.seek(0)
        last_words = (remarks.read().strip().splitlines() or ["no frames"])[-1]
        raise (Interrupted if has_worked else WiseCamError)(f"rpicam-vid stopped: {last_words}")


def _read(process: subprocess.Popen[bytes], size: int) -> np.ndarray | None:
    assert process.stdout is not None
    frame, filled = np.empty(size, np.uint8), 0
    while filled < size:
        ready = select.select([process.stdout], [], [], _STARTS_WITHIN)[0]
        if not ready or not (count := os.readv(process.stdout.fileno(), [frame[filled:].data])):
            return None
        filled += count
    return frame
