"""Writes the target's box for each frame, in MOT format."""

from __future__ import annotations

from collections import deque
from typing import TextIO

from wisecam.msg import CriticalPoints

from wisecam_camera.source import FrameSource
from wisecam_camera.virtual import VirtualSource
from wisecam_core import Angles
from wisecam_core.geometry import scale_box
from wisecam_core.messages import to_seconds
from wisecam_sim.video_view import VideoView


class TrackFile:
    def __init__(self, file: TextIO) -> None:
        self._file, self._frames = file, 0
        self._video: VideoView | None = None
        self._exposures: deque[tuple[float, float, Angles]] = deque(maxlen=256)

    def watch(self, source: FrameSource) -> None:
        """With a recording, boxes and frame numbers become the recording's own."""
        if isinstance(source, VirtualSource) and isinstance(source.camera, VideoView):
            self._video = source.camera
            source.on_exposure = lambda *exposure: self._exposures.append(exposure)

    def write(self, points: CriticalPoints) -> None:
        self._frames += 1
        if not points.seen:
            return
        number, box = self._frames, tuple(points.box.tolist())
        if video := self._video:
            stamp = to_seconds(points.header.stamp)
            _, elapsed, true_gaze = min(tuple(self._exposures), key=lambda exposure: abs(exposure[0] - stamp))
            number = video.frame_number(elapsed)
            box = video.to_video(
                scale_box(box, video.lens.width / points.picture_size[0]), true_gaze, points.zoom or 1.0
            )
        sides = ",".join(f"{side:.1f}" for side in box)
        print(f"{number},{points.target},{sides},{points.confidence:.2f},-1,-1,-1", file=self._file, flush=True)
