"""Reads a user's own trajectories from a CSV file, as spreadsheets and people really save them."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from wisecam_core import WiseCamError
from wisecam_core.arrays import Array
from wisecam_sim.walks import SAMPLE_PERIOD

SHORTEST = 4.0  # s
_LARGEST_FILE = 200 << 20
_LONGEST_GAP = 20.0  # s; a track is cut in two at a longer one
_RUNNING = 12.0  # m/s
_NAMES = {"t": ("t", "time", "seconds"), "track": ("track", "id", "person"), "x": ("x",), "y": ("y",)}
_UNITS = {"t": {"s": 1.0, "sec": 1.0, "ms": 1e-3}, "x": {"m": 1.0, "cm": 0.01, "mm": 1e-3}}
_HEADING = re.compile(r"[#\s]*([a-z]+)[\s_]*[(\[]?\s*(\w*)\s*[)\]]?\s*")
_NUMBER = re.compile(r"\s*[-−+]?[\d.,]+([eE][-+]?\d+)?\s*")

Row = list[str]


def read_walks(path: Path) -> list[Array]:
    """Each walk as (samples, xy) in metres, every SAMPLE_PERIOD."""
    return [walk for _, walk in _read(path)]


def read_people(path: Path) -> list[list[Array]]:
    """The walks of each person. Without a column `person`, each track is another's."""
    people = defaultdict(list)
    for person, walk in _read(path):
        people[person].append(walk)
    return list(people.values())


def _read(path: Path) -> list[tuple[str, Array]]:
    lines = _lines(path)
    start, delimiter, columns = _find_header(path, lines)
    tracks: dict[str, dict[float, tuple[float, float]]] = defaultdict(dict)
    rows = _rows(path, lines, start, delimiter, [columns[name][0] for name in ("t", "x", "y")])
    header, owners = next(rows)[1], dict[str, str]()
    person = next((index for index, cell in enumerate(header) if cell.strip().lower() == "person"), len(header))
    for number, row in rows:
        where = f"{path}, line {number + 1}"
        if row == header or not any(cell.strip() for cell in row) or row[0].startswith("# "):
            continue
        if any(cell.strip() for cell in row[len(header) :]) or len(row) <= max(index for index, _ in columns.values()):
            if lines[number].count('"') % 2:
                raise WiseCamError(f"{where}: a quote is not closed")
            raise WiseCamError(f"{where}: {len(row)} values under {len(header)} headings")
        t, x, y = (_number(row[columns[name][0]], name, where) * columns[name][1] for name in ("t", "x", "y"))
        if not (track := row[columns["track"][0]].strip()):
            raise WiseCamError(f"{where}: the track is empty")
        owners.setdefault(track, "".join(row[person : person + 1]).strip() or f"track {track}")
        if tracks[track].setdefault(t, (x, y)) != (x, y):
            raise WiseCamError(f"{where}: track {track} is in two places at t = {t:g}")
    # By their own content, so that the order of the rows and the spelling of the names do not matter.
    ordered = sorted((sorted((t, *place) for t, place in points.items()), track) for track, points in tracks.items())
    walks = [(owners[track], walk) for points, track in ordered for walk in _resampled(np.array(points))]
    if not walks:
        raise WiseCamError(f"{path} has no track that lasts {SHORTEST:g} s; t must be in seconds")
    strides = np.concatenate([np.hypot(*np.diff(walk, axis=0).T) for _, walk in walks])
    speed = np.percentile(strides, 75) / SAMPLE_PERIOD
    if speed > _RUNNING:
        raise WiseCamError(f"{path}: people move at {speed:.0f} m/s. Give x and y in metres, or head them `x (cm)`.")
    return walks


def _rows(path: Path, lines: list[str], start: int, delimiter: str, numeric: list[int]) -> Iterator[tuple[int, Row]]:
    """With each its first line. A quoted note may go on over several, but a stray quote swallows no other row."""
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)

    def is_a_row(line: str) -> bool:
        rows = (next(split([text]), []) for text in (line, line.replace('"', "")))
        return any(len(row) > max(numeric) and all(_NUMBER.fullmatch(row[one]) for one in numeric) for row in rows)

    def end_of_note(first: int) -> int:
        rows = int(is_a_row(lines[first]))
        for later in range(first + 1, len(lines)):
            if (rows := rows + is_a_row(lines[later])) > 1:
                break
            if lines[later].count('"') % 2:
                return later + 1
        return first + 1

    number = start
    try:
        while number < len(lines):
            end = end_of_note(number) if lines[number].count('"') % 2 else number + 1
            yield from ((number, row) for row in split(lines[number:end]))
            number = end
    except csv.Error as error:
        raise WiseCamError(f"{path}, line {number + 1}: {error}") from None


def _lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise WiseCamError(f"{path} is larger than {_LARGEST_FILE >> 20} MB; give a part of it")
        return path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise WiseCamError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise WiseCamError(f"{path} is not UTF-8 text; save it as “CSV UTF-8”") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, dict[str, tuple[int, float]]]:
    """The header's line and delimiter, and each column's place and factor to seconds or metres."""
    for number, line in enumerate(lines[:30]):
        for delimiter in ",;\t| ":
            cells = next(csv.reader([line[:10_000].lower()], delimiter=delimiter, skipinitialspace=True), [])
            found = [(match[1], match[2], index) for index, match in enumerate(map(_HEADING.fullmatch, cells)) if match]
            named = {
                column: next(((index, unit) for name in names for word, unit, index in found if word == name), None)
                for column, names in _NAMES.items()
            }
            if all(named.values()):
                columns = {name: (at[0], _factor(path, name, at[1])) for name, at in named.items() if at}
                return number, delimiter, columns
    raise WiseCamError(f"{path} needs a header line with the columns t, track, x and y")


def _factor(path: Path, column: str, unit: str) -> float:
    units = _UNITS["t" if column == "t" else "x"]
    if unit and column != "track" and unit not in units:
        raise WiseCamError(f"{path}: the unit of {column} is {unit!r}; it can be {', '.join(units)}")
    return units.get(unit, 1.0)


def _number(cell: str, column: str, where: str) -> float:
    try:
        if math.isfinite(value := float(cell.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise WiseCamError(f"{where}: {column} is {cell!r}, which is not a plain number")


def _resampled(points: Array) -> list[Array]:
    walks = []
    for part in np.split(points, np.flatnonzero(np.diff(points[:, 0]) > _LONGEST_GAP) + 1):
        times = part[:, 0] - part[0, 0]
        if times[-1] >= SHORTEST:
            samples = np.arange(math.floor(times[-1] / SAMPLE_PERIOD + 1e-3) + 1) * SAMPLE_PERIOD
            walks.append(np.column_stack([np.interp(samples, times, axis) for axis in part[:, 1:].T]))
    return walks
