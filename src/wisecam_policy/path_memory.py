"""The ways that people have taken at one site: angles and times, with no pictures, identities or dates."""

import hashlib
import logging
from collections.abc import Sequence

import numpy as np

from wisecam_core.arrays import Array
from wisecam_core.geometry import angle_between, wrap
from wisecam_policy import layout
from wisecam_policy.atlas import Atlas, chart
from wisecam_policy.trail import COLUMNS, POINTS, Trail

MOST_PATHS = 128  # the oldest gives way
LONGEST_GAP = 6.0  # s unseen, across which a path still goes on

_UNITS = np.array([0.01] + [0.001] * 5)  # paths are kept as whole numbers of these, so that every copy is exact
_AT_THE_EDGE = 0.97  # of the half-view
_STRIDE, _SPRINT = 3.0, 4.0  # half-heights by which a box may jump, and that a person may cover in a second
_RECENT, _STRAYS, _FEWEST_EARLIER = 10, 6, 20  # paths
_log = logging.getLogger(__name__)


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
        paths = np.asarray(paths, np.int16).reshape(-1, POINTS, len(COLUMNS))[-MOST_PATHS:]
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
            if kept := _RECENT if _has_moved(paths * _UNITS) else 0:
                _log.warning(
                    "people no longer leave where they did, as if the camera was moved; forgetting older paths"
                )
            self._keep(paths[-(kept or MOST_PATHS) :], charts[-(kept or MOST_PATHS) :])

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
        median = self.hint[0, len(layout.OUTCOMES) :]
        return bool(self.hint[0, -2] >= 1 and median[layout.OUTCOMES.index("seconds")] < 1)

    def _keep(self, paths: Array, charts: list[Array]) -> None:
        self._paths, self._charts, self._atlas = paths, charts, Atlas(charts) if charts else None
        self._hint = None
        self.digest = digest(paths)


def digest(paths: Array) -> str:
    return hashlib.sha256(paths.astype("<i2").tobytes()).hexdigest()[:12]


def _has_moved(paths: Array) -> bool:
    """Whether most of the latest paths end farther from all the earlier ends than nearly any of those did."""
    if len(paths) < _RECENT + _FEWEST_EARLIER:
        return False
    _, pan, tilt, half_height, *_ = paths[:, -1].T
    apart = np.hypot(wrap(pan[:, None] - pan) * np.cos(tilt), tilt[:, None] - tilt) / half_height[:, None]
    np.fill_diagonal(apart, np.inf)
    nearest = apart[:, :-_RECENT].min(axis=1)
    return bool((nearest[-_RECENT:] > np.quantile(nearest[:-_RECENT], 0.9)).sum() > _STRAYS)
