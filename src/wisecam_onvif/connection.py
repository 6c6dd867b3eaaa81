"""The way to one ONVIF device: its port, its certificate, its login, and where its services are."""

import contextlib
import datetime
import itertools
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit

from wisecam_core import WiseCamError
from wisecam_core.secrets import PASSWORD_VARIABLE
from wisecam_onvif.lockout import Lockout
from wisecam_onvif.login import Login
from wisecam_onvif.reply import Element, body_of, text
from wisecam_onvif.soap import HungUp, Refused, Rejected, Soap, Unreachable, WantsHttps, https_target
from wisecam_onvif.tls import fingerprint_at
from wisecam_onvif.wsdl import NAMESPACES

USUAL_PORTS = (80, 2020, 8000, 5000, 888, 8080, 8899)
HTTPS_PORT = 443
_DEVICE_PATH = "/onvif/device_service"
_SPELLINGS = {"media": "Media", "media2": "Media2", "ptz": "PTZ"}
_FOR_ALL_SERVICES = (_DEVICE_PATH, "/onvif/service", "/onvif/services")
_SAME_CLOCK = datetime.timedelta(seconds=2)  # cameras tell whole seconds


class RefusedForNow(Unreachable):
    """The camera may only be starting."""


class NeedsMending(WiseCamError):
    """No waiting will help."""


class WrongPassword(NeedsMending):
    pass


@dataclass(frozen=True)
class Session:
    """All that connecting has found out."""

    login: Login
    password: str = field(repr=False)
    urls: dict[str, str]
    clock_lead: datetime.timedelta = field(compare=False)  # it is measured again when it matters


