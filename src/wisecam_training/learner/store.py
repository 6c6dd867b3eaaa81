"""What has been learned, on disk: one file for each person, and one for the actor in use. It holds no pictures."""

import fcntl
import io
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from wisecam_core import WiseCamError
from wisecam_core.arrays import Array
from wisecam_core.files import write_whole
from wisecam_training.trajectory import Walk

T = TypeVar("T")

FORMAT = 1

_IN_USE = "in_use.npz"
_OURS = re.compile(r"\.?(person_(\d+)|in_use)\.npz(\.damaged|\.partial)?")
_WEIGHT = "weight "
_log = logging.getLogger(__name__)


@dataclass
class Model:
    origin: str  # the digest of the actor that it descends from; only kin can be averaged
    weights: dict[str, Array]


@dataclass
class Person:
    number: int
    model: Model
    look: Array | None = None
    look_kind: str = ""
    visits: int = 0
    turn: int = 0  # of their last visit among everyone's; a Pi's clock cannot be trusted to order them
    seen_at: float = 0.0  # Unix time
    walks: list[Walk] = field(default_factory=list)
    held_out: list[Walk] = field(default_factory=list)  # never trained on, by anyone's model


class Store:
    def __init__(self, folder: Path, cap_bytes: float = np.inf) -> None:
        self.folder, self._cap = folder, cap_bytes

    def lock(self) -> None:
        """Before any change. It lasts until `close`, or until the process ends in any way."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._lock = (self.folder / ".lock").open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise WiseCamError(f"a learner is running on {self.folder}; stop it first") from None
        except OSError as error:
            raise WiseCamError(f"cannot keep a store in {self.folder}: {error.strerror}") from None

    def close(self) -> None:
        self._lock.close()

    def people(self) -> list[Person]:
        """The longest unseen first."""
        found = (self._read(file, _to_person) for file in self._files() if re.fullmatch(r"person_\d+\.npz", file.name))
        return sorted(filter(None, found), key=lambda person: person.turn)

    def in_use(self) -> Model | None:
        return self._read(file, _to_model) if (file := self.folder / _IN_USE).exists() else None

    def free_number(self) -> int:
        return 1 + max((int(re.sub(r"\D", "", file.name) or 0) for file in self._files()), default=0)

    def size(self) -> int:
        return sum(file.stat().st_size for file in self._files())

    def keep(self, person: Person) -> None:
        about = {name: getattr(person, name) for name in ("number", "look_kind", "visits", "turn", "seen_at")}
        arrays = {} if person.look is None else {"look": person.look.astype(np.float16)}
        for name in ("walks", "held_out"):
            about[name] = [walk.body for walk in getattr(person, name)]
            arrays |= {f"{name} {index}": walk.path for index, walk in enumerate(getattr(person, name))}
        self._write(self._path(person.number), person.model, about, arrays)

    def use(self, model: Model) -> None:
        self._write(self.folder / _IN_USE, model, {}, {})

    def trim(self, people: list[Person]) -> list[Person]:
        """Those who stay. Remains of damaged files go first, then the longest unseen; the latest never."""
        remains = [file for file in self._files() if file.suffix != ".npz"]
        size = self.size()
        for file in remains + [self._path(person.number) for person in people[:-1]]:
            if size > self._cap and file.exists():
                size -= file.stat().st_size
                file.unlink()
        return [person for person in people if person is people[-1] or self._path(person.number).exists()]

    def forget(self, number: int | None = None) -> int:
        """One person, or everything. Returns how many files went; no other file in the folder is touched."""
        files = [file for file in self._files() if number is None or f"{self._path(number).name}" in file.name]
        for file in files:
            file.unlink()
        return len(files)

    def _path(self, number: int) -> Path:
        return self.folder / f"person_{number}.npz"

    def _files(self) -> list[Path]:
        return [file for file in self.folder.glob("*") if _OURS.fullmatch(file.name)]

    def _write(self, path: Path, model: Model, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        arrays |= {_WEIGHT + name: array for name, array in model.weights.items()}
        np.savez(packed := io.BytesIO(), about=json.dumps({"format": FORMAT, "origin": model.origin} | about), **arrays)
        write_whole(path, packed.getvalue(), mode=0o600)  # who came when is private

    def _read(self, file: Path, convert: Callable[[dict[str, Any], dict[str, Array]], T]) -> T | None:
        try:
            content = io.BytesIO(file.read_bytes())
        except OSError as error:
            _log.warning("cannot read %s (%s); it is left alone", file, error.strerror)
            return None
        try:
            arrays = dict(np.load(content))
            if (about := json.loads(str(arrays.pop("about"))))["format"] != FORMAT:
                _log.warning("%s is of format %s, not %s; it is left alone", file, about["format"], FORMAT)
                return None
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("a number is not finite")
            return convert(about, arrays)
        except Exception as error:  # zipfile, NumPy and json each have errors of their own
            aside = file.replace(file.with_name(f"{file.name}.damaged"))
            _log.warning("%s is damaged (%s); it is set aside as %s", file, error, aside.name)
            return None


def _to_model(about: dict[str, Any], arrays: dict[str, Array]) -> Model:
    weights = {name.removeprefix(_WEIGHT): array for name, array in arrays.items() if name.startswith(_WEIGHT)}
    return Model(about["origin"], weights)


def _to_person(about: dict[str, Any], arrays: dict[str, Array]) -> Person:
    walks = (
        [Walk(arrays[f"{name} {index}"], (width, height)) for index, (width, height) in enumerate(about[name])]
        for name in ("walks", "held_out")
    )
    look = arrays["look"].astype(np.float32) if "look" in arrays else None
    told = about["look_kind"], about["visits"], about["turn"], about["seen_at"]
    return Person(about["number"], _to_model(about, arrays), look, *told, *walks)
