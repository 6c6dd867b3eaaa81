"""The light: by how much one picture of a scene is brighter than another, and what glares in it."""

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture, Pixels
from wisecam_core.geometry import box_slices

_SAMPLE = np.s_[6::16, 6::16]
_FEWEST_SAMPLES = 30
_EVEN = 0.02  # shading by less than this share is left alone
_USUAL_MISS = 0.04  # of a sample's ratio; one that is far beyond it is of something that moved
_GLARING, _EVENLY = 1.5, 0.88  # times the picture's mean, and of the spot's brightest


def exposure_gain(reference: Picture, picture: Picture, valid: Picture | None = None) -> Array:
    """For each channel, by how much the picture is brighter than the reference."""
    ratios = _ratios(reference, picture)
    ratios = ratios.reshape(-1, *picture.shape[2:]) if valid is None else ratios[valid[_SAMPLE] > 0]
    return np.sort(ratios, axis=0)[len(ratios) // 2] if len(ratios) else np.ones(picture.shape[2:])


def reshaded(reference: Picture, picture: Picture, valid: Picture) -> Picture:
    """The reference from another gaze, in the light of this one: a lamp's glow and a lens's dim corners turn too.

    The overall level is left to `exposure_gain`.
    """
    rows, columns = np.nonzero(valid[_SAMPLE])
    if len(rows) < _FEWEST_SAMPLES:
        return reference
    logs = np.log(_ratios(reference, picture)[rows, columns, 1])
    height, width = valid.shape
    terms = _terms((6.5 + 16 * columns) / width, (6.5 + 16 * rows) / height)
    fit = np.append(np.median(logs), np.zeros(terms.shape[1] - 1))
    for slack in (4, 2, 1):
        weighted = terms.T / (1 + ((logs - terms @ fit) / (slack * _USUAL_MISS)) ** 2)
        fit = np.linalg.solve(weighted @ terms + 0.01 * np.eye(len(fit)), weighted @ logs)
    if np.abs(terms @ fit - (level := np.median(terms @ fit))).max() < _EVEN:
        return reference
    field = np.exp(_COARSE_TERMS @ fit - level).reshape(9, 16).astype(np.float32)
    return cv2.multiply(reference, cv2.merge([cv2.resize(field, (width, height))] * 3), dtype=cv2.CV_8U)


def largest_channel(picture: Picture) -> Picture:
    blue, green, red = cv2.split(picture)
    return cv2.max(cv2.max(blue, green), red)


def is_grey(picture: Picture) -> bool:
    sample = picture[::12, ::12].astype(np.int16)
    return bool(np.abs(sample[..., 0] - sample[..., 2]).mean() < 2.0)


def glare(picture: Pixels, box: Box) -> float:
    """The share of the box that is one even, bright spot, as whatever is close to a lamp and out of focus."""
    inside = picture[box_slices(box)]
    inside = inside if inside.ndim == 2 else inside.min(axis=2)  # a lamp's light is white
    if not inside.size or (brightest := float(inside.max())) < _GLARING * picture[_SAMPLE].mean():
        return 0.0
    return float((inside > _EVENLY * brightest).mean())


def _ratios(reference: Picture, picture: Picture) -> Array:
    return (picture[_SAMPLE].astype(np.float32) + 4) / (reference[_SAMPLE].astype(np.float32) + 4)


def _terms(across: Array, down: Array) -> Array:
    """Of a quadratic surface, at shares of the picture."""
    x, y = 2 * across.ravel() - 1, 2 * down.ravel() - 1
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])


_COARSE_TERMS = _terms(*np.meshgrid((np.arange(16) + 0.5) / 16, (np.arange(9) + 0.5) / 9))