class Connection:
    """Methods raise Unreachable or Rejected for what may pass, and WiseCamError for what will not."""

    def __init__(
        self,
        login: Login,
        password: str | None = None,
        clock: Callable[[], float] | None = None,
        first_meeting: bool = False,
    ) -> None:
        """Only at a `first_meeting` is a certificate taken on trust, and then held to."""
        self.host, self.port, self.user = login.address()
        self.login, self._first_meeting, self._clock = login, first_meeting, clock
        self._read_password = login.password if password is None else lambda: password
        self.password = self._read_password()
        self._soap = Soap(self.user, self.password, login.timeout)
        self._scheme, self._certificate, self._is_found = login.scheme, login.certificate, False
        self._urls: dict[str, str] = {}
        self._named: dict[str, str] = {}
        self.may_be_starting = self.is_urgent = False

    @classmethod
    def resumed(cls, session: Session) -> Self:
        """For another process: ready to give an order at once, with no call before it."""
        connection = cls(session.login, session.password)
        connection._urls, connection._soap.clock_lead = session.urls, session.clock_lead
        connection._soap.trust(session.login.certificate)
        connection._soap.client()
        return connection

    def found(self) -> dict[str, str]:
        """The parameters that lead straight here."""
        if self._scheme == "http":
            return {"host": f"{self.host}:{self.port}", "user": self.user}
        return {"host": self._origin, "user": self.user, "certificate": self._certificate}

    def session(self) -> Session:
        login = Login.model_validate(self.found() | {"timeout": self.login.timeout})
        return Session(login, self.password, dict(self._urls), self._soap.clock_lead)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """The first calls are made inside, so that two nodes do not both try a wrong password."""
        self._find_port()
        if (password := self._read_password()) != self.password:
            self.password = password
            self._soap.log_in(self.user, password)
        with self._lockout.one_at_a_time():
            try:
                self._named = self._services()
            except WantsHttps as moved:
                self._go_over_to(moved.address)
            if self._first_meeting and (address := self._named.get("ptz", "")).startswith("https:"):
                with contextlib.suppress(Unreachable):
                    self._go_over_to(address)
            yield

    def find(self, service: str, *questions: tuple[str, dict[str, Any]]) -> Element | None:
        """Settles on the first address that answers one of these questions, and returns that answer."""
        places = self._places(service)
        known = self._urls.get(service, places[0])
        for place, question in itertools.product(dict.fromkeys([known, *places]), questions):
            self._urls[service], is_guess = place, place != known or service not in self._named
            try:
                if is_guess:
                    return self._call_on_time(service, *question)
                return self.call(service, question[0], **question[1])
            except Rejected:
                pass
            except Refused:  # by a web server, or for the password; either way, more guesses could lock the account
                break
            except Unreachable as error:
                if not is_guess and (len(questions) == 1 or isinstance(error, RefusedForNow)):
                    raise
        self._urls[service] = known
        return None

    def call(self, service: str, operation: str, is_order: bool = False, **arguments: Any) -> Element:
        """A wrong password makes an order only fail for now: connecting again will tell."""
        lockout, password = self._lockout, self.password
        must_wait = lockout.wait(password) > 0
        if not must_wait or self.is_urgent:
            try:
                answer = self._call_on_time(service, operation, arguments)
            except Refused:
                if not must_wait:
                    lockout.refused(password, self.may_be_starting, service)
            else:
                lockout.accepted(password, service)
                return answer
        if is_order or not lockout.is_wrong(password):
            raise RefusedForNow("login refused")
        raise WrongPassword(
            f"the camera at {self.host} refuses the {'password' if password else 'empty password'} of "
            f"{self.user!r}. Set {PASSWORD_VARIABLE} or password_file; some cameras need a separate ONVIF account. "
            f"{lockout.advice(password)}."
        )

    @property
    def _origin(self) -> str:
        return f"{self._scheme}://{self.host}:{self.port}"

    @cached_property
    def _lockout(self) -> Lockout:
        """Once the port is known."""
        return Lockout(f"http://{self.user}@{self.host}:{self.port}", self._clock)

    def _call_on_time(self, service: str, operation: str, arguments: dict[str, Any]) -> Element:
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

    def _find_port(self) -> None:
        if self._is_found or self._scheme == "https":
            doors = [(self._scheme, self.port or HTTPS_PORT)]
        elif self.port:
            doors = [("http", self.port), ("https", self.port)]
        else:
            doors = [*(("http", port) for port in USUAL_PORTS), ("https", HTTPS_PORT)]
        likely, reasons = list[tuple[str, int]](), list[str]()
        usual = list(doors)
        for door in doors:  # it grows by where they redirect to
            try:
                if door[0] == "https":
                    self._check_certificate(door[1], is_guess=bool(likely) and not self.port)
                reply = self._soap.set_clock(f"{door[0]}://{self.host}:{door[1]}{_DEVICE_PATH}")
            except Unreachable as error:
                is_telling = door[0] == "https" and (door not in usual or doors.count(door) > 1)  # it was sent there
                reasons.insert(0 if is_telling else len(reasons), str(error))
                continue
            if body_of(reply.content) is not None or (reply.status_code == 401 and self.port):
                likely = [door]
                break
            if door[0] == "http" and (target := https_target(reply)):
                doors.insert(doors.index(door) + 1, ("https", _port_of(target) or HTTPS_PORT))
                continue
            reasons.insert(0, "no ONVIF service")
            if reply.status_code == 401 or self.port:  # it may only be unwilling to tell the time
                likely.append(door)
        if not likely:
            raise Unreachable(reasons[0] if self.port or len(doors) == 1 else f"{reasons[0]} on any of the usual ports")
        (self._scheme, self.port), self._is_found = likely[0], True

    def _check_certificate(self, port: int, is_guess: bool = False) -> None:
        try:
            shown = fingerprint_at(self.host, port, self.login.timeout)
        except OSError as error:
            why = f"HTTPS fails: {error.reason}" if isinstance(error, ssl.SSLError) else "no connection"
            raise Unreachable(why) from None
        if shown == self._certificate or (self._first_meeting and not self._certificate):
            self._certificate = shown
            self._soap.trust(shown)
        elif is_guess:
            raise Unreachable("an unknown certificate")
        else:
            trouble = "has changed" if self._certificate else "is not known yet"
            raise NeedsMending(
                f"the HTTPS certificate of the camera at {self.host} {trouble}, so no login was sent. If you are sure "
                f"that this is your camera, set its `host` to https://{self.host}:{port} and its `certificate` to "
                f"{shown}."
            )

    def _go_over_to(self, address: str) -> None:
        if self._scheme == "http":
            self._check_certificate(port := _port_of(address) or HTTPS_PORT)
            self._scheme, self.port = "https", port
            self._named = self._services()

    def _services(self) -> dict[str, str]:
        named, self._urls["device"] = {}, self._origin + _DEVICE_PATH
        try:
            listed = self.call("device", "GetServices", IncludeCapability=False).iter("Service")
            addresses = {text(one, "Namespace").rstrip("/"): text(one, "XAddr") for one in listed}
            named = {service: addresses.get(NAMESPACES[service], "") for service in _SPELLINGS}
        except (Rejected, HungUp) as error:
            if isinstance(error, WantsHttps) and self._scheme == "http":
                raise
        if not named.get("ptz"):
            with contextlib.suppress(Rejected):
                told = self.call("device", "GetCapabilities", Category=["All"])
                for service, name in _SPELLINGS.items():
                    named[service] = named.get(service) or text(told, f".//Capabilities/{name}/XAddr")
        return {service: address.split()[0] for service, address in named.items() if address}

    def _places(self, service: str) -> list[str]:
        """The address that a camera names is often wrong in all but the path, and sometimes in that too."""
        places = []
        if named := self._named.get(service):
            places = [self._origin + _path_of(named)]
            if named.startswith(f"{self._scheme}:") and (port := _port_of(named)):
                places.append(f"{self._scheme}://{self.host}:{port}{_path_of(named)}")
        usual = f"/onvif/{service}_service", f"/onvif/{_SPELLINGS[service]}", f"/onvif/{service}"
        paths = *usual, *map(_path_of, self._named.values()), *_FOR_ALL_SERVICES
        return list(dict.fromkeys([*places, *(self._origin + path for path in paths)]))


def _path_of(address: str) -> str:
    """Its host may be anything, so it is not parsed."""
    return "/" + (address.partition("//")[2] if "//" in address else address).partition("/")[2]


def _port_of(address: str) -> int | None:
    try:
        return urlsplit(address).port
    except ValueError:
        return None
