"""Writes each visit into the folder as it goes on, and keeps the folder within the user's limits."""

import errno
import itertools
import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wisecam_bags.room import check_room
from wisecam_core.files import PRIVATE_FILE, PRIVATE_FOLDER, write_whole
from wisecam_home.visits.files import Visit, clip_name, name_for
from wisecam_home.visits.log import VisitLog
from wisecam_home.watch import Report

_SAVE_EVERY = 3.0  # s of a visit; so much of its length can be lost to a kill
_CHECK_EVERY = 20.0  # s; reading a large folder takes a second
_log = logging.getLogger(__name__)


class Archive:
    """For any thread. A full or failing disk is named once, and the next visit tries again."""

    def __init__(self, folder: Path, camera: str, cap_bytes: int = 0, days: float = 0.0) -> None:
        self.folder, self.log, self._camera, self._cap, self._days = folder, VisitLog(folder), camera, cap_bytes, days
        self.visit_id = 0  # of the one that is being recorded
        self._visit: Visit | None = None
        self._lock, self._snapshot, self._failed_in = threading.RLock(), b"", 0
        self.wants_tidying = threading.Event()
        self.fault: OSError | None = None  # until a visit is recorded again
        self._unindexed: dict[int, Visit] = {}
        self._disk: int | None = None
        self._checked_at = -math.inf

    def note(self, report: Report) -> None:
        with self._lock, self.guarded(report.id):
            if report.id == self._failed_in and not (self._visit and self._visit.id == report.id):
                return
            if not (visit := self._visit) or visit.id != report.id:
                visit = self._begin(report)
            elif not (self.folder / visit.record).exists():  # someone has deleted it
                self.visit_id = 0
                return
            self.visit_id = 0 if report.over or report.id == self._failed_in else report.id
            if report.over or report.end - visit.end >= _SAVE_EVERY or report.snapshot != self._snapshot:
                if report.snapshot != self._snapshot:
                    write_whole(self.folder / visit.snapshot, report.snapshot, PRIVATE_FILE)
                self._snapshot, visit.end, visit.moves = report.snapshot, report.end, report.moves
                visit.joules = round(report.joules, 2)
                visit.save(self.folder)
                self._index(visit)

    @contextmanager
    def next_clip(self) -> Iterator[Path]:
        """A new, empty file for the visit that is being recorded, which is measured once that is written."""
        with self._lock:
            visit = self._visit
            assert visit is not None
            (path := self.folder / clip_name(visit.name, len(visit.clips) + 1)).touch(PRIVATE_FILE, exist_ok=False)
            visit.clips.append(path.name)
            self._index(visit)
        try:
            yield path
        finally:
            self._index(visit)

    @contextmanager
    def guarded(self, visit: int) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._failed_in:
                _log.warning("clips in %s have stopped (%s), and go on when they can", self.folder, error.strerror)
            self._failed_in, self.visit_id, self.fault = visit, 0, error

    def tidy(self, ending: threading.Event) -> None:
        self.wants_tidying.clear()
        self._index()
        # What was moved away by hand must not count against the others.
        if self.log.is_behind or (time.monotonic() - self._checked_at > _CHECK_EVERY and self._spare()):
            self._checked_at = time.monotonic()
            self.log.catch_up(ending)
        while not ending.is_set() and (spare := self._spare()):
            self.log.delete(spare)

    def make_folder(self) -> None:
        """But not on the disk underneath one that has gone, where its visits would be hidden later."""
        disk = next(one for one in (self.folder, *self.folder.absolute().parents) if one.exists()).stat().st_dev
        if self._disk not in (None, disk) and not next(self.folder.glob("wisecam_visit_*"), None):
            raise OSError(errno.ENODEV, "its disk is gone")
        self._disk = disk
        self.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)

    def _spare(self) -> list[Visit]:
        before, last = time.time() - 86400 * self._days if self._days else -math.inf, self._visit
        return [one for one in self.log.beyond(self._cap, before, last.id if last else 0) if one.id != self.visit_id]

    def _begin(self, report: Report) -> Visit:
        self.make_folder()
        check_room(self.folder, beginning=bool(self._failed_in))
        visit = Visit(
            id=report.id, start=report.start, end=report.end, camera=self._camera, name=name_for(report.start)
        )
        parts = (clip_name(visit.name, part) for part in itertools.count(1))  # from before a restart in mid-visit
        visit.clips = list(itertools.takewhile(lambda name: (self.folder / name).exists(), parts))
        visit.save(self.folder)
        self._visit, self._snapshot, self._failed_in, self.fault = visit, b"", 0, None
        return visit

    def _index(self, *visits: Visit) -> None:
        """Recording does not depend on the log, which another program may hold for a while."""
        with self._lock:
            self._unindexed |= {visit.id: visit for visit in visits}
            if waiting := [one for one in self._unindexed.values() if (self.folder / one.record).exists()]:
                self.wants_tidying.set()
                for visit in waiting:
                    visit.measure(self.folder)
                with suppress(OSError):
                    self.log.put(waiting)
                    self._unindexed = {}
