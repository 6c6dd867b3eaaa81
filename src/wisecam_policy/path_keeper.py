"""Keeps a running camera's path memory and its file in step, without a decision ever waiting for the disk."""

import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from wisecam_policy.path_memory import PathMemory
from wisecam_policy.saved_paths import SavedPaths, mount_of


class PathKeeper:
    """Made at the first head_state. `mounted` and `update` are for the thread that decides, and `save` for another."""

    def __init__(self, memory: PathMemory, saved: SavedPaths | None, head: Any, site: str = "") -> None:
        self.memory, self._saved, self._site, self._mount = memory, saved, site, mount_of(head, site)
        self._chores: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._forgotten = threading.Event()
        if saved:
            memory.paths = saved.load(self._mount)
        self._digest = memory.digest

    def mounted(self, head: Any) -> None:
        """With each later head_state."""
        if self._mount != (mount := mount_of(head, self._site)):
            self._mount = mount
            self.memory.forget()

    def update(self) -> bool:
        """Before each decision. Returns whether the paths have changed."""
        if self._saved and self._forgotten.is_set():
            self.memory.forget()
            self._chores.put(self._saved.begin_anew)
            self._forgotten.clear()
        before, self._digest = self._digest, self.memory.digest
        if self._saved and before != self._digest and len(self.memory):
            self._chores.put(partial(self._saved.save, self.memory.paths, self._mount))
        return before != self._digest

    def save(self) -> None:
        while not self._chores.empty():
            self._chores.get()()
        if self._saved and self._saved.are_forgotten:
            self._forgotten.set()

    def close(self, is_following: bool) -> None:
        """Once the other thread has ended."""
        self.memory.end(left=False if is_following else None)
        self.update()
        self.save()
