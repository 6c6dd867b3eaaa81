"""A recording as a wide, fixed view, inside which a narrower virtual camera turns."""

import itertools
import logging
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

_LONGEST_DAMAGE = 20_000  # frames
_log = logging.getLogger(__name__)


def first_picture(path: Path) -> Picture:
    return next(_pictures(_open(path), path))


def recorded_frames(path: Path) -> Iterator[tuple[float, Picture]]:
    """Each frame, with its time from the start."""
    video = _open(path)
    for number, picture in enumerate(_pictures(video, path)):
        yield number / video.get(cv2.CAP_PROP_FPS), picture


def _open(path: Path) -> cv2.VideoCapture:
    if not path.is_file():
        raise WiseCamError(f"there is no video file {path}")
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if not (video.isOpened() and video.get(cv2.CAP_PROP_FPS) > 0):
        raise WiseCamError(f"cannot read {path} as a video")
    check_size(video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return video


def _pictures(video: cv2.VideoCapture, path: Path) -> Iterator[Picture]:
    """A sound frame stands in for those that are damaged, so that the rest keep their numbers."""
    period, last_at, last, failures = 1 / video.get(cv2.CAP_PROP_FPS), None, None, 0
    while failures < _LONGEST_DAMAGE:  # OpenCV fails alike on damage and at the end
        if (picture := video.read()[1]) is None:
            failures += 1
            continue
        time = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if failures:
            missing = min(round(time / period if last_at is None else (time - last_at) / period - 1), _LONGEST_DAMAGE)
            _log.warning("%s is damaged before %.1f s; going on from there", path, time)
            yield from itertools.repeat(picture if last is None else last, missing)
        yield picture
        last_at, last, failures = time, picture, 0
    if last_at is None:
        raise WiseCamError(f"cannot read {path} as a video")
    if (promised := video.get(cv2.CAP_PROP_FRAME_COUNT) * period) > 1.05 * last_at + period + 1:
        _log.warning("%s is damaged or cut off: it ends after %.1f of its %.1f s", path, last_at, promised)


def fitting_lens(path: Path, longer_side: int, video_hfov: float, crop: float = 0.6) -> Lens:
    """A virtual camera of the recording's shape that sees the share `crop` of its width and height."""
    size = np.array(first_picture(path).shape[1::-1])
    width, height = np.round(size * longer_side / size.max()).astype(int).tolist()
    return Lens.from_view(width, height, 2 * math.atan(crop * math.tan(video_hfov / 2)))


class VideoView:
    def __init__(self, path: Path, lens: Lens, video_hfov: float, labels: Labels | None = None) -> None:
        if lens.view[0] >= video_hfov:
            raise WiseCamError("camera.hfov_deg must be less than camera.video_hfov_deg, or there is no room to turn")
        self.model, self.lens, self._labels = CameraModel(lens), lens, labels or {}
        self._pictures = _pictures(video := _open(path), path)
        self._picture: Picture | None = (first := next(self._pictures))
        self.frame_period, self._number = 1 / video.get(cv2.CAP_PROP_FPS), 1
        width, height = first.shape[1::-1]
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
            self._picture, self._number = next(self._pictures, None), self._number + 1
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
