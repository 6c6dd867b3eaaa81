"""Moves passwords that were typed inside an address to the environment, where other users cannot read them."""

from __future__ import annotations

import os
import sys
from typing import Any

from wisecam_core.secrets import PASSWORD_VARIABLE, STREAM_PASSWORD_VARIABLE, take_password_out

_VARIABLE_OF = {"host": PASSWORD_VARIABLE, "url": STREAM_PASSWORD_VARIABLE}


def _moved(name: str, address: str) -> str:
    address, password = take_password_out(address)
    if password is not None:
        os.environ[_VARIABLE_OF[name]] = password
        os.environ.setdefault(PASSWORD_VARIABLE, password)
    return address


def move_passwords_to_environment(sections: dict[str, dict[str, Any]]) -> None:
    for values in sections.values():
        for name in _VARIABLE_OF.keys() & values.keys():
            if isinstance(values[name], str):
                values[name] = _moved(name, values[name])


def restart_without_passwords() -> None:
    """Anyone can read a process's command line, and only starting afresh replaces that."""
    cleaned = [_moved("url" if "rtsp" in word.lower() else "host", word) for word in sys.orig_argv]
    if cleaned != sys.orig_argv:
        os.execv(sys.executable, [sys.executable, *cleaned[1:]])
