"""Keeps a running camera's path memory and its file in step, without a decision ever waiting for the disk."""

import threading
from typing import Any

from wisecam_core.arrays import Array
from wisecam_policy.path_memory import PathMemory
from wisecam_policy.saved_paths import SavedPaths, mount_of


class PathKeeper:
    """`mounted` and `update` are for the thread that decides, and `save` is for another."""

    def __init__(self, memory: PathMemory, saved: SavedPaths | None) -> None:
        self.memory, self._saved, self._lock = memory, saved, threading.Lock()
        self._mount: list[str] = []
        self._unsaved: tuple[Array, list[str]] | None = None
        self._known = self._told = ""  # digests
        self._is_forgotten = False

    def mounted(self, head: Any, site: str = "") -> None:
        """With each head_state."""
        if self._mount != (mount := mount_of(head, site)):
            self._mount = mount
            self.memory.forget()
            self._reload()

    def update(self) -> bool:
        """Before each decision. Returns whether the paths are others than before the last."""
        if self._is_forgotten:
            self.memory.forget()
            self._reload()
        if self._known != self.memory.digest:
            self._known, self._unsaved = self.memory.digest, (self.memory.paths, self._mount)
        told, self._told = self._told, self.memory.digest
        return told != self._told

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, None
            if self._saved and unsaved:
                self._saved.save(*unsaved)
            self._is_forgotten = bool(self._saved and self._saved.are_forgotten)

    def close(self, is_following: bool) -> None:
        self.memory.end(left=False if is_following else None)
        self.update()
        self.save()

    def _reload(self) -> None:
        with self._lock:
            if self._saved:
                self.memory.paths = self._saved.load(self._mount)
            self._known, self._unsaved, self._is_forgotten = self.memory.digest, None, False
