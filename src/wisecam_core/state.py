"""Small records that must outlast the process, such as a pause."""

from __future__ import annotations

import logging
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import platformdirs
from pydantic import BaseModel, ValidationError

from wisecam_core.files import PRIVATE_FILE, PRIVATE_FOLDER, write_whole

R = TypeVar("R", bound=BaseModel)
_log = logging.getLogger(__name__)


def state_folder() -> Path:
    """An account without a home to write in, as on a read-only system, gets one among the temporary files."""
    with suppress(OSError, RuntimeError):
        if (folder := platformdirs.user_state_path("wisecam")).is_absolute():
            folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    (folder := Path(tempfile.gettempdir(), f"wisecam-{os.geteuid()}")).mkdir(PRIVATE_FOLDER, exist_ok=True)
    if folder.lstat().st_uid != os.geteuid():
        raise PermissionError(f"{folder} is another user's")
    return folder


class StateFile(Generic[R]):
    """One record, as JSON. Where the disk fails, it says so and keeps the record in memory."""

    def __init__(self, kind: type[R], name: str) -> None:
        self._kind, self._unsaved = kind, kind()
        self.path: Path | None = None
        try:
            self.path = state_folder() / (re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)[:200] + ".json")
        except OSError as error:
            _log.warning("nothing can be remembered until the next start (%s)", error)

    def read(self) -> R:
        try:
            return self._kind.model_validate_json(self.path.read_bytes()) if self.path else self._unsaved
        except FileNotFoundError:
            return self._unsaved
        except (OSError, ValidationError):
            _log.warning("%s is damaged or of a later version; it is left alone", self.path)
            self.path = None
            return self._unsaved

    def write(self, record: R) -> None:
        try:
            if self.path:
                write_whole(self.path, record.model_dump_json().encode() + b"\n", PRIVATE_FILE)
                return
        except OSError as error:
            _log.warning("cannot save %s (%s)", self.path, error.strerror)
        self.path, self._unsaved = None, record
