"""The ways in which YOLO exports take a picture and lay out what they found."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wisecam_core.arrays import Array

_STRIDES = (8, 16, 32)
_V5_ANCHORS = 3  # for each cell


class Candidates(NamedTuple):
    boxes: Array  # (candidates, left top width height), in the input's pixels
    scores: Array
    classes: Array


class Layout(NamedTuple):
    decode: Callable[[Array, tuple[int, int], float], Candidates]  # of the output, the input's size, the least score
    classes: int | None  # how many there are, if the output tells
    takes_rgb: bool = True  # from 0 to 1; else BGR from 0 to 255


def find_layout(output: Array, size: tuple[int, int], extras: int) -> Layout | None:
    """By a blank picture's output. `extras` numbers, for a mask or a pose, end each candidate and are not read."""
    if output.ndim != 2:
        return None
    (rows, columns), cells = output.shape, len(_cells(size))
    if rows == cells and columns > 5 and _are_scores(output[:, 4:]):
        return Layout(_yolox, columns - 5, takes_rgb=False)
    if rows == _V5_ANCHORS * cells and columns - extras > 5 and _are_scores(output[:, 4 : columns - extras]):
        return Layout(lambda out, _, least: _with_objectness(out[:, : columns - extras], least), columns - extras - 5)
    if columns == cells and rows - extras > 4 and _are_scores(output[4 : rows - extras]):
        return Layout(lambda out, _, least: _by_class(out[:4].T, out[4 : rows - extras].T, least), rows - extras - 4)
    if columns - extras == 6 and _are_scores(output[:, 4]) and (output[:, 5] % 1 == 0).all():
        return Layout(_end_to_end, None)
    return None


def _are_scores(numbers: Array) -> bool:
    return bool((np.abs(numbers - 0.5) < 0.501).all())  # a quick sigmoid overshoots a little


def _yolox(output: Array, size: tuple[int, int], least: float) -> Candidates:
    rows, cells = output[kept := output[:, 4] >= least], _cells(size)[kept]
    if output[:, 0].max() < size[0] / 2:  # unless exported with --decode_in_inference, it counts in cells
        rows[:, :4] = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return _with_objectness(rows, least)


def _with_objectness(output: Array, least: float) -> Candidates:
    rows = output[output[:, 4] >= least]
    return _by_class(rows[:, :4], rows[:, 4:5] * rows[:, 5:], least)


def _by_class(middles_and_sides: Array, scores: Array, least: float) -> Candidates:
    boxes, scores = middles_and_sides[kept := scores.max(axis=1) >= least], scores[kept]
    return Candidates(np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]]), scores.max(axis=1), scores.argmax(1))


def _end_to_end(output: Array, size: tuple[int, int], least: float) -> Candidates:
    rows = output[output[:, 4] >= least]
    return Candidates(np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]), rows[:, 4], rows[:, 5].astype(int))


@cache
def _cells(size: tuple[int, int]) -> Array:
    """Column, row and stride of every output cell."""
    return np.array([(x, y, step) for step in _STRIDES for y, x in np.ndindex(size[1] // step, size[0] // step)])
