"""The camera node's parameters."""

from __future__ import annotations

import math
from typing import Literal

from wisecam_core import Lens
from wisecam_core.settings import Settings, setting


class CameraSettings(Settings):
    source: Literal["sim", "video", "v4l2"] = setting("sim", "Where frames come from: sim, video or v4l2")
    width: int = setting(640, "Picture width to ask for, pixels", 64, 4096)
    height: int = setting(480, "Picture height to ask for, pixels", 48, 4096)
    fps: float = setting(10.0, "Frames a second; a video plays at its own rate", 1, 60)
    hfov_deg: float = setting(62.0, "Horizontal field of view, degrees", 5, 150)
    video_delay: float = setting(0.1, "From exposure until the frame arrives, seconds", 0, 3)
    device: str = setting("/dev/video0", "v4l2: the camera's device file")
    video: str = setting("", "video: the recording to turn inside")
    video_hfov_deg: float = setting(70.0, "video: the recording's own horizontal field of view, degrees", 10, 150)
    place: Literal["yard", "room"] = setting("yard", "sim: yard or room")
    people: int = setting(1, "sim: how many people walk about", 0, 12)
    weather: Literal["calm", "rough", "night"] = setting(
        "calm", "sim: calm; rough (rain, wind, exposure steps, compression and a clock); or night"
    )
    seed: int = setting(0, "sim: chooses the walks and the clothes", 0, 2**31 - 1)

    def lens(self, width: int | None = None, height: int | None = None) -> Lens:
        return Lens.from_view(width or self.width, height or self.height, math.radians(self.hfov_deg))
