"""Users' paths, and writing files so that a crash or a power cut never leaves half of one."""

import hashlib
import os
from pathlib import Path

from wisecam_core.errors import WiseCamError

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


def user_path(typed: str | Path) -> Path:
    """With the home folder for a leading ~. `~draft.mp4`, which is no user's name, stays as it is."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111
    if path.parts[:1] == ("~",):
        raise WiseCamError(f"there is no home folder for {typed}; set HOME, or give a full path")
    return path


def names_a_file(value: object) -> bool:
    """Of a parameter. `none` says in a word that there is no file; `./none` is one."""
    return isinstance(value, str) and value.strip().lower() not in ("", "none")


def read_secret(file: str, variable: str, parameter: str = "the password_file") -> str:
    """From the file, if one is named, or else from the environment."""
    if not file:
        return os.environ.get(variable, "")
    try:
        return user_path(file).read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        # Not by its name: a secret typed here by mistake must not be shown.
        raise WiseCamError(f"cannot read {parameter}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise WiseCamError(f"{parameter} is not UTF-8 text") from None


def digest(content: bytes) -> str:
    """The short name by which bags and stores refer to a model or a memory."""
    return hashlib.sha256(content).hexdigest()[:12]


def check_writable(*paths: Path | None, in_place: bool = False) -> None:
    """Before long work, so that its result is not lost to a mistyped path."""
    for path in filter(None, paths):
        if path.is_dir() or not path.parent.is_dir():
            raise WiseCamError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder is missing'}")
        is_made = (path.is_file() and not in_place) or not path.exists()  # `write_whole` makes it anew, beside it
        if (path.exists() and not os.access(path, os.W_OK)) or (
            is_made and not os.access(path.resolve().parent, os.W_OK)
        ):
            raise WiseCamError(f"cannot write {path}: permission denied")


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content, mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _replace(path: Path, content: bytes, mode: int) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.touch(mode)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
