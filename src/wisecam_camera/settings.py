"""The camera node's parameters."""

import math
import unicodedata
from functools import lru_cache
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from wisecam_core.files import user_path
from wisecam_core.settings import setting, topic_name
from wisecam_onvif.login import Login
from wisecam_vision.camera_info import read_yaml
from wisecam_vision.camera_model import CameraModel

WIDEST_DEG = 150
_LONGEST_NAME = 60
LENS = ("hfov_deg", "vfov_deg", "centre", "distortion_model", "distortion")
_read_once, _from_view = lru_cache(read_yaml), lru_cache(CameraModel.from_view)


class CameraSettings(Login):
    source: Literal["sim", "video", "v4l2", "rpicam", "rtsp", "topic"] = setting(
        "sim", "Where frames come from: sim, video, v4l2, rpicam, rtsp or topic"
    )
    name: str = setting("", "What the page, MQTT and notifications call it; by default its namespace, or else `camera`")
    width: int = setting(640, "Picture width to ask for, pixels", 64, 4096)
    height: int = setting(480, "Picture height to ask for, pixels", 48, 4096)
    fps: float = setting(10.0, "Frames a second; a video plays at its own rate", 1, 60)
    skips_frames: bool = setting(True, "v4l2, rpicam, rtsp: skip frames that no decision needs, while nobody watches")
    hfov_deg: float = setting(62.0, "Horizontal field of view at the wide end, degrees", 5, WIDEST_DEG)
    vfov_deg: float = setting(0.0, "Vertical field of view, degrees; 0 means that the pixels are square", 0, WIDEST_DEG)
    centre: list[float] = Field([0.5, 0.5], description="Where the lens's axis meets the picture, in shares of it")
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = setting(
        "plumb_bob", "As in camera_info: plumb_bob, rational_polynomial or equidistant"
    )
    distortion: list[float] = Field([], description="That model's coefficients; without any, the lens is a pinhole")
    camera_info: str = setting("", "A ROS camera_info YAML file, which describes the lens in place of the five above")
    video_delay: float = setting(0.1, "From exposure until the frame arrives, seconds", 0, 3)
    compressed: bool = setting(False, "Send JPEG on image_raw/compressed in place of image_raw, as for another host")
    device: str = setting("/dev/video0", "v4l2: the camera's device file")
    upside_down: bool = setting(False, "The picture arrives upside down, and is to be turned upright")
    transport: Literal["auto", "tcp", "udp"] = setting(
        "auto", "rtsp: tcp, udp, or auto: UDP only for a camera that sends no video over TCP"
    )
    rtsp_port: int = setting(0, "rtsp: the port to use in place of the one that ONVIF names; 0 keeps that", 0, 65535)
    topic: str = setting("/camera/image_raw", "topic: another node's images; compressed if it ends in /compressed")
    frame_id: str = setting("", "The pictures' frame; by default a topic's own, or `camera_optical` after the prefix")
    video: str = setting("", "video: the recording to turn inside")
    video_hfov_deg: float = setting(70.0, "video: the recording's own horizontal field of view, degrees", 10, 150)
    place: Literal["yard", "room"] = setting("yard", "sim: yard or room")
    people: int = setting(1, "sim: how many people walk about", 0, 12)
    prop: Literal["none", "bottle", "ball"] = setting("none", "sim: none; or a bottle or ball that is carried about")
    weather: Literal["calm", "rough", "night"] = setting(
        "calm", "sim: calm; rough (rain, wind, exposure steps, compression, a clock); or night (a lamp, moths)"
    )
    overlay: bool = setting(False, "sim: a clock and a logo are burnt into the picture, as on a network camera")
    seed: int = setting(0, "sim: chooses the walks and the clothes", 0, 2**31 - 1)

    @field_validator("name")
    @classmethod
    def _one_short_line(cls, name: str) -> str:
        if len(name) > _LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise ValueError(f"should be one line of at most {_LONGEST_NAME} characters")
        return name.strip()

    @field_validator("centre")
    @classmethod
    def _inside_the_picture(cls, centre: list[float]) -> list[float]:
        if len(centre) != 2 or not all(0 < share < 1 for share in centre):
            raise ValueError("should be two numbers between 0 and 1")
        return centre

    @model_validator(mode="after")
    def _lens_can_be(self) -> Self:
        if 0 < self.vfov_deg < 2:
            raise ValueError("vfov_deg must be 0, or at least 2")
        self.model()
        return self

    @model_validator(mode="after")
    def _source_is_complete(self) -> Self:
        if self.source == "rtsp" and not (self.url or self.host):
            raise ValueError("the source rtsp needs a url or a host")
        topic_name(self.topic)
        return self

    @property
    def site(self) -> str:
        """What a virtual camera looks at."""
        return {"sim": self.place, "video": str(user_path(self.video).resolve())}.get(self.source, "")

    @property
    def is_virtual(self) -> bool:
        return self.source in ("sim", "video")

    def model(self, width: int | None = None, height: int | None = None) -> CameraModel:
        """The lens, for pictures of this size as they arrive."""
        size = width or self.width, height or self.height
        if self.camera_info:
            return _read_once(user_path(self.camera_info)).resized(*size)
        view, centre = (math.radians(self.hfov_deg), math.radians(self.vfov_deg)), (self.centre[0], self.centre[1])
        return _from_view(size, *view, centre, tuple(self.distortion), self.distortion_model)


def lens_parameters(camera: CameraModel) -> dict[str, object]:
    """The inverse of `CameraSettings.model`."""
    view = [round(math.degrees(angle), 2) for angle in camera.view]
    centre, distortion = [round(share, 4) for share in camera.centre], [round(term, 6) for term in camera.distortion]
    return dict(zip(LENS, (*view, centre, camera.distortion_model, distortion), strict=True))
