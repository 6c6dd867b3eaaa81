"""A network camera's video, from a given URL or from the address that ONVIF names."""

import math
import os
import time
from functools import partial
from urllib.parse import quote, urlsplit

import av

from wisecam_camera.live import Interrupted, Pictures, Refused
from wisecam_camera.settings import CameraSettings
from wisecam_core import WiseCamError
from wisecam_core.secrets import (
    PASSWORD_VARIABLE,
    PLACEHOLDER,
    STREAM_PASSWORD_VARIABLE,
    put_password_in,
    split_address,
)
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.lockout import Lockout
from wisecam_onvif.soap import Rejected, Unreachable

# The short probe saves a second at each connection.
_OPTIONS = {"rtsp_transport": "tcp", "probesize": "32", "analyzeduration": "0"}
_LONGEST_BACKLOG = 3.0  # s; connecting afresh is then the quicker way to the present


class Backlog:
    """By the stream's own clock, how much later than usual a frame is: after a stall, old frames come in a rush."""

    def __init__(self) -> None:
        self._usual, self._sent = math.inf, -math.inf

    def lateness(self, sent: float | None, arrived: float) -> float:
        if sent is None:
            return 0.0
        if not 0 < sent - self._sent < 5:  # its clock jumped
            self._usual = math.inf
        else:  # cheap cameras' clocks run slow
            self._usual += 0.02 * (sent - self._sent)
        self._usual, self._sent = min(self._usual, arrived - sent), sent
        return arrived - sent - self._usual


class RtspStream:
    def __init__(self, settings: CameraSettings, names_outages: bool = True) -> None:
        self._settings, self._names_outages = settings, names_outages
        self._onvif = None if settings.url else OnvifCamera(settings)
        self._lockouts: dict[str, Lockout] = {}

    def __call__(self, has_worked: bool) -> Pictures:
        url, timeout = self._url(), self._settings.timeout
        hidden, password = split_address(url)
        account, password = urlsplit(hidden).netloc, password or ""
        place = account.rpartition("@")[2]
        if (lockout := self._lockouts.get(account)) is None:
            lockout = self._lockouts[account] = Lockout(f"rtsp://{account.replace(f':{PLACEHOLDER}', '')}")
        # FFmpeg's errors and its log name the whole URL, so only the cause is passed on.
        av.logging.set_level(None)
        try:
            if is_tried := not lockout.wait(password):
                with av.open(url, options=_OPTIONS, timeout=(2 * timeout, timeout)) as container:
                    lockout.accepted(password)
                    yield from _pictures(container, place)
                return
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            lockout.refused(password, may_be_starting=has_worked)
        except av.FFmpegError as error:
            raise Interrupted(f"no video from {place} ({error.strerror})") from None
        message = f"the video at {place} refuses the password. Set {PASSWORD_VARIABLE} or camera.password_file."
        trouble = WiseCamError if not has_worked else Refused if is_tried else Interrupted
        raise trouble(f"{message} {lockout.advice(password)}")

    def _url(self) -> str:
        settings = self._settings
        if self._onvif:
            try:
                self._onvif.connect()
                return self._onvif.stream_url(settings.rtsp_port)
            except Unreachable as error:
                message = f"the camera at {self._onvif.host} does not answer ({error})"
                raise Interrupted(message if self._names_outages else "") from None
            except Rejected as error:
                raise Interrupted(f"the camera at {self._onvif.host} names no video ({error})") from None
        url, password = settings.url, os.environ.get(STREAM_PASSWORD_VARIABLE) or settings.password()
        if password and PLACEHOLDER not in url:
            parts = urlsplit(url)
            user, _, place = parts.netloc.rpartition("@")
            url = parts._replace(netloc=f"{user or quote(settings.user, safe='')}:{PLACEHOLDER}@{place}").geturl()
        return put_password_in(url, password)


def _pictures(container: av.container.InputContainer, place: str) -> Pictures:
    if not container.streams.video:
        raise WiseCamError(f"the stream at {place} has no video")
    video, backlog = container.streams.video[0], Backlog()
    video.thread_count = 1  # each further thread holds a frame back
    for packet in container.demux(video):
        try:
            frames = packet.decode()
        except av.InvalidDataError:  # damage on the way; the next key frame mends it
            continue
        for frame in frames:
            if (late := backlog.lateness(frame.time, time.monotonic())) > _LONGEST_BACKLOG:
                raise Interrupted(f"the video from {place} has fallen {late:.0f} s behind")
            yield partial(frame.to_ndarray, format="bgr24"), late
