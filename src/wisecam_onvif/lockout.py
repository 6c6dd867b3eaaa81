"""Cameras lock an account after about five wrong passwords, so one that was refused must wait, across restarts too."""

from __future__ import annotations

import fcntl
import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, Field, NonNegativeInt

from wisecam_core.state import StateFile

# s after each refusal in a row. The short ones are for a camera that may only be starting.
_WAITS = (0, 3, 60, 120, 300, 900, 1800)
_FIRST_LONG_WAIT = _WAITS.index(60)
_FORGOTTEN_AFTER = 86400  # s


class _Refusal(BaseModel):
    step: NonNegativeInt  # in _WAITS
    at: float  # Unix time


class _Refusals(BaseModel):
    format: Literal[1] = 1
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    by_digest: dict[str, _Refusal] = {}  # of the password, which may be one slip from the right one


class Lockout:
    def __init__(self, account: str) -> None:
        """`account` is a URL with the user in it."""
        self._file = StateFile(_Refusals, f"refused_{account}")

    def wait(self, password: str) -> float:
        """Seconds until this password may be tried."""
        known = self._file.read()
        if not (refusal := known.by_digest and known.by_digest.get(_digest(password, known.salt))):
            return 0.0
        # A clock that was set back must not keep the camera shut for as long.
        return max(_WAITS[min(refusal.step, len(_WAITS) - 1)] - abs(time.time() - refusal.at), 0.0)

    def refused(self, password: str, may_be_starting: bool) -> None:
        known, now = self._file.read(), time.time()
        recent = {digest: one for digest, one in known.by_digest.items() if abs(now - one.at) < _FORGOTTEN_AFTER}
        before = recent.get(digest := _digest(password, known.salt))
        step = max(before.step + 1 if before else 0, 0 if may_be_starting else _FIRST_LONG_WAIT)
        self._file.write(_Refusals(salt=known.salt, by_digest=recent | {digest: _Refusal(step=step, at=now)}))

    def accepted(self, password: str) -> None:
        known = self._file.read()
        if known.by_digest and (digest := _digest(password, known.salt)) in known.by_digest:
            del known.by_digest[digest]
            self._file.write(known)

    def advice(self, password: str) -> str:
        seconds = max(self.wait(password), 1)
        when = f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{seconds:.0f} s"
        way_out = f", or once {self._file.path} is deleted" if self._file.path else ""
        return f"Lest the camera lock the account, the same password is tried again only in {when}{way_out}."

    @contextmanager
    def one_at_a_time(self) -> Iterator[None]:
        """Around a first login, which the driver and the camera node would both try at once."""
        with ExitStack() as held:
            with suppress(OSError):
                if self._file.path:
                    fcntl.flock(held.enter_context(self._file.path.with_suffix(".lock").open("a")), fcntl.LOCK_EX)
            yield


@lru_cache(maxsize=8)
def _digest(password: str, salt: str) -> str:
    return hashlib.scrypt(password.encode(errors="surrogateescape"), salt=salt.encode(), n=2**14, r=8, p=1).hex()[:32]
