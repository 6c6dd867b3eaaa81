"""Finds the remembered paths that are most like a person's, and sums up how they went on."""

from collections.abc import Sequence

import numpy as np

from wisecam_core.arrays import Array
from wisecam_core.geometry import wrap
from wisecam_policy.layout import OUTCOMES, QUANTILES

NEIGHBOURS = 12  # paths

_AHEAD = 16.0  # s of a path's future that count
_BEND_AT, _LATER = 2.0, 5.0  # s
# What counts as one unit of unlikeness, in half-heights of the person: across (twice), up, and the two rates.
# Walking away from the camera hardly shows, so the tilt's rate counts most.
_SCALES = np.array([0.7, 0.7, 0.6, 0.55, 0.15])
_SIZE_SCALE = 0.6  # of the half-height's logarithm


def _keys(points: Array) -> Array:
    _, pan, tilt, half_height, pan_rate, tilt_rate = points.T
    level = np.cos(tilt)
    return np.array([level * np.cos(pan), level * np.sin(pan), tilt, level * pan_rate, tilt_rate, np.log(half_height)])


def chart(path: Array) -> Array:
    """For each point of a path: its keys, its pan, and its OUTCOMES."""
    time, pan, tilt, half_height, pan_rate, tilt_rate = path.T
    is_ahead = (time >= time[:, None]) & (time <= time[:, None] + _AHEAD)
    sides = np.array([pan, -pan, tilt + half_height, half_height - tilt])
    farthest = np.where(is_ahead, sides[:, None], -np.inf).max(axis=2) - sides
    left = np.minimum(time[-1] - time, _AHEAD)
    bends, later = (
        [np.interp(time + seconds, time, angle) - angle for angle in (pan, tilt)] for seconds in (_BEND_AT, _LATER)
    )
    bends = np.array(bends) - np.array([pan_rate, tilt_rate]) * np.minimum(left, _BEND_AT)
    return np.vstack([_keys(path), pan, farthest, left, bends, later]).T.astype(np.float32)


class Atlas:
    def __init__(self, charts: Sequence[Array]) -> None:
        self._paths, table = len(charts), np.concatenate(charts)
        keys, self._pans, self._outcomes = table[:, :6].T, table[:, 6], table[:, 7:]
        self._terms = np.vstack([keys**2, -2 * keys])  # so that all distances are one product
        self._first_rows = np.arange(self._paths) * len(charts[0])

    def hints(self, points: Array) -> Array:
        """A layout.HINT for each point of a trail."""
        keys, each = _keys(points).T, np.arange(len(points))[:, None]
        weights = np.column_stack([(points[:, 3:4] * _SCALES) ** -2, np.full(len(points), _SIZE_SCALE**-2)])
        squares = np.hstack([weights, weights * keys]).astype(np.float32) @ self._terms
        rows = squares.reshape(len(points), self._paths, -1).argmin(axis=2) + self._first_rows
        rows = rows[each, squares[each, rows].argsort(axis=1)[:, :NEIGHBOURS]]
        squares = np.maximum(squares[each, rows] + (weights * keys**2).sum(axis=1, keepdims=True), 0)
        votes = ((1 + squares[:, :1]) / (1 + squares)) ** 2

        outcomes = self._outcomes[rows]
        # People leave at a place, not after a distance.
        aside = wrap(self._pans[rows] - points[:, 1:2])
        outcomes[..., 0] += aside
        outcomes[..., 1] -= aside
        order = outcomes.argsort(axis=1)
        shares = votes[each[..., None], order].cumsum(axis=1)
        ranks = (shares[:, None] < QUANTILES[:, None, None] * shares[:, None, -1:]).sum(axis=2)
        quantiles = np.sort(outcomes, axis=1)[each[..., None], ranks, np.arange(len(OUTCOMES))]
        trust = votes.sum(axis=1), 1 / np.sqrt(1 + squares[:, 0]), (1 / (1 + squares)).sum(axis=1)
        return np.column_stack([quantiles.reshape(len(points), -1), *trust, points[:, 1]]).astype(np.float32)
