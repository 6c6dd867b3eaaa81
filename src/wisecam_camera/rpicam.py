"""A Raspberry Pi camera module, through rpicam-vid."""

import math
import os
import re
import select
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from wisecam_camera.live import Arrival, Interrupted, Pictures
from wisecam_camera.pacing import tiny_of
from wisecam_camera.settings import CameraSettings
from wisecam_core import WiseCamError
from wisecam_core.arrays import Picture

_PROGRAM = "rpicam-vid"
_LISTS_WITHIN, _SENDS_WITHIN = 20.0, 5.0  # s
_ALIGNMENT = 128  # a Pi 5 pads rows to this and a Pi 4 to half of it, so rows of such a length have no padding
_NARROWEST = 640  # a Pi 5 makes much smaller pictures in software, and leaves their rows longer still
# As in: 'SRGGB10_CSI2P' : 640x480 [206.65 fps - (1000, 752)/1280x960 crop]. Only a format's first mode names it.
_MODE = re.compile(r"(?:'\D*(\d+)\w*' : )?(\d+)x(\d+) \[([\d.]+) fps - \(\d+, \d+\)/(\d+)x(\d+) crop\]")


@dataclass(frozen=True)
class _Mode:
    width: int
    height: int
    bits: int
    fps: float
    area: int  # of the sensor that it shows, pixels


def rpicam_pictures(settings: CameraSettings, has_worked: bool) -> Pictures:
    mode = _widest_view(_modes(has_worked), settings)
    # In the sensor's own shape, or the Pi would cut the sides off.
    width = _ALIGNMENT * math.ceil(max(settings.width, _NARROWEST) / _ALIGNMENT)
    height = width * mode.height // mode.width // 2 * 2
    command = [_PROGRAM, "--timeout", "0", "--nopreview", "--flush", "--codec", "yuv420", "--output", "-"]
    command += ["--width", str(width), "--height", str(height), "--mode", f"{mode.width}:{mode.height}:{mode.bits}"]
    # Asked for more frames than the mode gives, rpicam-vid would take another mode.
    command += ["--framerate", f"{min(settings.fps, mode.fps):g}", "--verbose", "0"]
    with tempfile.TemporaryFile("w+", errors="replace") as remarks:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=remarks, bufsize=0) as process:
            try:
                while (frame := _read(process, width * height * 3 // 2)) is not None:
                    has_worked = True
                    luma = frame[: width * height].reshape(height, width)
                    yield Arrival(partial(_to_picture, frame, luma, settings), partial(tiny_of, luma))
            finally:
                process.kill()
        remarks.seek(0)
        raise _trouble("stopped", remarks.read(), has_worked)


def _modes(has_worked: bool) -> list[_Mode]:
    """Of the first camera, which is the one that rpicam-vid opens."""
    try:
        told = subprocess.run(
            [_PROGRAM, "--list-cameras"], capture_output=True, errors="replace", timeout=_LISTS_WITHIN, check=False
        )
    except FileNotFoundError:
        raise WiseCamError(f"camera.source=rpicam needs {_PROGRAM}, from rpicam-apps; see docs/pi.md") from None
    except subprocess.TimeoutExpired:
        raise _trouble("lists no camera", "", has_worked) from None
    modes, bits = [], 0
    for named_bits, width, height, fps, across, down in _MODE.findall(told.stdout.partition("\n1 : ")[0]):
        bits = int(named_bits or bits)
        modes.append(_Mode(int(width), int(height), bits, float(fps), int(across) * int(down)))
    if not modes:
        raise _trouble("lists no camera", told.stdout + told.stderr, has_worked)
    return modes


def _widest_view(modes: list[_Mode], settings: CameraSettings) -> _Mode:
    """Left to itself, rpicam-vid takes the mode nearest in size, which is often a small part of the sensor."""
    return max(
        modes,
        key=lambda mode: (
            mode.area,
            min(mode.fps, settings.fps),
            min(mode.width, settings.width),
            -mode.width,
            mode.bits,
        ),
    )


def _trouble(what: str, remarks: str, has_worked: bool) -> Exception:
    last_words = (remarks.strip().splitlines() or ["it says nothing"])[-1]
    return (Interrupted if has_worked else WiseCamError)(f"{_PROGRAM} {what}: {last_words}")


def _read(process: subprocess.Popen[bytes], size: int) -> np.ndarray | None:
    assert process.stdout is not None
    frame, filled = np.empty(size, np.uint8), 0
    while filled < size:
        ready = select.select([process.stdout], [], [], _SENDS_WITHIN)[0]
        if not ready or not (count := os.readv(process.stdout.fileno(), [frame[filled:].data])):
            return None
        filled += count
    return frame


def _to_picture(frame: np.ndarray, luma: Picture, settings: CameraSettings, longest_side: int) -> Picture:
    """As wide as was asked for, and no higher."""
    height, width = luma.shape
    blue, red = (cv2.resize(plane, (width, height)) for plane in frame[width * height :].reshape(2, -1, width // 2))
    # The video is full range at every size, as in JPEG. OpenCV's own I420 conversion takes it for limited.
    picture = cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2BGR)
    rows = round(height * settings.width / width)
    top = max(rows - settings.height, 0) // 2
    return cv2.resize(picture, (settings.width, rows), interpolation=cv2.INTER_AREA)[top : top + settings.height]
