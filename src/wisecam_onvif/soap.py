"""SOAP calls through onvif-zeep: both kinds of login, the camera's own clock, and time-outs."""

import datetime
import logging
from email.utils import parsedate_to_datetime
from importlib.metadata import files
from typing import Any

import requests
import zeep
from requests.auth import HTTPDigestAuth

from wisecam_core.secrets import redact

logging.basicConfig(format="%(levelname)s: %(message)s")  # or importing onvif would, and with every detail shown
from onvif.client import ONVIFService, UsernameDigestTokenDtDiff  # noqa: E402

NAMESPACES = {
    "device": "http://www.onvif.org/ver10/device/wsdl",
    "media": "http://www.onvif.org/ver10/media/wsdl",
    "ptz": "http://www.onvif.org/ver20/ptz/wsdl",
}
_WSDLS = {"device": ("devicemgmt", "Device"), "media": ("media", "Media"), "ptz": ("ptz", "PTZ")}


class Unreachable(Exception):
    """No answer. The camera may or may not have done what was asked."""


class Refused(Exception):
    """The camera does not accept the login."""


class Rejected(Exception):
    """The camera answered, but not as asked."""


class Soap:
    def __init__(self, user: str, password: str, timeout: float) -> None:
        self.clock_lead = datetime.timedelta()  # the camera's over ours
        self.log_in(user, password)
        self._last_reply: requests.Response | None = None
        session = self._session = requests.Session()
        # No proxy or redirect may carry the login elsewhere, and cheap cameras drop idle connections unannounced.
        session.trust_env, session.max_redirects, session.headers["Connection"] = False, 0, "close"
        session.hooks["response"].append(lambda reply, **_: setattr(self, "_last_reply", reply))
        self._transport = zeep.Transport(session=session, operation_timeout=timeout)
        self._clients: dict[str, Any] = {}

    def log_in(self, user: str, password: str) -> None:
        self._token = UsernameDigestTokenDtDiff(user, password, use_digest=True, zulu_timestamp=True)
        self._digest = HTTPDigestAuth(user, password)

    def call(self, service: str, url: str, operation: str, signed: bool = True, **arguments: Any) -> Any:
        """Sends once. onvif-zeep's own wrappers are bypassed, because they repeat a call on a TypeError."""
        client, self._last_reply = self.client(service, url), None
        self._token.dt_diff = self.clock_lead
        client.wsse, self._session.auth = (self._token, self._digest) if signed else (None, None)
        try:
            return client.create_service(_binding(service), url)[operation](**arguments)
        except requests.RequestException as error:
            raise Unreachable("no answer in time" if isinstance(error, requests.Timeout) else "no connection") from None
        except Exception as error:  # a bad reply can break zeep's parser in any way
            reason = " ".join([str(error), *map(str, getattr(error, "subcodes", None) or [])])
            status = self._last_reply.status_code if self._last_reply is not None else 0
            if status in (401, 403) or "authoriz" in reason.lower() or "authenticat" in reason.lower():
                raise Refused from None
            raise Rejected(f"{operation}: {ascii(redact(reason))[1:-1][:160]}") from None

    def set_clock(self, device_url: str) -> bool:
        """Sign with the camera's time from now on: it refuses a login whose time is seconds off its own.

        Returns whether the answer looked like ONVIF's.
        """
        is_onvif = True
        try:
            told = self.call("device", device_url, "GetSystemDateAndTime", signed=False).UTCDateTime
            date, time = told.Date, told.Time
            then = datetime.datetime(date.Year, date.Month, date.Day, time.Hour, time.Minute, time.Second)
        except (Refused, Rejected, AttributeError, TypeError, ValueError):
            reply = self._last_reply
            is_onvif = reply is not None and (reply.status_code == 401 or b"Envelope" in reply.content)
            # Some want a login even for this; their refusal still bears the date.
            try:
                then = parsedate_to_datetime(self._last_reply.headers["Date"])  # type: ignore[union-attr]
            except (AttributeError, KeyError, ValueError):
                return is_onvif
        self.clock_lead = then.replace(tzinfo=datetime.UTC) - datetime.datetime.now(datetime.UTC)
        return is_onvif

    def client(self, service: str, url: str) -> Any:
        """Slow the first time."""
        if service not in self._clients:
            # Where onvif-zeep itself looks for them is wrong under Debian's Python.
            wsdl = next(file for file in files("onvif_zeep") or [] if file.name == f"{_WSDLS[service][0]}.wsdl")
            options = {"no_cache": True, "binding_name": _binding(service), "transport": self._transport}
            self._clients[service] = ONVIFService(url, "", "", str(wsdl.locate()), **options).zeep_client
        return self._clients[service]


def _binding(service: str) -> str:
    return f"{{{NAMESPACES[service]}}}{_WSDLS[service][1]}Binding"
