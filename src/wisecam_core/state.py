"""Small records that must outlast the process, such as a pause."""

import fcntl
import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

import platformdirs
from pydantic import BaseModel, ValidationError

from wisecam_core.files import PRIVATE_FILE, PRIVATE_FOLDER, write_whole

FORMAT = 1

R = TypeVar("R", bound=BaseModel)
_UNFIT = re.compile(r"[^\w.-]+", re.ASCII)  # for a file's name
_SPARE = f"wisecam-{os.geteuid()}"
_log = logging.getLogger(__name__)


class _Versioned(BaseModel):
    format: int


def _folders() -> list[Path]:
    """The second is for an account without a home to write in, as on a read-only system."""
    spare = Path(os.environ.get("TMPDIR") or "/tmp", _SPARE)
    with suppress(RuntimeError):
        if (usual := platformdirs.user_state_path("wisecam")).is_absolute():
            return [usual, spare]
    return [spare]


def _is_ours(folder: Path) -> bool:
    return folder.lstat().st_uid == os.geteuid() or folder.name != _SPARE


class StateFile(Generic[R]):
    """One record, as JSON. Where no disk takes it, it says so and keeps the record in memory."""

    def __init__(self, kind: type[R], name: str) -> None:
        name = _UNFIT.sub("_", name)[:200]
        self._kind, self._paths = kind, [folder / f"{name}.json" for folder in _folders()]
        self._unsaved: R | None = None
        self._named: set[Path] = set()

    @staticmethod
    def names(prefix: str) -> list[str]:
        stems = {file.stem for folder in _folders() for file in folder.glob(f"{prefix}*.json")}
        return sorted(stem for stem in stems if not _UNFIT.search(stem))  # the rest are someone's own copies

    @property
    def path(self) -> Path | None:
        """A spare copy is the newer one, since it goes whenever the usual one is written."""
        for path in reversed(self._paths):
            with suppress(OSError):
                if path.is_file() and _is_ours(path.parent):
                    return path
        return None

    def read(self) -> R:
        if self._unsaved or not (path := self.path):
            return self._unsaved or self._kind()
        try:
            return self._kind.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            is_later = self._is_of_a_later_version(path)
            self._warn(path, "is of a later version, and is left alone" if is_later else "is damaged, and is ignored")
            return self._kind()

    def write(self, record: R) -> None:
        self._unsaved = record
        for number, path in enumerate(self._paths):
            with suppress(OSError):
                if not self._is_of_a_later_version(path):
                    write_whole(_with_folder(path), record.model_dump_json().encode() + b"\n", PRIVATE_FILE)
                    self._unsaved = None
                    for spare in self._paths[number + 1 :]:
                        spare.unlink(missing_ok=True)
            if self._unsaved is None:
                return
        self._warn(self._paths[0], "cannot be written, so a restart will not know of it")

    def delete(self) -> None:
        self._unsaved = None
        while path := self.path:
            path.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Against other processes and threads that do the same."""
        with ExitStack() as held:
            for path in self._paths:
                with suppress(OSError):
                    fcntl.flock(held.enter_context(_with_folder(path).with_suffix(".lock").open("a")), fcntl.LOCK_EX)
                    break
            yield

    def _is_of_a_later_version(self, path: Path) -> bool:
        try:
            return _Versioned.model_validate_json(path.read_bytes()).format > FORMAT
        except (OSError, ValidationError):
            return False

    def _warn(self, path: Path, trouble: str) -> None:
        if path not in self._named:
            self._named.add(path)
            _log.warning("%s %s", path, trouble)


def _with_folder(path: Path) -> Path:
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    if not _is_ours(path.parent):
        raise PermissionError
    return path
