"""`wisecam learned`: lists what the learner has stored, or forgets it."""

from __future__ import annotations

import time
from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.table import Table

from wisecam_core import WiseCamError
from wisecam_learner.store import Store


def show(folder: Path) -> None:
    store = Store(folder)
    table = Table("person", "visits", "last seen", "walks", "held out", "recognised by", box=None)
    for person in reversed(people := store.people()):
        seen_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(person.seen_at))
        counts = len(person.walks), len(person.held_out)
        table.add_row(*map(str, (person.number, person.visits, seen_at, *counts)), person.look_kind or "nothing")
    if people:
        Console().print(table)
    actor = "a learned actor" if store.in_use() else "no learned actor"
    print(f"{folder}: {len(people)} people and {actor}, {store.size() / 1e6:.1f} MB")
    for inside in sorted({file.parent for file in folder.glob("*/**/person_*.npz")}):
        print(f"Another camera's: add --namespace {inside.relative_to(folder)}")


def forget(folder: Path, person: int | None) -> None:
    if not folder.is_dir():
        raise WiseCamError(f"there is no store in {folder}")
    (store := Store(folder)).lock()
    with closing(store):
        if not store.forget(person) and person is not None:
            raise WiseCamError(f"there is no person {person} in {folder}")
    print(f"Forgot {'everything' if person is None else f'person {person}'} in {folder}.")
    for inside in sorted({file.parent for file in folder.glob("*/**/person_*.npz")}):
        print(f"Another camera's is kept: add --namespace {inside.relative_to(folder)}")
