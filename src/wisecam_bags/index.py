"""A bag's small messages by their stamps, in a temporary database: in memory, a day of them would fill a Pi."""

import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from wisecam_bags.reader import Record
from wisecam_core import Angles, WiseCamError
from wisecam_core.head import PoseHistory

_TABLES = """
    CREATE TABLE records (topic, type, time, data);
    CREATE TABLE stamps (kind, stamp, record, UNIQUE (kind, stamp));
    CREATE TABLE poses (stamp PRIMARY KEY, pan, tilt, zoom) WITHOUT ROWID;
"""


class Index:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_TABLES)

    def ask(self, query: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        try:
            return self._database.execute(query, values)
        except sqlite3.OperationalError as error:
            raise WiseCamError(f"cannot keep the bag's index among the temporary files: {error}") from None

    def keep(self, record: Record) -> None:
        self.ask("INSERT INTO records VALUES (?, ?, ?, ?)", record)

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        return ((number, Record(*record)) for number, *record in self.ask("SELECT rowid, * FROM records"))


class ByStamp(Mapping[float, Any]):
    """The messages of one kind, in the order in which they were recorded."""

    def __init__(self, index: Index, kind: str, decode: Callable[[Record], Any]) -> None:
        self._ask, self._kind, self._decode = index.ask, kind, decode

    def add(self, stamp: float, number: int) -> None:
        self._ask("REPLACE INTO stamps VALUES (?, ?, ?)", (self._kind, stamp, number))

    def __getitem__(self, stamp: float) -> Any:
        query = "SELECT records.* FROM stamps JOIN records ON records.rowid = record WHERE kind = ? AND stamp = ?"
        if (found := self._ask(query, (self._kind, stamp)).fetchone()) is None:
            raise KeyError(stamp)
        return self._decode(Record(*found))

    def __iter__(self) -> Iterator[float]:
        return (stamp for (stamp,) in self._ask("SELECT stamp FROM stamps WHERE kind = ? ORDER BY rowid", [self._kind]))

    def __len__(self) -> int:
        return int(self._ask("SELECT count(*) FROM stamps WHERE kind = ?", [self._kind]).fetchone()[0])


class RecordedPoses(PoseHistory):
    def __init__(self, index: Index) -> None:
        self._ask = index.ask

    def add(self, time: float, pose: Angles, zoom: float = 1.0) -> None:
        self._ask("REPLACE INTO poses VALUES (?, ?, ?, ?)", (time, *pose, zoom))

    def _at(self, time: float) -> tuple[float, float, float] | None:
        around = PoseHistory(seconds=math.inf)
        for side in ("< ? ORDER BY stamp DESC", ">= ? ORDER BY stamp"):
            for stamp, pan, tilt, zoom in self._ask(f"SELECT * FROM poses WHERE stamp {side} LIMIT 1", [time]):
                around.add(stamp, (pan, tilt), zoom)
        return around._at(time)
