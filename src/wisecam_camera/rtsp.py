"""A network camera's pictures, and how late each is."""

import math
import time
from collections.abc import Iterator
from functools import partial
from types import MappingProxyType
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from wisecam_camera.live import Arrival, Interrupted
from wisecam_camera.pacing import tiny_of
from wisecam_camera.rtsp_client import RtspClient
from wisecam_core.arrays import Picture
from wisecam_vision.intake import check_size, fitted

_LONGEST_BACKLOG = 3.0  # s; connecting afresh is then the quicker way to the present
_PLANAR = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p")


class Backlog:
    """By the stream's own clock, how much later than usual a frame is: after a stall, old frames come in a rush."""

    def __init__(self) -> None:
        self._usual, self._sent = math.inf, -math.inf

    def lateness(self, sent: float | None, arrived: float) -> float:
        if sent is None:
            return 0.0
        if not 0 < sent - self._sent < 5:  # its clock jumped
            self._usual = math.inf
        else:  # cheap cameras' clocks run slow
            self._usual += 0.02 * (sent - self._sent)
        self._usual, self._sent = min(self._usual, arrived - sent), sent
        return arrived - sent - self._usual


class RtspStream(RtspClient[Arrival]):
    _options = MappingProxyType(
        {"probesize": "32", "analyzeduration": "0"}
    )  # a short probe saves a second at each connection

    def _read(self, container: av.container.InputContainer, place: str) -> Iterator[Arrival]:
        video, backlog = container.streams.video[0], Backlog()
        video.thread_count = 1  # each further thread holds a frame back
        reformatter = VideoReformatter()  # setting one up costs more than a conversion
        for packet in container.demux(video):
            try:
                frames = packet.decode()
            except av.InvalidDataError:  # damage on the way; the next key frame mends it
                continue
            for frame in frames:
                if (late := backlog.lateness(frame.time, time.monotonic())) > _LONGEST_BACKLOG:
                    raise Interrupted(f"the video from {place} has fallen {late:.0f} s behind")
                yield Arrival(partial(_to_picture, frame, reformatter), partial(_to_tiny, frame), late)


def _to_picture(frame: av.VideoFrame, reformatter: VideoReformatter, longest_side: int) -> Picture:
    check_size(frame.width, frame.height)
    size = fitted(frame.width, frame.height, longest_side)
    return reformatter.reformat(frame, *size, format="bgr24", interpolation="AREA", threads=1).to_ndarray()


def _to_tiny(frame: av.VideoFrame) -> Picture:
    """Straight from the decoder's brightness, where that is a plane of bytes."""
    luma: Any = (frame if frame.format.name in _PLANAR else frame.reformat(format="gray", threads=1)).planes[0]
    rows = np.frombuffer(luma, np.uint8, luma.height * luma.line_size).reshape(luma.height, -1)
    return tiny_of(rows[:, : luma.width])
