"""Fits a camera model to points that were matched across turns. A turn moves them alike whatever their distance."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from wisecam_core import Lens
from wisecam_core.arrays import Array
from wisecam_vision.alignment import kabsch
from wisecam_vision.camera_model import EQUIDISTANT, CameraModel
from wisecam_vision.registration import FEWEST_MATCHES, Pair

_POINTS = 120  # of each pair
_NOISE = 0.5  # pixels
_TANGENT = np.array([1 / 3, 2 / 15, 17 / 315, 62 / 2835])  # its series: the equidistant model's terms for a pinhole
_FIRST_VIEWS = np.radians([30.0, 65.0, 110.0])
# What is fitted, each with its usual value, how far from that a lens may well be, and its bounds.
_USUAL, _LEEWAY, _LEAST, _MOST = np.transpose(
    [
        (0.0, 10.0, -1.1, 3.0),  # the logarithm of the focal length in picture widths
        (0.0, 0.3, -0.8, 0.8),  # the logarithm of fy over fx
        (0.5, 0.005, 0.4, 0.6),  # the centre, across
        (0.5, 0.005, 0.4, 0.6),  # and down
        (0.6, 0.5, -0.5, 1.5),  # straightness: 1 for a pinhole, 0 for pixels in proportion to angle
        (0.0, 0.01, -0.1, 0.1),  # what the second term has beyond that
    ]
)


def fit_lens(pairs: Sequence[Pair], size: tuple[int, int]) -> tuple[CameraModel, float]:
    """The model, and the standard error of its view as a share."""
    pairs = [_thinned(pair) for pair in pairs]
    starts = [np.array([-math.log(view), *_USUAL[1:]]) for view in _FIRST_VIEWS]
    best = min((_solve(pairs, size, start, rounds=8) for start in starts), key=lambda result: result.cost)
    for _ in range(2):
        best = _solve([_trimmed(pair, _model(best.x, size)) for pair in pairs], size, best.x, rounds=30)
    variance = np.linalg.pinv(best.jac.T @ best.jac)[0, 0] * np.mean(best.fun**2)
    return _model(best.x, size), math.sqrt(variance)


def turn_between(pair: Pair, camera: CameraModel) -> Array:
    """The rotation that carries the second picture's rays into the first one's axes."""
    return kabsch(*map(camera.to_rays, _trimmed(pair, camera)[::-1]))


def misfit(pair: Pair, camera: CameraModel) -> float:
    """The median angle by which the best turn misses the points."""
    before, after = map(camera.to_rays, pair)
    return float(np.median(np.linalg.norm(after @ turn_between(pair, camera).T - before, axis=1)))


def _model(values: Array, size: tuple[int, int]) -> CameraModel:
    (focal, aspect, across, down, straightness, bulge), (width, height) = values.tolist(), size
    fx = width * math.exp(focal)
    terms = _TANGENT * straightness ** np.arange(1, 5) + (0, bulge, 0, 0)
    lens = Lens(width, height, fx, fx * math.exp(aspect), across * width - 0.5, down * height - 0.5)
    return CameraModel(lens, tuple(terms.tolist()), EQUIDISTANT)


def _solve(pairs: Sequence[Pair], size: tuple[int, int], start: Array, rounds: int) -> OptimizeResult:
    """The misses are in pixels. As angles, they would shrink with the view, and the narrowest would win."""
    before, after = (np.concatenate(points) for points in zip(*pairs, strict=True))
    ends = np.cumsum([len(pair[0]) for pair in pairs])[:-1]

    def misses(values: Array) -> Array:
        camera = _model(values, size)
        rays = zip(*(np.split(camera.to_rays(points), ends) for points in (before, after)), strict=True)
        carried = np.concatenate([first @ kabsch(first, second).T for first, second in rays])
        return np.append(camera.to_pixels(carried) - after, _NOISE * (values - _USUAL) / _LEEWAY)

    return least_squares(misses, start, bounds=(_LEAST, _MOST), loss="soft_l1", f_scale=_NOISE, max_nfev=rounds)


def _thinned(pair: Pair) -> Pair:
    """Evenly over the picture, since a patch of gravel would otherwise outvote the corners."""
    cells = np.unique(pair[0] // (np.ptp(pair[0], axis=0).prod() / (2 * _POINTS)) ** 0.5, axis=0, return_index=True)[1]
    rows = cells[:: math.ceil(len(cells) / _POINTS)]
    return pair[0][rows].astype(float), pair[1][rows].astype(float)


def _trimmed(pair: Pair, camera: CameraModel) -> Pair:
    """Without the false matches, and those on whatever moved by itself."""
    (before, after), kept = map(camera.to_rays, pair), np.ones(len(pair[0]), bool)
    for _ in range(3):
        miss = np.linalg.norm(before @ kabsch(before[kept], after[kept]).T - after, axis=1)
        kept = miss <= max(3 * np.median(miss), np.sort(miss)[:FEWEST_MATCHES][-1])
    return pair[0][kept], pair[1][kept]
