"""Writing files so that a crash or a power cut never leaves half of one."""

from __future__ import annotations

import os
from pathlib import Path

from wisecam_core.errors import WiseCamError


def names_a_file(value: object) -> bool:
    """Of a parameter. `none` says in a word that there is no file; `./none` is one."""
    return isinstance(value, str) and value.strip().lower() not in ("", "none")


def check_writable(*paths: Path | None) -> None:
    """Before long work, so that its result is not lost to a mistyped path."""
    for path in filter(None, paths):
        if path.is_dir() or not path.parent.is_dir():
            raise WiseCamError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder is missing'}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise WiseCamError(f"cannot write {path}: permission denied")


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.partial")
    partial.touch(mode)
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
    partial.replace(path)
