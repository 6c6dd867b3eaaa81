"""The ways that people have taken at one site: angles and times, with no pictures, identities or dates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wisecam_core import WiseCamError
from wisecam_core.arrays import Array
from wisecam_core.files import digest
from wisecam_core.geometry import angle_between, wrap
from wisecam_policy import layout
from wisecam_policy.atlas import Atlas, chart
from wisecam_policy.trail import COLUMNS, POINTS, Trail

MOST_PATHS = 128  # the oldest gives way
LONGEST_GAP = 6.0  # s unseen, across which a path still goes on

_UNITS = np.array([0.01] + [0.001] * 5)  # paths are kept as whole numbers of these, so that every copy is exact
_AT_THE_EDGE = 0.97  # of the half-view
_STRIDE, _SPRINT = 3.0, 4.0  # half-heights by which a box may jump, and that a person may cover in a second
_FEWEST, _STRAYS = 10, 0.65  # paths on either side of a move, and the share of the later that must end astray


class PathMemory:
    """Give the same one to each controller of a camera. It takes one person at a time, and learns as they leave."""

    def __init__(self) -> None:
        self._trail: Trail | None = None
        self._hint: Array | None = None
        self._at_the_edge = False
        self.paths = np.zeros(0)

    def __len__(self) -> int:
        return len(self._paths)

    @property
    def paths(self) -> Array:
        """(paths, POINTS, COLUMNS) of int16, the oldest first: hundredths of a second, and milliradians."""
        return self._paths

    @paths.setter
    def paths(self, paths: Array) -> None:
        paths = checked(paths)[-MOST_PATHS:]
        self._keep(paths, [chart(path * _UNITS) for path in paths])

    def forget(self) -> None:
        self.paths, self._trail = np.zeros(0), None

    def see(self, sighting: Sequence[float]) -> None:
        """A layout.SIGHTING."""
        time, pan, tilt, _, half_height, *reaches = sighting
        if self._trail:
            then, *place, size, _, _ = self._trail.latest
            gap, jump = time - then, angle_between((place[0], place[1]), (pan, tilt))
            if not (0 <= gap <= LONGEST_GAP and jump <= max(size, half_height) * (_STRIDE + _SPRINT * gap)):
                self.end(left=False if 0 <= gap < 1 else None)
        self._at_the_edge = max(reaches) >= _AT_THE_EDGE
        if self._trail is None:
            self._trail, self._hint = Trail(time, (pan, tilt), half_height), None
        elif self._trail.add(time, (pan, tilt), None if self._at_the_edge else half_height):
            self._hint = None

    def end(self, left: bool | None = None) -> None:
        """The person is seen no more. Unless it is known whether they `left`, they did if they vanished in view."""
        trail, self._trail = self._trail, None
        if trail and (path := trail.path(walked_on=self._at_the_edge if left is None else not left)) is not None:
            path[:, 1] += wrap(path[0, 1]) - path[0, 1]
            path = np.round(path / _UNITS).clip(-32767, 32767).astype(np.int16)
            paths, charts = np.concatenate([self._paths, path[None]]), [*self._charts, chart(path * _UNITS)]
            self._keep(paths[-MOST_PATHS:], charts[-MOST_PATHS:])

    @property
    def hint(self) -> Array:
        """One row, for the person who is being seen."""
        if not (self._atlas and self._trail):
            return layout.NO_HINT
        if self._hint is None:
            self._hint = self._atlas.hints(np.array([self._trail.points[-1]]))
        return self._hint

    @property
    def is_at_a_way_out(self) -> bool:
        """Whether most of those who came the same way were gone within moments of where this person was last seen."""
        return bool(self.hint[0, layout.ALIKE] >= 1 and self.hint[0, layout.median("seconds")] < 1)

    def _keep(self, paths: Array, charts: list[Array]) -> None:
        self._paths, self._charts = paths, charts
        self._atlas = Atlas(charts[_moved_after(paths * _UNITS) :]) if charts else None
        self._hint = None
        self.digest = digest(paths.tobytes())


def checked(paths: Any) -> Array:
    """As int16. One that no camera could have seen would make every hint not a number."""
    given = np.asarray(paths)
    if given.size == 0:
        return np.zeros((0, POINTS, len(COLUMNS)), np.int16)
    if given.shape[1:] != (POINTS, len(COLUMNS)) or given.dtype.kind != "i" or np.abs(given).max() > 32767:
        raise WiseCamError(f"paths must be 16-bit whole numbers in the shape (paths, {POINTS}, {len(COLUMNS)})")
    if (np.diff(given[..., 0]) < 0).any() or (given[..., COLUMNS.index("half_height")] <= 0).any():
        raise WiseCamError("a path's time must never fall, and its half-height must be above 0")
    return given.astype(np.int16)


def _moved_after(paths: Array) -> int:
    """How many of the oldest paths to set aside, since most later ones end where none of them did.

    That is how a camera which was turned on its mount shows. A new habit looks the same, so nothing is deleted.
    """
    _, pan, tilt, half_height, *_ = paths[:, -1].T
    apart = np.hypot(wrap(pan[:, None] - pan) * np.cos(tilt), tilt[:, None] - tilt) / half_height[:, None]
    np.fill_diagonal(apart, np.inf)
    cuts = np.arange(_FEWEST, len(paths) - _FEWEST + 1)
    nearest, is_later = np.minimum.accumulate(apart, axis=1)[:, cuts - 1], np.arange(len(paths))[:, None] >= cuts
    usual = np.sort(np.where(is_later, np.inf, nearest), axis=0)[cuts * 9 // 10, np.arange(len(cuts))]
    evidence = (is_later * ((nearest > usual) - _STRAYS)).sum(axis=0)
    return int(cuts[evidence.argmax()]) if (evidence > 0).any() else 0
