"""A recording as a wide, fixed view, inside which a narrower virtual camera turns."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from wisecam_core import Angles, Box, Lens, WiseCamError
from wisecam_core.arrays import Picture
from wisecam_core.geometry import carry_box
from wisecam_sim.scene import Exposure
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import check_size

Labels = dict[int, dict[int, Box]]  # frame number, from 1: person: box


def open_recording(path: Path) -> tuple[cv2.VideoCapture, Picture]:
    """The recording, and its first frame."""
    if not path.is_file():
        raise WiseCamError(f"there is no video file {path}")
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if video.isOpened():
        check_size(video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    if (picture := video.read()[1]) is None or not video.get(cv2.CAP_PROP_FPS) > 0:
        raise WiseCamError(f"cannot read {path} as a video")
    return video, picture


def recorded_frames(path: Path) -> Iterator[tuple[float, Picture]]:
    """Each frame, with its time from the start."""
    video, picture = open_recording(path)
    for number in itertools.count():
        yield number / video.get(cv2.CAP_PROP_FPS), picture
        if (picture := video.read()[1]) is None:
            return


def fitting_lens(path: Path, longer_side: int, video_hfov: float, crop: float = 0.6) -> Lens:
    """A virtual camera of the recording's shape that sees the share `crop` of its width and height."""
    size = np.array(open_recording(path)[1].shape[1::-1])
    width, height = np.round(size * longer_side / size.max()).astype(int).tolist()
    return Lens.from_view(width, height, 2 * math.atan(crop * math.tan(video_hfov / 2)))


class VideoView:
    def __init__(self, path: Path, lens: Lens, video_hfov: float, labels: Labels | None = None) -> None:
        if lens.view[0] >= video_hfov:
            raise WiseCamError("camera.hfov_deg must be less than camera.video_hfov_deg, or there is no room to turn")
        self.model, self.lens, self._labels = CameraModel(lens), lens, labels or {}
        self._video, self._picture = open_recording(path)
        self.frame_period, self._number = 1 / self._video.get(cv2.CAP_PROP_FPS), 1
        width, height = self._picture.shape[1::-1]
        self._wide = Lens.from_view(width, height, video_hfov)

    @property
    def travel(self) -> Angles:
        """How far the virtual camera can turn each way before it looks past the recording's edge."""
        pan, tilt = (max(wide - narrow, 0.0) / 2 for wide, narrow in zip(self._wide.view, self.lens.view, strict=True))
        return pan, tilt

    def frame_number(self, time: float) -> int:
        return 1 + math.floor(time / self.frame_period + 0.5)

    def expose(self, time: float, gaze: Angles, zoom: float = 1.0) -> Exposure | None:
        while self._number < self.frame_number(time):
            self._picture, self._number = self._video.read()[1], self._number + 1
        if self._picture is None:
            return None
        picture, source, lens = self._picture, self._wide, self.lens.zoomed(zoom)
        if (shrink := lens.fx / source.fx) < 0.6:  # a warp alone would alias
            picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            source = source.resized(picture.shape[1], picture.shape[0])
        size = self.lens.width, self.lens.height
        view = cv2.warpPerspective(picture, source.homography((0.0, 0.0), lens, gaze), size)
        into_view = np.linalg.inv(lens.homography(gaze, self._wide, (0.0, 0.0)))
        people = {person: carry_box(box, into_view) for person, box in self._labels.get(self._number, {}).items()}
        return Exposure(view, people)

    def to_video(self, box: Box, gaze: Angles, zoom: float = 1.0) -> Box:
        """A box of the virtual camera's, in the recording's own pixels."""
        return carry_box(box, self.lens.zoomed(zoom).homography(gaze, self._wide, (0.0, 0.0)))
