"""Writes the target's box for each frame, in MOT format."""

import logging
from collections import deque
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from wisecam.msg import CriticalPoints

from wisecam_camera.source import FrameSource
from wisecam_core import Angles, WiseCamError
from wisecam_core.geometry import scale_box
from wisecam_core.messages import to_seconds

if TYPE_CHECKING:
    from wisecam_sim.video_view import VideoView


class TrackFile:
    """What the file held is replaced only when the first frame has been tracked."""

    def __init__(self, path: Path) -> None:
        self._path, self._frames, self._whole_bytes = path, 0, 0
        self._file: FileIO | None = None
        self._fault: str | None = None
        self._video: VideoView | None = None
        self._exposures: deque[tuple[float, float, Angles]] = deque(maxlen=256)

    def watch(self, source: FrameSource) -> None:
        """With a recording, boxes and frame numbers become the recording's own."""
        from wisecam_sim.source import VirtualSource  # a run without a track file does without the simulator
        from wisecam_sim.video_view import VideoView

        if isinstance(source, VirtualSource) and isinstance(source.camera, VideoView):
            self._video = source.camera
            source.on_exposure = lambda *exposure: self._exposures.append(exposure)

    def write(self, points: CriticalPoints) -> None:
        self._frames += 1
        if self._fault:
            return
        try:
            self._file, line = self._file or FileIO(self._path, "w"), self._line(points) if points.seen else b""
            rest = line
            while rest:
                rest = rest[self._file.write(rest) :]
            self._whole_bytes += len(line)
        except OSError as error:
            self._fault = error.strerror
            logging.warning("cannot write to %s (%s); tracking goes on", self._path, self._fault)
            with suppress(OSError):
                if self._file:
                    self._file.truncate(self._whole_bytes)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def check_whole(self) -> None:
        if self._fault:
            raise WiseCamError(f"{self._path} is incomplete: {self._fault}")
        if not self._frames:
            logging.warning("no frame was tracked, so %s was not written", self._path)

    def _line(self, points: CriticalPoints) -> bytes:
        number, box = self._frames, tuple(points.box.tolist())
        if video := self._video:
            stamp = to_seconds(points.header.stamp)
            _, elapsed, true_gaze = min(tuple(self._exposures), key=lambda exposure: abs(exposure[0] - stamp))
            number = video.frame_number(elapsed)
            box = video.to_video(
                scale_box(box, video.lens.width / points.picture_size[0]), true_gaze, points.zoom or 1.0
            )
        sides = ",".join(f"{side:.1f}" for side in box)
        return f"{number},{points.target},{sides},{points.confidence:.2f},-1,-1,-1\n".encode()
