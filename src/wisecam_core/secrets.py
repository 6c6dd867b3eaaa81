"""Keeps passwords out of every text, also when they were typed inside an address."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

PASSWORD_VARIABLE = "WISECAM_PASSWORD"
STREAM_PASSWORD_VARIABLE = "WISECAM_STREAM_PASSWORD"  # for camera.url, if that has another
PLACEHOLDER = "{password}"
# Before the host, up to the last @ since people do not escape; or as a field, as Foscam's and Xiongmai's URLs have it.
_BEFORE_HOST = r"(?:://[^\s:/]*|(?<![^\s='\"])[^\s:/='\"]+):(?!//|\d+/)(.+)(?=@)"
_AS_FIELD = r"(?<=[?&/_;])(?:password|passwd|pass|pwd)=([^&\s]+?)(?=&|\s|$|_channel=)"
_IN_ADDRESS = re.compile(f"{_BEFORE_HOST}|{_AS_FIELD}", re.IGNORECASE)


def take_password_out(text: str) -> tuple[str, str | None]:
    """The text with PLACEHOLDER for any password in an address, and that password."""
    found: list[str] = []

    def replace(match: re.Match[str]) -> str:
        group = 1 if match[1] else 2
        found.extend([] if match[group] == PLACEHOLDER else [_unescaped(match[group]) if group == 1 else match[group]])
        return match[0][: match.start(group) - match.start()] + PLACEHOLDER

    return _IN_ADDRESS.sub(replace, text), found[0] if found else None


def put_password_in(url: str, password: str) -> str:
    """Escaped before the host. In a field it stands as typed, since cameras do not unescape those."""
    return url.replace(f"{PLACEHOLDER}@", f"{quote(password, safe='')}@").replace(PLACEHOLDER, password)


def _unescaped(typed: str) -> str:
    try:
        return unquote(typed, errors="strict")
    except UnicodeDecodeError:  # its percent signs are just that
        return typed


def redact(text: str) -> str:
    return "\n".join(take_password_out(line)[0] for line in text.split("\n"))
