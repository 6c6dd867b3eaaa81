"""Where a network camera is, and how to log in. The camera node and the stepper driver both have these."""

import os
from urllib.parse import unquote, urlsplit

from pydantic import field_validator

from wisecam_core import WiseCamError
from wisecam_core.files import user_path
from wisecam_core.secrets import PASSWORD_VARIABLE, split_address
from wisecam_core.settings import Settings, setting


def without_password(address: str) -> str:
    if split_address(address)[1] is not None:
        raise ValueError(f"must not hold a password, which every node could read; use {PASSWORD_VARIABLE}")
    return address


class Login(Settings):
    host: str = setting("", "The ONVIF camera's name or address, with :PORT if that is none of the usual ones")
    user: str = setting("admin", "The camera's account")
    password_file: str = setting("", f"A file that holds its password; else that is taken from {PASSWORD_VARIABLE}")
    timeout: float = setting(2.0, "Longest wait for the camera's answer, seconds", 0.1, 10)

    @field_validator("host")
    @classmethod
    def _plain_host(cls, host: str) -> str:
        try:
            address = urlsplit(without_password(host) if "//" in host else f"//{without_password(host)}")
            valid = address.scheme in ("", "http") and address.hostname and address.port != 0 and " " not in host
        except ValueError as error:
            raise ValueError(f"should be a name or address ({error})") from None
        if host and not valid:
            raise ValueError("should be a name or address, or an http:// URL")
        return host

    def address(self) -> tuple[str, int | None, str]:
        """The host as it stands in a URL, the port if one was given, and the user."""
        parts = urlsplit(self.host if "//" in self.host else f"//{self.host}")
        name = parts.hostname or ""
        return f"[{name}]" if ":" in name else name, parts.port, unquote(parts.username or "") or self.user

    def password(self) -> str:
        if not self.password_file:
            return os.environ.get(PASSWORD_VARIABLE, "")
        try:
            return user_path(self.password_file).read_text(encoding="utf-8-sig").rstrip("\r\n")
        except OSError as error:
            # Not by its name: a password typed here by mistake must not be shown.
            raise WiseCamError(f"cannot read the password_file: {error.strerror}") from None
        except UnicodeDecodeError:
            raise WiseCamError("the password_file is not UTF-8 text") from None
