"""The emulated camera's answers to ONVIF's operations, written as XML by hand so as to share nothing with zeep."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from datetime import datetime
from xml.etree.ElementTree import Element

from wisecam_sim.onvif.mechanics import Mechanics

_SPACES = "http://www.onvif.org/ver10/tptz/PanTiltSpaces/"
_SERVICES = {"Device": "ver10/device", "Media": "ver10/media", "PTZ": "ver20/ptz"}
_PROFILES = {"main": (1920, 1080), "sub": (640, 480), "tiny": (320, 240)}


class Fault(Exception):
    """Its text is ONVIF's subcode."""


class Services:
    """Each operation is the method of its name."""

    def __init__(self, mechanics: Mechanics, quirks: Collection[str], utc: Callable[[], datetime]) -> None:
        self._mechanics, self._quirks, self._utc = mechanics, quirks, utc
        self.calls: Counter[str] = Counter()
        self.port, self.rtsp_port = 0, 554

    def answer(self, operation: str, request: Element) -> str:
        if not re.fullmatch("[A-Z][A-Za-z]+", operation) or not hasattr(self, operation):
            raise Fault("ActionNotSupported")
        self.calls[operation] += 1
        return getattr(self, operation)(request) or ""

    def _has(self, *quirks: str) -> bool:
        return any(quirk in self._quirks for quirk in quirks)

    def _host(self) -> str:
        return "127.0.0.99" if self._has("wrong_xaddr") else "" if self._has("empty_xaddr") else "127.0.0.1"

    def _address(self, service: str) -> str:
        return f"http://{self._host()}:{self.port}/onvif/{service.lower()}_service"

    def _spaces(self) -> dict[str, str]:
        lacking = {
            "PositionGenericSpace": self._has("continuous_only", "fov_only"),
            "TranslationGenericSpace": self._has("continuous_only", "fov_only", "no_relative"),
            "TranslationSpaceFov": self._has("continuous_only", "no_relative", "no_fov_moves"),
            "VelocityGenericSpace": False,
        }
        kinds = "AbsolutePanTiltPosition", *["RelativePanTiltTranslation"] * 2, "ContinuousPanTiltVelocity"
        return {space: kind for (space, lacks), kind in zip(lacking.items(), kinds, strict=True) if not lacks}

    def _vector(self, request: Element, default_space: str) -> tuple[float, float, str]:
        if (vector := request.find("*/{*}PanTilt")) is None or request.findtext("{*}ProfileToken") not in _PROFILES:
            raise Fault("InvalidArgVal")
        x, y, space = float(vector.attrib["x"]), float(vector.attrib["y"]), vector.get("space", default_space)
        if (space := space.removeprefix(_SPACES)) not in self._spaces():
            raise Fault("SpaceNotSupported")
        if not (abs(x) <= 1 and abs(y) <= 1):
            raise Fault("InvalidPosition")
        return x, y, space

    def GetSystemDateAndTime(self, request: Element) -> str:
        now = self._utc()
        time = "".join(f"<tt:{part}>{getattr(now, part.lower())}</tt:{part}>" for part in ("Hour", "Minute", "Second"))
        date = "".join(f"<tt:{part}>{getattr(now, part.lower())}</tt:{part}>" for part in ("Year", "Month", "Day"))
        return (
            "<SystemDateAndTime><tt:DateTimeType>Manual</tt:DateTimeType><tt:DaylightSavings>false</tt:DaylightSavings>"
            f"<tt:UTCDateTime><tt:Time>{time}</tt:Time><tt:Date>{date}</tt:Date></tt:UTCDateTime></SystemDateAndTime>"
        )

    def GetServices(self, request: Element) -> str:
        if self._has("no_get_services"):
            raise Fault("ActionNotSupported")
        version = "<Version><tt:Major>2</tt:Major><tt:Minor>5</tt:Minor></Version>"
        return "".join(
            f"<Service><Namespace>http://www.onvif.org/{path}/wsdl</Namespace>"
            f"<XAddr>{self._address(name)}</XAddr>{version}</Service>"
            for name, path in _SERVICES.items()
        )

    def GetCapabilities(self, request: Element) -> str:
        parts = (f"<tt:{name}><tt:XAddr>{self._address(name)}</tt:XAddr></tt:{name}>" for name in _SERVICES)
        return f"<Capabilities>{''.join(parts)}</Capabilities>"

    def GetProfiles(self, request: Element) -> str:
        named = "<tt:Name>one</tt:Name><tt:UseCount>1</tt:UseCount>"
        return "".join(
            f'<Profiles token="{token}"><tt:Name>{token}</tt:Name><tt:VideoEncoderConfiguration token="{token}">{named}'
            f"<tt:Encoding>H264</tt:Encoding><tt:Resolution><tt:Width>{width}</tt:Width><tt:Height>{height}</tt:Height>"
            f'</tt:Resolution></tt:VideoEncoderConfiguration><tt:PTZConfiguration token="ptz">{named}'
            "<tt:NodeToken>head</tt:NodeToken></tt:PTZConfiguration></Profiles>"
            for token, (width, height) in _PROFILES.items()
        )

    def GetStreamUri(self, request: Element) -> str:
        if (token := request.findtext("{*}ProfileToken")) not in _PROFILES:
            raise Fault("NoProfile")
        return f"<MediaUri><tt:Uri>rtsp://{self._host()}:{self.rtsp_port}/{token}</tt:Uri></MediaUri>"

    def GetNodes(self, request: Element) -> str:
        ranges = "".join(f"<tt:{axis}Range><tt:Min>-1</tt:Min><tt:Max>1</tt:Max></tt:{axis}Range>" for axis in "XY")
        spaces = "".join(
            f"<tt:{kind}Space><tt:URI>{_SPACES}{space}</tt:URI>{ranges}</tt:{kind}Space>"
            for space, kind in self._spaces().items()
        )
        return f'<PTZNode token="head"><tt:SupportedPTZSpaces>{spaces}</tt:SupportedPTZSpaces></PTZNode>'

    def GetStatus(self, request: Element) -> str:
        x, y = (0.0, 0.0) if self._has("lying_position") else self._mechanics.position()
        position = "" if self._has("no_position") else f'<tt:PanTilt x="{x:.5f}" y="{y:.5f}"/>'
        state = "MOVING" if self._mechanics.moving and not self._has("stuck_move_status") else "IDLE"
        moves = (
            "" if self._has("no_move_status") else f"<tt:MoveStatus><tt:PanTilt>{state}</tt:PanTilt></tt:MoveStatus>"
        )
        time = f"<tt:UtcTime>{self._utc():%Y-%m-%dT%H:%M:%SZ}</tt:UtcTime>"
        return f'<PTZStatus><tt:Position>{position}<tt:Zoom x="0"/></tt:Position>{moves}{time}</PTZStatus>'

    def AbsoluteMove(self, request: Element) -> None:
        if (zoom := request.find("*/{*}Zoom")) is not None:
            if self._has("fov_only", "continuous_only") or not 0 <= float(zoom.attrib["x"]) <= 1:
                raise Fault("SpaceNotSupported")
            self._mechanics.zoom(float(zoom.attrib["x"]))
        if zoom is None or request.find("*/{*}PanTilt") is not None:
            self._mechanics.absolute(*self._vector(request, "PositionGenericSpace")[:2])

    def RelativeMove(self, request: Element) -> None:
        x, y, space = self._vector(request, "TranslationGenericSpace")
        if space == "TranslationGenericSpace":
            self._mechanics.relative(x, y)
        elif not self._has("ignores_fov_moves"):
            self._mechanics.in_view(x, y)

    def ContinuousMove(self, request: Element) -> None:
        x, y, _ = self._vector(request, "VelocityGenericSpace")
        timeout = re.fullmatch(r"PT([\d.]+)S", request.findtext("{*}Timeout", "PT5S"))
        if not timeout or (self._has("narrow_timeout") and not 1 <= float(timeout[1]) <= 10):
            raise Fault("TimeoutNotSupported")
        self._mechanics.continuous(x, y, math.inf if self._has("ignores_timeout") else float(timeout[1]))

    def Stop(self, request: Element) -> None:
        if not self._has("ignores_stop"):
            self._mechanics.continuous(0.0, 0.0, math.inf)
