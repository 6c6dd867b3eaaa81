"""SOAP calls through onvif-zeep: both kinds of login, the camera's own clock, and time-outs."""

import datetime
import logging
from email.utils import parsedate_to_datetime
from typing import Any

import requests
import zeep
from lxml.builder import ElementMaker
from urllib3.exceptions import ProtocolError

from wisecam_core.secrets import redact
from wisecam_onvif.digest import Challenge, best, challenges
from wisecam_onvif.reply import Element, body_of, text
from wisecam_onvif.tls import Pinned
from wisecam_onvif.wsdl import NAMESPACES, binding, description

logging.basicConfig(format="%(levelname)s: %(message)s")  # or importing onvif would, and with every detail shown
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)  # it logs a traceback for each sloppy header
from onvif.client import UsernameDigestTokenDtDiff  # noqa: E402

_SOAP = "http://www.w3.org/2003/05/soap-envelope"
_TIME = ("Date/Year", "Date/Month", "Date/Day", "Time/Hour", "Time/Minute", "Time/Second")


class Unreachable(Exception):
    """No answer. The camera may or may not have done what was asked."""


class Refused(Exception):
    """The camera does not accept the login."""


class Rejected(Exception):
    """The camera answered, but not as asked."""


class Fault(Rejected):
    """It says that it has not done it."""


class HungUp(Unreachable):
    """It took the request, and closed the connection."""


class WantsHttps(Rejected):
    def __init__(self, address: str) -> None:
        super().__init__("it redirects to HTTPS")
        self.address = address


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """No redirect may carry the login elsewhere."""


class Soap:
    def __init__(self, user: str, password: str, timeout: float) -> None:
        self.clock_lead = datetime.timedelta()  # the camera's over ours
        self.log_in(user, password)
        session = self._session = _Session()
        # No proxy may see the login, and cheap cameras drop idle connections unannounced.
        session.trust_env, session.headers["Connection"] = False, "close"
        self._transport = zeep.Transport(session=session, operation_timeout=timeout)
        self._client: zeep.Client | None = None
        self._challenge: Challenge | None = None

    def log_in(self, user: str, password: str) -> None:
        self._token = UsernameDigestTokenDtDiff(user, password, use_digest=True, zulu_timestamp=True)
        self._login = user, password

    def trust(self, fingerprint: str) -> None:
        self._session.mount("https://", Pinned(fingerprint))

    def call(self, service: str, url: str, operation: str, **arguments: Any) -> Element:
        """The reply's body. The call is carried out at most once."""
        reply = self._post(service, url, operation, arguments, signed=True)
        if reply.status_code in (400, 401) and (
            challenge := best(challenges([reply.headers.get("WWW-Authenticate", "")]))
        ):
            self._challenge = challenge
            reply = self._post(service, url, operation, arguments, signed=True)
        body = body_of(reply.content)
        fault = None if body is None else body.find("Fault")
        if fault is None and reply.status_code < 300:
            if not operation.startswith("Get"):  # an order was taken, whatever else the reply holds
                return ElementMaker().Body()
            if body is not None and body.find(f"{operation}Response") is not None:
                return body
        reason = f"HTTP {reply.status_code}, and no answer" if fault is None else _reason(fault)
        if reply.status_code in (401, 403) or "authoriz" in reason.lower() or "authenticat" in reason.lower():
            raise Refused
        if target := https_target(reply):
            raise WantsHttps(target)
        raise (Rejected if fault is None and reply.status_code != 400 else Fault)(
            f"{operation}: {ascii(redact(reason))[1:-1][:160]}"
        )

    def set_clock(self, device_url: str) -> requests.Response:
        """Sign with the camera's time from now on: it refuses a login whose time is seconds off its own.

        Returns its reply, for which no login was sent.
        """
        reply = self._post("device", device_url, "GetSystemDateAndTime", {}, signed=False)
        if then := _told_time(reply):
            self.clock_lead = then - datetime.datetime.now(datetime.UTC)
        return reply

    def client(self) -> Any:
        """Slow the first time."""
        if self._client is None:
            # Raw, since zeep holds a reply to the whole schema, which few cameras keep to.
            settings = zeep.Settings(strict=False, raw_response=True)
            self._client = zeep.Client(description(), transport=self._transport, settings=settings)
        return self._client

    def _post(
        self, service: str, url: str, operation: str, arguments: dict[str, Any], signed: bool
    ) -> requests.Response:
        """onvif-zeep's own wrappers are bypassed, because they repeat a call on a TypeError."""
        self._token.dt_diff, self._session.auth = self.clock_lead, self._with_digest if signed else None
        try:
            if service == "media2":
                return self._transport.post_xml(url, *self._token.apply(*_media2_request(operation, arguments)))
            client = self.client()
            client.wsse = self._token if signed else None
            return client.create_service(binding(service), url)[operation](**arguments)
        except requests.RequestException as error:
            kind = HungUp if error.args and isinstance(error.args[0], ProtocolError) else Unreachable
            raise kind("no answer in time" if isinstance(error, requests.Timeout) else "no connection") from None

    def _with_digest(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._challenge:
            answer = self._challenge.answer(*self._login, "POST", request.path_url)
            request.headers["Authorization"] = answer.encode(errors="surrogateescape").decode("latin-1")
        return request


def https_target(reply: requests.Response) -> str | None:
    target = reply.headers.get("Location", "").lower()
    return target if reply.is_redirect and target.startswith("https:") else None


def _media2_request(operation: str, arguments: dict[str, str]) -> tuple[Element, dict[str, str]]:
    """onvif-zeep is older than this service. What we ask of it has only plain fields."""
    space = NAMESPACES["media2"]
    soap, media = ElementMaker(namespace=_SOAP, nsmap={"s": _SOAP}), ElementMaker(namespace=space, nsmap={"tr2": space})
    request = media(operation, *(media(name, value) for name, value in arguments.items()))
    content_type = f'application/soap+xml; charset=utf-8; action="{space}/{operation}"'
    return soap.Envelope(soap.Body(request)), {"Content-Type": content_type}


def _reason(fault: Element) -> str:
    return " ".join(dict.fromkeys(words for part in fault.itertext() if (words := str(part).strip())))


def _told_time(reply: requests.Response) -> datetime.datetime | None:
    """Some want a login even for this; their refusal still bears the date."""
    try:
        if (body := body_of(reply.content)) is not None:
            year, month, day, hour, minute, second = (int(text(body, f".//UTCDateTime/{part}")) for part in _TIME)
            return datetime.datetime(year, month, day, hour, minute, second, tzinfo=datetime.UTC)
    except (ValueError, OverflowError):
        pass
    try:
        return parsedate_to_datetime(reply.headers["Date"]).replace(tzinfo=datetime.UTC)
    except (KeyError, ValueError):
        return None
