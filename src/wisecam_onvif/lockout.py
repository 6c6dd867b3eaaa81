"""Cameras lock an account after about five wrong passwords, so one that was refused must wait, across restarts too."""

import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, Field, NonNegativeInt

from wisecam_core.state import StateFile

# s after each refusal in a row. The short ones are for a camera that may only be starting.
_WAITS = (3, 6, 60, 120, 300, 900, 1800)
_FIRST_LONG_WAIT = _WAITS.index(60)
_FORGOTTEN_AFTER = 86400  # s


class _Refusal(BaseModel):
    step: NonNegativeInt  # in _WAITS
    at: float  # Unix time
    service: str = ""  # that refused; another may answer anyone, so only this one can clear the password


class _Refusals(BaseModel):
    format: Literal[1] = 1
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    by_digest: dict[str, _Refusal] = {}  # of the password, which may be one slip from the right one


class Lockout:
    def __init__(self, account: str, clock: Callable[[], float] | None = None) -> None:
        """`account` is a URL with the user in it."""
        self._clock = clock or time.time
        self._file = StateFile(_Refusals, f"refused_{account}")

    def wait(self, password: str) -> float:
        """Seconds until this password may be tried."""
        if not (refusal := self._refusal(password)):
            return 0.0
        # A clock that was set back must not keep the camera shut for as long.
        return max(_WAITS[min(refusal.step, len(_WAITS) - 1)] - abs(self._clock() - refusal.at), 0.0)

    def is_wrong(self, password: str) -> bool:
        """It has had its quick tries."""
        return (refusal := self._refusal(password)) is not None and refusal.step >= _FIRST_LONG_WAIT

    def refused(self, password: str, may_be_starting: bool, service: str = "") -> None:
        known, now = self._file.read(), self._clock()
        recent = {digest: one for digest, one in known.by_digest.items() if abs(now - one.at) < _FORGOTTEN_AFTER}
        before = recent.get(digest := _digest(password, known.salt))
        step = max(before.step + 1 if before else 0, 0 if may_be_starting else _FIRST_LONG_WAIT)
        recent[digest] = _Refusal(step=step, at=now, service=service)
        self._file.write(_Refusals(salt=known.salt, by_digest=recent))

    def accepted(self, password: str, service: str = "") -> None:
        if (refusal := self._refusal(password)) and refusal.service == service:
            known = self._file.read()
            known.by_digest.pop(_digest(password, known.salt), refusal)
            self._file.write(known)

    def advice(self, password: str) -> str:
        seconds = max(self.wait(password), 1)
        when = f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{seconds:.0f} s"
        way_out = f", or once {self._file.path} is deleted" if self._file.path else ""
        return f"Lest the camera lock the account, the same password is tried again only in {when}{way_out}"

    def one_at_a_time(self) -> AbstractContextManager[None]:
        """Around a first login, which the driver and the camera node would both try at once."""
        return self._file.locked()

    def _refusal(self, password: str) -> _Refusal | None:
        known = self._file.read()
        return known.by_digest.get(_digest(password, known.salt)) if known.by_digest else None


@lru_cache(maxsize=8)
def _digest(password: str, salt: str) -> str:
    return hashlib.scrypt(password.encode(errors="surrogateescape"), salt=salt.encode(), n=2**14, r=8, p=1).hex()[:32]
