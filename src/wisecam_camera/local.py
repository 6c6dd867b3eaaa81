"""A V4L2 camera on this machine."""

import os
from functools import partial
from pathlib import Path

import cv2

from wisecam_camera.live import Arrival, Interrupted, Pictures
from wisecam_camera.pacing import tiny_of
from wisecam_camera.settings import CameraSettings
from wisecam_core import WiseCamError
from wisecam_core.arrays import Picture

_DEVICES = Path("/sys/class/video4linux")
_PI_CONNECTORS = ("unicam", "rp1-cfe")  # of a Pi 4 and a Pi 5; they pass on the sensor's raw data


def v4l2_pictures(settings: CameraSettings, has_worked: bool) -> Pictures:
    trouble, device = Interrupted if has_worked else WiseCamError, settings.device
    if not Path(device).exists():
        raise trouble(f"there is no camera at {device}" + ("" if has_worked else ". Plug it in, or set camera.device."))
    if not os.access(device, os.R_OK | os.W_OK):
        raise trouble(f"no permission for {device}. Run `sudo adduser $USER video` and log in again.")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    try:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
        while (picture := capture.read()[1]) is not None:
            has_worked = True
            yield Arrival(partial(_as_it_is, picture), partial(tiny_of, picture))
        if not has_worked and _is_pi_connector(device):
            raise WiseCamError(f"{device} is a Pi camera module that is not set up for V4L2; see docs/pi.md")
        if not capture.isOpened():
            raise trouble(f"{device} is not a V4L2 camera, or another program is using it")
        raise Interrupted(f"{device} has stopped sending")
    finally:
        capture.release()


def _as_it_is(picture: Picture, longest_side: int) -> Picture:
    return picture


def _is_pi_connector(device: str) -> bool:
    name = _DEVICES / Path(device).resolve().name / "name"
    return name.exists() and name.read_text().startswith(_PI_CONNECTORS)
