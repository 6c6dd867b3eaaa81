"""A whole network camera on loopback, in real time: the emulated ONVIF head, and H.264 of the scene that it faces."""

import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import av
import numpy as np

from wisecam_camera.settings import lens_parameters
from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_corners, share_within
from wisecam_sim.onvif.mechanics import TILT_SHARE
from wisecam_sim.onvif.server import EmulatedCamera
from wisecam_sim.rigs import STEPPER
from wisecam_sim.rtsp_server import RtspServer
from wisecam_sim.scene import Scene
from wisecam_sim.sensor import Conditions
from wisecam_vision.camera_model import CameraModel

FPS = 15
_HOME, _HFOV, _BARREL = (0.0, math.radians(-14)), math.radians(84), (-0.25, 0.06, 0.0, 0.0)
_BITS = 0.12  # a pixel and frame


def scene_for(size: tuple[int, int], people: int | Sequence[Array], seed: int) -> Scene:
    """Through a barrel lens, with a burnt-in clock."""
    lens = CameraModel.from_view(size, _HFOV, distortion=_BARREL)
    return Scene(lens, "yard", people, seed, Conditions(overlay=True), 1 / FPS)


def video_server(size: tuple[int, int], codec: str = "libx264") -> RtspServer:
    rate = str(round(_BITS * size[0] * size[1] * FPS))
    options = {"b": rate, "maxrate": rate, "bufsize": rate, "g": str(2 * FPS), "threads": "1", "tune": "zerolatency"}
    options |= {"preset": "superfast", "x265-params": "log-level=none:pools=none:repeat-headers=1"}
    return RtspServer(codec, FPS, size, options)


class NetworkCamera:
    def __init__(self, scene: Scene) -> None:
        self.password = secrets.token_hex(8)
        self._head = EmulatedCamera(STEPPER, "admin", self.password, (), _HOME)
        self.server = video_server((scene.model.lens.width, scene.model.lens.height))
        self._head.services.rtsp_port, self._closing = self.server.port, threading.Event()
        self.show(scene)
        self._thread = threading.Thread(target=self._film, daemon=True)
        self._thread.start()

    @property
    def host(self) -> str:
        return self._head.host

    @property
    def calibration(self) -> dict[str, Any]:
        """The parameters that `wisecam calibrate` would find, were it without error."""
        lens = {f"camera.{name}": value for name, value in lens_parameters(self._shown[0].model).items()}
        head = {"host": self.host, "moves": "absolute", "reports_position": True}
        head |= {"tilt_speed_deg": TILT_SHARE * math.degrees(STEPPER.speed)}
        return lens | {f"driver.{name}": value for name, value in head.items()}

    def show(self, scene: Scene) -> None:
        """From its start."""
        self._shown = scene, time.monotonic()
        self.in_picture = deque[float](maxlen=3600 * FPS)  # for each frame, the share of the first person

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self.server.close()
        self._head.power_off()

    def _film(self) -> None:
        began, on_the_way = time.monotonic(), deque[tuple[int, list[Any]]]()
        late = round(STEPPER.video_delay * FPS - 0.5)  # frames; the rest of the delay is spent in drawing
        while not self._closing.wait(-(time.monotonic() - began) % (1 / FPS)):
            number, (scene, since) = int((time.monotonic() - began) * FPS), self._shown
            exposure = scene.expose(time.monotonic() - since, self._head.mechanics.true_pose())
            frame = av.VideoFrame.from_ndarray(exposure.picture, "bgr24")
            frame.pts = number
            on_the_way.append((number + late, self.server.video.encode(frame)))
            while on_the_way[0][0] <= number:
                self.server.send(on_the_way.popleft()[1])
            if scene.figures:
                self.in_picture.append(_share_shown(exposure.people.get(0), scene.model))


def _share_shown(box: Box | None, camera: CameraModel) -> float:
    if box is None:
        return 0.0
    drawn = camera.to_pixels(np.column_stack([box_corners(box), np.ones(4)]) @ camera.pinhole.to_rays.T)
    (left, top), (width, height) = drawn.min(axis=0).tolist(), np.ptp(drawn, axis=0).tolist()
    return share_within((left, top, width, height), camera.lens.width, camera.lens.height)
