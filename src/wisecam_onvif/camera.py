"""One ONVIF camera: its stream's address and its moves, in ONVIF's own units (x right, y up, within ±1)."""

import contextlib
import datetime
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from wisecam_core import WiseCamError
from wisecam_core.secrets import PASSWORD_VARIABLE
from wisecam_onvif.lockout import Lockout
from wisecam_onvif.login import Login
from wisecam_onvif.soap import NAMESPACES, Refused, Rejected, Soap, Unreachable

USUAL_PORTS = (80, 2020, 8000, 888, 8080, 8899)
MOVE_TIMEOUT = 2  # s after which a camera that keeps to the standard ends a continuous move by itself
_ADEQUATE_WIDTH = 600
_ORDERS = ("GetStatus", "AbsoluteMove", "RelativeMove", "ContinuousMove", "Stop")
_EXCUSES = 3
_URGENT_STOPS = 6  # refused ones, after which it is more likely to lock the account than to stop the head
_SAME_CLOCK = datetime.timedelta(seconds=2)  # cameras tell whole seconds
_SPACES = "http://www.onvif.org/ver10/tptz/PanTiltSpaces/"
_SPACE_OF = {
    "absolute": "PositionGenericSpace",
    "relative": "TranslationGenericSpace",
    "fov": "TranslationSpaceFov",
    "continuous": "VelocityGenericSpace",
}


class _RefusedForNow(Unreachable):
    """The camera may only be starting."""


class _WrongPassword(WiseCamError):
    pass


@dataclass(frozen=True)
class Session:
    """All that connecting has found out."""

    login: Login
    password: str = field(repr=False)
    urls: dict[str, str]
    profile: str
    clock_lead: datetime.timedelta = field(compare=False)  # it is measured again when it matters


def resumed_stop(session: Session) -> Callable[[], None]:
    """For another process: a stop that goes out at once, with no call before it."""
    camera = OnvifCamera(session.login, session.password)
    camera._urls, camera._profile, camera._soap.clock_lead = session.urls, session.profile, session.clock_lead
    camera._soap.client("ptz", session.urls["ptz"])

    def stop() -> None:
        camera._urgent_stops = 1
        camera.stop()

    return stop


