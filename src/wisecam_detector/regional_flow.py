"""Completes what differencing found, by Lucas-Kanade flow in only the regions that it touches."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_detector.differencing import Difference

STRIDE = 3  # pixels between the points whose flow is computed
_MOST_POINTS = 2500
_MOST_BLOBS = 12
_SMALLEST_SEED = 8  # pixels
_FLOW = {"winSize": (9, 9), "maxLevel": 2, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.05)}


class Blob(NamedTuple):
    box: Box
    contour: Array
    flow: Array  # pixels from the middle frame to the latest
    solidity: float  # the share of the box that it fills
    coherence: float  # 1 when all of it moves one way


def region_side(width: int, height: int) -> int:
    """The paper's greatest common divisor, bounded: it is 1 for some sizes and the whole frame for others."""
    return min(max(math.gcd(width, height), 12), 20)


def find_blobs(difference: Difference) -> list[Blob]:
    if (
        cv2.countNonZero(difference.changed) < _SMALLEST_SEED
        or not (seeds := _without_specks(difference.changed)).any()
    ):
        return []
    flow = lucas_kanade(difference, _touched_regions(seeds) & cv2.dilate(difference.recently_changed, None))
    flowing = cv2.resize(flow.any(axis=2).view(np.uint8), None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_NEAREST)
    flowing = flowing[: seeds.shape[0], : seeds.shape[1]]
    moving = seeds | cv2.morphologyEx(flowing * difference.recently_changed, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    moving = cv2.morphologyEx(moving, cv2.MORPH_CLOSE, np.ones((7, 3), np.uint8))
    outlines = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outlines = sorted(outlines, key=cv2.contourArea, reverse=True)[: 3 * _MOST_BLOBS]
    cv2.drawContours(filled := np.zeros_like(moving), outlines, -1, 255, cv2.FILLED)
    parts = [blob for outline in outlines if (blob := _blob(filled, flow, cv2.boundingRect(outline)))]
    wholes = [part for blob in _joined(parts, filled, flow) for part in _split(blob, filled, flow)]
    return wholes[:_MOST_BLOBS]


def lucas_kanade(difference: Difference, where: Picture, most_points: int = _MOST_POINTS) -> Array:
    """The flow on a grid of STRIDE pixels; 0 outside `where`, and wherever standing still explains the picture."""
    grid = np.s_[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
    flow = np.zeros((*(math.ceil(side / STRIDE) for side in where.shape), 2), np.float32)
    rows, columns = np.nonzero(where[grid])
    if len(rows):
        thinned = np.s_[:: math.ceil(len(rows) / most_points)]
        rows, columns = rows[thinned], columns[thinned]
        points = (np.column_stack([columns, rows]) * STRIDE + STRIDE // 2).astype(np.float32)
        found, followed, error = cv2.calcOpticalFlowPyrLK(difference.middle, difference.latest, points, None, **_FLOW)
        error_if_still = cv2.blur(cv2.absdiff(difference.middle, difference.latest), (9, 9))[grid][rows, columns]
        real = np.flatnonzero(followed[:, 0])  # the others' results are undefined
        real = real[error[real, 0] < 0.85 * error_if_still[real]]
        flow[rows[real], columns[real]] = found[real] - points[real]
    return flow


def _without_specks(mask: Picture) -> Picture:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, None), connectivity=8)
    sizes = np.bincount(labels[mask > 0], minlength=len(stats))
    return mask * (sizes >= _SMALLEST_SEED).take(labels)


def _touched_regions(seeds: Picture) -> Picture:
    height, width = seeds.shape
    side = region_side(width, height)
    padded = np.pad(cv2.dilate(seeds, None, iterations=3), ((0, -height % side), (0, -width % side)))
    touched = padded.reshape(len(padded) // side, side, -1, side).max(axis=(1, 3))
    return touched.repeat(side, axis=0).repeat(side, axis=1)[:height, :width]


def _blob(filled: Picture, flow: Array, within: tuple[int, ...]) -> Blob | None:
    x, y, width, height = within
    pixels = cv2.findNonZero(filled[y : y + height, x : x + width])
    if pixels is None:
        return None
    contour = cv2.convexHull(pixels).reshape(-1, 2) + np.array([x, y], np.int32)
    x, y, width, height = box = cv2.boundingRect(contour)
    vectors = flow[y // STRIDE : (y + height) // STRIDE + 1, x // STRIDE : (x + width) // STRIDE + 1].reshape(-1, 2)
    vectors = vectors[vectors.any(axis=1)]
    if len(vectors) < 2:
        return None
    coherence = float(np.hypot(*(vectors / np.hypot(*vectors.T)[:, None]).mean(axis=0)))
    return Blob(box, contour, np.median(vectors, axis=0), len(pixels) / (width * height), coherence)


def _joined(parts: list[Blob], filled: Picture, flow: Array) -> list[Blob]:
    """Plain clothes show no motion, so a person falls into parts. They lie close and move alike."""
    wholes: list[Blob] = []
    while parts:
        whole, parts = parts[0], parts[1:]
        while (index := next((i for i, part in enumerate(parts) if _belong(whole, part)), None)) is not None:
            both = np.concatenate([whole.contour, parts.pop(index).contour])
            whole = _blob(filled, flow, cv2.boundingRect(both)) or whole
        wholes.append(whole)
    return wholes


def _belong(a: Blob, b: Blob) -> bool:
    (ax, ay, aw, ah), (bx, by, bw, bh) = a.box, b.box
    across, down = max(ax, bx) - min(ax + aw, bx + bw), max(ay, by) - min(ay + ah, by + bh)
    width, height = aw + bw + across, ah + bh + down
    if across < -0.7 * min(aw, bw) and down < -0.7 * min(ah, bh):
        return True
    opposed = a.flow @ b.flow < -0.5
    both_whole = ah > 1.8 * aw and bh > 1.8 * bw and 0.6 < ah / bh < 1.7 and min(aw, bw) > 6
    stacked = across < 0 and down < 0.2 * height and height < 4.0 * width and not both_whole
    slivers = min(aw / ah, bw / bh) < 0.25  # the two sides of one plain coat
    beside = down < 0 and across < 0.25 * height and width < (0.75 if slivers else 0.55) * height
    return not opposed and (stacked or beside)


def _split(blob: Blob, filled: Picture, flow: Array) -> list[Blob]:
    """Two people side by side leave a dip between their heads."""
    x, y, width, height = map(int, blob.box)
    if width < 0.6 * height or width < 12:
        return [blob]
    skyline = np.maximum.accumulate(filled[y : y + height, x : x + width] > 0).sum(axis=0)
    cut = width // 4 + int(skyline[width // 4 : width - width // 4].argmin())
    if skyline[cut] > min(skyline[:cut].max(), skyline[cut:].max()) - max(0.12 * height, 2):
        return [blob]
    halves = [_blob(filled, flow, box) for box in ((x, y, cut, height), (x + cut, y, width - cut, height))]
    upright = [half for half in halves if half and 1.5 < half.box[3] / half.box[2] < 4.5]
    return upright if len(upright) == 2 else [blob]
