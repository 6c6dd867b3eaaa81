"""The camera node's parameters."""

from __future__ import annotations

import math
import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from wisecam_core import Lens
from wisecam_core.settings import setting
from wisecam_onvif.login import Login, without_password


class CameraSettings(Login):
    source: Literal["sim", "video", "v4l2", "rpicam", "rtsp", "topic"] = setting(
        "sim", "Where frames come from: sim, video, v4l2, rpicam, rtsp or topic"
    )
    width: int = setting(640, "Picture width to ask for, pixels", 64, 4096)
    height: int = setting(480, "Picture height to ask for, pixels", 48, 4096)
    fps: float = setting(10.0, "Frames a second; a video plays at its own rate", 1, 60)
    hfov_deg: float = setting(62.0, "Horizontal field of view at the wide end, degrees", 5, 150)
    video_delay: float = setting(0.1, "From exposure until the frame arrives, seconds", 0, 3)
    compressed: bool = setting(False, "Send JPEG on image_raw/compressed in place of image_raw, as for another host")
    device: str = setting("/dev/video0", "v4l2: the camera's device file")
    upside_down: bool = setting(False, "The picture arrives upside down, and is to be turned upright")
    url: str = setting("", "rtsp: the stream's URL; without it, the ONVIF camera at `host` is asked")
    rtsp_port: int = setting(0, "rtsp: the port to use in place of the one that ONVIF names; 0 keeps that", 0, 65535)
    names_outages: bool = setting(True, "rtsp: report a silent ONVIF camera; off where its driver does that")
    topic: str = setting("/camera/image_raw", "topic: another node's images; compressed if it ends in /compressed")
    video: str = setting("", "video: the recording to turn inside")
    video_hfov_deg: float = setting(70.0, "video: the recording's own horizontal field of view, degrees", 10, 150)
    awaits_recorder: bool = setting(False, "Hold the first frame until the recorder listens, so that a bag is whole")
    zooms: bool = setting(False, "The view follows the zoom in joint_states; set where the driver has a zoom")
    place: Literal["yard", "room"] = setting("yard", "sim: yard or room")
    people: int = setting(1, "sim: how many people walk about", 0, 12)
    prop: Literal["none", "bottle", "ball"] = setting("none", "sim: none; or a bottle or ball that is carried about")
    weather: Literal["calm", "rough", "night"] = setting(
        "calm", "sim: calm; rough (rain, wind, exposure steps, compression and a clock); or night"
    )
    seed: int = setting(0, "sim: chooses the walks and the clothes", 0, 2**31 - 1)

    @field_validator("url")
    @classmethod
    def _stream_url(cls, url: str) -> str:
        if without_password(url) and (urlsplit(url).scheme not in ("rtsp", "rtsps") or not urlsplit(url).hostname):
            raise ValueError("should begin with rtsp://HOST")
        return url

    @model_validator(mode="after")
    def _source_is_complete(self) -> Self:
        if self.source == "rtsp" and not (self.url or self.host):
            raise ValueError("the source rtsp needs a url or a host")
        if self.source == "rpicam" and (self.width % 64 or self.height % 2):  # other rows come padded
            raise ValueError("the source rpicam needs a width that is a multiple of 64, and an even height")
        if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", self.topic, re.ASCII):
            raise ValueError(f"topic {self.topic!r} is not a topic's name")
        return self

    @property
    def is_virtual(self) -> bool:
        return self.source in ("sim", "video")

    def lens(self, width: int | None = None, height: int | None = None) -> Lens:
        return Lens.from_view(width or self.width, height or self.height, math.radians(self.hfov_deg))