class OnvifCamera:
    """Methods raise Unreachable or Rejected for what may pass, and WiseCamError for what will not."""

    def __init__(self, login: Login, password: str | None = None, clock: Callable[[], float] | None = None) -> None:
        self.host, self.port, self._user = login.address()
        self._login, self._read_password = login, login.password if password is None else lambda: password
        self._password = self._read_password()
        self._soap = Soap(self._user, self._password, login.timeout)
        self._urls: dict[str, str] = {}
        self._profile = ""
        self._excuses, self._takes_timeout, self._clock = 0, True, clock
        self._urgent_stops, self._is_urgent = 0, False

    def connect(self) -> None:
        """A camera that has been away may still be starting, so for a while its faults count as silence."""
        try:
            self._connect()
        except Unreachable:
            self._excuses = _EXCUSES
            raise
        except _WrongPassword:
            raise
        except (WiseCamError, AttributeError, TypeError) as error:
            fault = (
                error
                if isinstance(error, WiseCamError)
                else WiseCamError(f"the camera at {self.host} sends empty answers")
            )
            self._excuses -= 1
            raise fault if self._excuses < 0 else Unreachable("still starting") from None
        self._excuses = _EXCUSES

    def _connect(self) -> None:
        self._find_port()
        if (password := self._read_password()) != self._password:
            self._password = password
            self._soap.log_in(self._user, password)
        with self._lockout.one_at_a_time():
            self._find_profile()

    def _find_profile(self) -> None:
        self._urls["device"] = self._url("/onvif/device_service")
        # The addresses that cameras give for their services are often wrong in all but the path.
        self._urls |= {service: self._url(address) for service, address in self._services().items()}
        if not {"media", "ptz"} <= self._urls.keys():
            raise WiseCamError(f"the camera at {self.host} offers no ONVIF pan and tilt, or no ONVIF video")
        profiles = [one for one in self._call("media", "GetProfiles") or [] if one.PTZConfiguration is not None]
        if not profiles:
            raise WiseCamError(f"none of the profiles of the camera at {self.host} has pan and tilt")
        self._profile = min(profiles, key=_wastefulness).token

    def session(self) -> Session:
        login = Login(host=f"{self.host}:{self.port}", user=self._user, timeout=self._login.timeout)
        return Session(login, self._password, dict(self._urls), self._profile, self._soap.clock_lead)

    def stream_url(self, port: int | None = None) -> str:
        """With the login in it: never show it."""
        setup = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
        told = urlsplit(self._call("media", "GetStreamUri", StreamSetup=setup, ProfileToken=self._profile).Uri)
        login = f"{quote(self._user, safe='')}:{quote(self._password, safe='')}@" if self._password else ""
        return told._replace(scheme="rtsp", netloc=f"{login}{self.host}:{port or told.port or 554}").geturl()

    def offered_moves(self) -> list[str]:
        """What it claims. Only the picture can tell what it really does."""
        try:
            claims = "".join(str(self._call("ptz", "GetNodes")).split())
        except Rejected:
            return list(_SPACE_OF)
        return [kind for kind, space in _SPACE_OF.items() if _SPACES + space in claims or kind == "continuous"]

    def position(self) -> tuple[float, float] | None:
        """None if it tells none, or one that cannot be."""
        try:
            told = self._ptz("GetStatus").Position.PanTilt
            return (told.x, told.y) if abs(told.x) <= 1.05 and abs(told.y) <= 1.05 else None
        except (AttributeError, TypeError):
            return None

    def move(self, kind: str, x: float, y: float) -> None:
        vector = {"PanTilt": {"x": round(x, 6), "y": round(y, 6), "space": _SPACES + _SPACE_OF[kind]}}
        if kind != "absolute" and (x or y):
            self._urgent_stops = _URGENT_STOPS
        if kind == "absolute":
            self._ptz("AbsoluteMove", Position=vector)
        elif kind != "continuous":
            self._ptz("RelativeMove", Translation=vector)
        elif not self._takes_timeout:
            self._ptz("ContinuousMove", Velocity=vector)
        else:
            try:
                self._ptz("ContinuousMove", Velocity=vector, Timeout=datetime.timedelta(seconds=MOVE_TIMEOUT))
            except Rejected as error:
                if "timeout" not in str(error).lower():
                    raise
                self._takes_timeout = False
                self.move(kind, x, y)

    def zoom_to(self, zoom: float, position: tuple[float, float] | None = None) -> None:
        """From 0, the wide end, to 1. An absolute move that is under way is repeated, so as not to be replaced."""
        vector: dict[str, Any] = {"Zoom": {"x": round(zoom, 6)}}
        if position:
            vector["PanTilt"] = {
                "x": round(position[0], 6),
                "y": round(position[1], 6),
                "space": _SPACES + _SPACE_OF["absolute"],
            }
        self._ptz("AbsoluteMove", Position=vector)

    def stop(self) -> None:
        """Both ways, since some cameras ignore one. While the head may be turning, it does not wait for a lockout."""
        self._is_urgent = self._urgent_stops > 0
        try:
            self._stop_both_ways()
        except _RefusedForNow:
            self._urgent_stops -= 1
            raise
        finally:
            self._is_urgent = False
        self._urgent_stops = 0

    def _stop_both_ways(self) -> None:
        silence = None
        try:
            with contextlib.suppress(Rejected):
                self.move("continuous", 0.0, 0.0)
        except _RefusedForNow:
            raise
        except Unreachable as error:
            silence = error
        with contextlib.suppress(Rejected):
            self._ptz("Stop", PanTilt=True, Zoom=False)
        if silence:
            raise silence

    def tend(self) -> None:
        """Whoever times the moves calls this without a break."""

    def close(self) -> None:
        pass

    @cached_property
    def _lockout(self) -> Lockout:
        """Once the port is known."""
        return Lockout(f"http://{self._user}@{self.host}:{self.port}", self._clock)

    def _find_port(self) -> None:
        reason = "no ONVIF service"
        for port in [self.port] if self.port else USUAL_PORTS:
            try:
                if self._soap.set_clock(f"http://{self.host}:{port}/onvif/device_service") or self.port:
                    self.port = port
                    return
            except Unreachable as error:
                reason = str(error) if self.port else f"{error} on any of the usual ports"
        raise Unreachable(reason)

    def _services(self) -> dict[str, str]:
        with contextlib.suppress(Rejected):
            listed = {
                one.Namespace: one.XAddr for one in self._call("device", "GetServices", IncludeCapability=False) or []
            }
            if NAMESPACES["ptz"] in listed:
                return {service: listed[name] for service, name in NAMESPACES.items() if name in listed}
        told = self._call("device", "GetCapabilities", Category=["All"])
        return {service: one.XAddr for service, one in (("media", told.Media), ("ptz", told.PTZ)) if one}

    def _url(self, address: str) -> str:
        return f"http://{self.host}:{self.port}{urlsplit(address).path}"

    def _ptz(self, operation: str, **arguments: Any) -> Any:
        return self._call("ptz", operation, ProfileToken=self._profile, **arguments)

    def _call(self, service: str, operation: str, **arguments: Any) -> Any:
        lockout, password = self._lockout, self._password
        must_wait = lockout.wait(password) > 0
        if not must_wait or self._is_urgent:
            try:
                answer = self._call_on_time(service, operation, arguments)
            except Refused:
                if not must_wait:
                    lockout.refused(password, may_be_starting=self._excuses > 0, service=service)
            else:
                lockout.accepted(password, service)
                return answer
        if operation in _ORDERS or not lockout.is_wrong(password):  # connecting again will tell
            raise _RefusedForNow("login refused")
        raise _WrongPassword(
            f"the camera at {self.host} refuses the {'password' if password else 'empty password'} of "
            f"{self._user!r}. Set {PASSWORD_VARIABLE} or password_file; some cameras need a separate ONVIF account. "
            f"{lockout.advice(password)}."
        )

    def _call_on_time(self, service: str, operation: str, arguments: dict[str, Any]) -> Any:
        """A refused call was not carried out, so it is sent again if the camera's clock turns out to have jumped."""
        try:
            return self._soap.call(service, self._urls[service], operation, **arguments)
        except Refused:
            before = self._soap.clock_lead
            with contextlib.suppress(Unreachable):
                self._soap.set_clock(self._urls["device"])
            if abs(self._soap.clock_lead - before) < _SAME_CLOCK:
                raise
        return self._soap.call(service, self._urls[service], operation, **arguments)


def _wastefulness(profile: Any) -> tuple[bool, bool, int]:
    """The smallest adequate H.264 stream is the cheapest to decode."""
    if (encoder := profile.VideoEncoderConfiguration) is None or encoder.Resolution is None:
        return True, True, 0
    width = encoder.Resolution.Width
    return width < _ADEQUATE_WIDTH, encoder.Encoding != "H264", width if width >= _ADEQUATE_WIDTH else -width
