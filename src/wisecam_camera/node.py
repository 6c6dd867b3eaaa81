"""The camera node: image_raw and camera_info, both stamped at exposure."""

from __future__ import annotations

from contextlib import closing

from wisecam_camera.settings import CameraSettings
from wisecam_camera.source import EndOfFrames, FrameSource
from wisecam_camera.v4l2 import V4l2Source
from wisecam_camera.virtual import VirtualSource, open_scene, open_video
from wisecam_core.intake import take_in
from wisecam_ros import topics
from wisecam_ros.conversions import from_frame
from wisecam_ros.inputs import follow_poses
from wisecam_ros.stage import Stage


class CameraNode(Stage[CameraSettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("camera", CameraSettings, arguments)
        self._send_image, self._send_info = self.sender(topics.IMAGE), self.sender(topics.CAMERA_INFO)
        self.source = self._open(self.settings)
        self.work(self._capture)

    def _open(self, settings: CameraSettings) -> FrameSource:
        if settings.source == "v4l2":
            return V4l2Source(settings, self.now)
        camera = open_video(settings) if settings.source == "video" else open_scene(settings)
        return VirtualSource(camera, follow_poses(self, topics.TRUE_POSE), settings.video_delay, self.now)

    def _capture(self) -> None:
        with closing(self.source):
            while not self.closing.is_set():
                try:
                    frame = self.source.read()
                except EndOfFrames:
                    self.finished = True
                    return
                if frame is not None:
                    image, info = from_frame(take_in(frame))
                    self._send_info(info)
                    self._send_image(image)
