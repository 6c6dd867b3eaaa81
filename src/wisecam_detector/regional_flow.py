"""Completes what differencing found, by Lucas-Kanade flow in only the regions that it touches."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array, Picture
from wisecam_detector.differencing import Difference

STRIDE = 3  # pixels between the points whose flow is computed
_MOST_POINTS, _MOST_OUTLINES, _MOST_BLOBS = 2500, 36, 12
_SMALLEST_SEED, _SMALLEST_REGION, _LARGEST_REGION, _THINNEST, _OPPOSED = 8, 12, 20, 6, 0.5  # pixels; the last squared
_EXPLAINS = 0.85  # the share of the error of standing still that a flow may leave
_WITHIN, _GAP_DOWN, _GAP_ACROSS, _DIP = 0.7, 0.2, 0.25, 0.12  # shares: of the smaller part; the rest of the height
_UPRIGHT, _WHOLE, _SLIM, _SLIMMEST = 1.5, 1.8, 4.0, 4.5  # height over width
_ONE_WIDE, _TWO_WIDE, _COAT_WIDE = 0.55, 0.6, 0.75  # width over height
_SHORTER, _TALLER = 0.6, 1.7  # one person's height over another's
_OPENING, _CLOSING = np.ones((2, 2), np.uint8), np.ones((7, 3), np.uint8)
_FLOW = {"winSize": (9, 9), "maxLevel": 2, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.05)}


class Blob(NamedTuple):
    box: Box
    contour: Array
    flow: Array  # pixels from the middle frame to the latest
    solidity: float  # the share of the box that it fills
    coherence: float  # 1 when all of it moves one way


def region_side(width: int, height: int) -> int:
    """The paper's greatest common divisor, bounded: it is 1 for some sizes and the whole frame for others."""
    return min(max(math.gcd(width, height), _SMALLEST_REGION), _LARGEST_REGION)


def find_blobs(difference: Difference) -> list[Blob]:
    changed = difference.changed
    if cv2.countNonZero(changed) < _SMALLEST_SEED or not (seeds := _without_specks(changed)).any():
        return []
    flow = lucas_kanade(difference, _touched_regions(seeds) & cv2.dilate(difference.recently_changed, None))
    flowing = cv2.resize(flow.any(axis=2).view(np.uint8), None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_NEAREST)
    flowing = flowing[: seeds.shape[0], : seeds.shape[1]]
    moving = seeds | cv2.morphologyEx(flowing * difference.recently_changed, cv2.MORPH_OPEN, _OPENING)
    moving = cv2.morphologyEx(moving, cv2.MORPH_CLOSE, _CLOSING)
    outlines = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outlines = sorted(outlines, key=cv2.contourArea, reverse=True)[:_MOST_OUTLINES]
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
        real = real[error[real, 0] < _EXPLAINS * error_if_still[real]]
        flow[rows[real], columns[real]] = found[real] - points[real]
    return flow


def _without_specks(mask: Picture) -> Picture:
    count, labels = cv2.connectedComponents(cv2.dilate(mask, None), connectivity=8)
    sizes = np.bincount(labels[mask > 0], minlength=count)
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
    if across < -_WITHIN * min(aw, bw) and down < -_WITHIN * min(ah, bh):
        return True
    opposed = a.flow @ b.flow < -_OPPOSED
    both_whole = ah > _WHOLE * aw and bh > _WHOLE * bw and _SHORTER < ah / bh < _TALLER and min(aw, bw) > _THINNEST
    stacked = across < 0 and down < _GAP_DOWN * height and height < _SLIM * width and not both_whole
    slivers = min(aw / ah, bw / bh) < 1 / _SLIM  # the two sides of one plain coat
    beside = down < 0 and across < _GAP_ACROSS * height and width < (_COAT_WIDE if slivers else _ONE_WIDE) * height
    return not opposed and (stacked or beside)


def _split(blob: Blob, filled: Picture, flow: Array) -> list[Blob]:
    """Two people side by side leave a dip between their heads."""
    x, y, width, height = map(int, blob.box)
    if width < _TWO_WIDE * height or width < 2 * _THINNEST:
        return [blob]
    skyline = np.maximum.accumulate(filled[y : y + height, x : x + width] > 0).sum(axis=0)
    cut = width // 4 + int(skyline[width // 4 : width - width // 4].argmin())
    if skyline[cut] > min(skyline[:cut].max(), skyline[cut:].max()) - max(_DIP * height, 2):
        return [blob]
    halves = [_blob(filled, flow, box) for box in ((x, y, cut, height), (x + cut, y, width - cut, height))]
    upright = [half for half in halves if half and _UPRIGHT < half.box[3] / half.box[2] < _SLIMMEST]
    return upright if len(upright) == 2 else [blob]
