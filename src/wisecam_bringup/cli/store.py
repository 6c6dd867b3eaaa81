"""`wisecam learned`: lists what the learner and the path memory have stored, or forgets it."""

import time
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console
from rich.table import Table

from wisecam_core import WiseCamError
from wisecam_policy.saved_paths import saved_paths
from wisecam_training.learner.store import Store


def show(folder: Path, namespace: str) -> None:
    cameras = [f"{camera}: the paths of {paths} visits" for camera, paths, _ in saved_paths(namespace)]
    print("\n".join(cameras) or "No camera has paths yet.")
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
    for inside in _stores_inside(folder):
        print(f"Another camera's: add --namespace {inside.relative_to(folder)}")


def forget(folder: Path, namespace: str, person: int | None) -> None:
    """Everything includes the namespaces inside this one. Paths are nobody's, so they go only with everything."""
    cameras = list(saved_paths(namespace)) if person is None else []
    if not cameras and not folder.is_dir():
        raise WiseCamError(f"there is no store in {folder}{', and no camera has paths' * (person is None)}")
    try:
        for camera, _, saved in cameras:
            saved.forget()
            print(f"Forgot the paths of {camera}.")
    finally:
        if folder.is_dir():
            _forget_people(folder, person)


def _forget_people(folder: Path, person: int | None) -> None:
    stores = [Store(one) for one in (folder, *(_stores_inside(folder) if person is None else ()))]
    with ExitStack() as locks:
        for store in stores:
            store.lock()
            locks.callback(store.close)
        if not sum(store.forget(person) for store in stores) and person is not None:
            raise WiseCamError(f"there is no person {person} in {folder}; another camera's needs its --namespace")
    print(f"Forgot {'everything' if person is None else f'person {person}'} in {folder}.")


def _stores_inside(folder: Path) -> list[Path]:
    return sorted(one for one in {file.parent for file in folder.glob("*/**/*.npz*")} if Store(one).size())
