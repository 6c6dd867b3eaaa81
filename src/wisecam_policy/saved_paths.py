"""A camera's path memory on disk."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel

from wisecam_core.arrays import Array
from wisecam_core.state import StateFile
from wisecam_policy.path_memory import checked

_PREFIX = "paths_"


class _Record(BaseModel):
    format: Literal[1] = 1
    camera: str = ""
    namespace: str = ""
    mount: list[str] = []
    paths: Annotated[list[list[list[int]]], AfterValidator(lambda paths: checked(paths).tolist())] = []


def mount_of(head: Any, site: str = "") -> list[str]:
    """Of head_state: its travel and home, in degrees. Angles that were taken under others may mean something else."""
    angles = np.degrees([*head.pan_range, *head.tilt_range, *head.home])
    return [f"{angle + 0.0:.2f}" for angle in angles] + [site] * bool(site)


class SavedPaths:
    def __init__(self, camera: str, namespace: str = "") -> None:
        self._file, self._about = StateFile(_Record, _PREFIX + camera), {"camera": camera, "namespace": namespace}
        self._was_there = False

    def load(self, mount: list[str]) -> Array:
        """None of those that were taken under another mount."""
        record, self._was_there = self._file.read(), self._file.path is not None
        return np.array(record.paths if record.mount == mount else [], np.int16)

    def save(self, paths: Array, mount: list[str]) -> None:
        """Unless they were forgotten meanwhile."""
        with self._file.locked():
            if not self.are_forgotten:
                self._file.write(_Record(mount=mount, paths=paths.tolist(), **self._about))
                self._was_there = self._file.path is not None

    @property
    def are_forgotten(self) -> bool:
        """By another process, since they were loaded or saved."""
        return self._was_there and self._file.path is None

    def begin_anew(self) -> None:
        """What is saved from now on came after they were forgotten."""
        self._was_there = False

    def forget(self) -> None:
        with self._file.locked():
            self._file.delete()


def saved_paths(namespace: str) -> Iterator[tuple[str, int, SavedPaths]]:
    """Each camera in that namespace or below it, and how many paths it has."""
    for name in StateFile.names(_PREFIX):
        record = StateFile(_Record, name).read()
        if f"{record.namespace}/".startswith(f"{namespace}/") or not namespace:
            yield record.camera or name, len(record.paths), SavedPaths(name.removeprefix(_PREFIX))
