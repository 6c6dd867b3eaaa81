"""MP4 files: one for each visit, beginning a few seconds before it."""

import contextlib
import io
import logging
import time
from collections import deque
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from wisecam_bags.room import check_room
from wisecam_bags.writer import oldest_beyond
from wisecam_core.arrays import Picture
from wisecam_core.clock import SteadyClock
from wisecam_core.files import PRIVATE_FILE, PRIVATE_FOLDER

PATTERN = "wisecam_visit_*.mp4"
_MARK = "wisecam visit"
_BEFORE, _LONGEST = 3.0, 300.0  # s
_log = logging.getLogger(__name__)


class _Checked(io.BufferedWriter):
    """FFmpeg passes over a failed write of the last fragment, so closing raises that again."""

    _fault: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self._fault = error
            raise

    def __exit__(self, *_: object) -> None:
        self.close()
        if self._fault:
            raise self._fault


class VideoFile:
    """H.264 in fragments, so that one that is cut off still plays."""

    def __init__(self, path: Path, comment: str = "") -> None:
        options = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
        if not path.exists():
            path.touch(PRIVATE_FILE)
        self._file = _Checked(io.FileIO(path, "w"))
        self._container = av.open(self._file, "w", format="mp4", options=options)
        self._container.metadata["comment"] = comment
        self._video = self._container.add_stream(
            "libx264", options={"preset": "veryfast", "tune": "zerolatency", "g": "20"}
        )
        self._video.codec_context.time_base, self._video.thread_count = Fraction(1, 1000), 1
        self._began: float | None = None
        self._last = -1

    def add(self, picture: Picture, stamp: float) -> None:
        if self._began is None:
            self._began, (self._video.height, self._video.width) = stamp, (side // 2 * 2 for side in picture.shape[:2])
        frame = av.VideoFrame.from_ndarray(picture, "bgr24")
        frame.pts = self._last = max(round(1000 * (stamp - self._began)), self._last + 1)
        frame.time_base = Fraction(1, 1000)
        self._container.mux(self._video.encode(frame))

    def close(self) -> None:
        with self._file, self._container:
            if self._began is not None:
                self._container.mux(self._video.encode(None))


class ClipRecorder:
    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._folder, self._cap, self._clock = folder, cap_bytes, SteadyClock()
        self._before: deque[tuple[Picture, float]] = deque()
        self._clip: VideoFile | None = None
        self._visit, self._began, self._failing = 0, 0.0, False

    def add(self, picture: Picture, stamp: float, visit: int) -> None:
        self._before.append((picture, now := self._clock.steady(stamp)))
        while now - self._before[0][1] > _BEFORE:
            self._before.popleft()
        after_an_outage = len(self._before) == 1
        if visit != self._visit or after_an_outage or now - self._began > _LONGEST:
            self.close()
        try:
            if self._clip:
                check_room(self._folder)
                self._clip.add(picture, now)
            elif visit != self._visit:
                self._visit, self._began = visit, now
                self._begin(stamp)
        except (OSError, av.FFmpegError) as error:
            if not self._failing:
                _log.warning("clips in %s have stopped (%s), and go on when they can", self._folder, error.strerror)
            self.close()
            self._visit, self._failing = visit, True

    def close(self) -> None:
        clip, self._clip, self._visit = self._clip, None, 0
        if clip:
            with contextlib.suppress(OSError, av.FFmpegError):
                clip.close()
                ours = [file for file in self._folder.glob(PATTERN) if file != self._path and _is_ours(file)]
                # The newest always stays, and one that is larger than the cap does not take all the others with it.
                newest = self._path.stat().st_size
                allowed = self._cap - newest if newest < self._cap else self._cap
                for file in oldest_beyond(ours, allowed) if self._cap else []:
                    file.unlink()

    def _begin(self, stamp: float) -> None:
        self._folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        check_room(self._folder, beginning=self._failing)
        name = f"{time.strftime('%Y-%m-%d_%H-%M-%S', time.localtime(stamp))}_{round(stamp * 1000) % 1000:03}"
        self._path = self._folder / PATTERN.replace("*", name)
        self._path.touch(PRIVATE_FILE, exist_ok=False)
        self._clip, self._failing = VideoFile(self._path, _MARK), False
        for earlier in self._before:
            self._clip.add(*earlier)


def _is_ours(file: Path) -> bool:
    with file.open("rb") as opened:
        return not file.is_symlink() and _MARK.encode() in opened.read(2048)
