"""Surfaces painted by code."""

from dataclasses import dataclass

import cv2
import numpy as np

from wisecam_core.arrays import Array, Random

Colour = tuple[int, int, int]  # blue, green, red
_SIDE = 384


@dataclass(frozen=True)
class Texture:
    pixels: Array
    metres: float | None = None  # after which it repeats; None stretches it over the face


def mottled(rng: Random, colour: Colour, strength: float = 0.05, metres: float = 3.0) -> Texture:
    return Texture(np.array(colour, np.float32) * (1 + strength * _clouds(rng)), metres)


def courses(rng: Random, colour: Colour, joint: Colour, rows: int, columns: int, metres: float) -> Texture:
    """Bricks, slabs or boards: staggered rows, each piece a shade of its own."""
    y, x = np.mgrid[:_SIDE, :_SIDE] / _SIDE
    row = (y * rows).astype(int)
    along = x * columns + rng.uniform(0.3, 0.7, rows).cumsum()[row]
    shades = 1 + rng.normal(0, 0.06, (rows, columns, 1)) + rng.normal(0, 0.012, (rows, columns, 3))
    pixels = np.array(colour, np.float32) * shades[row, along.astype(int) % columns]
    pixels[(y * rows % 1 < 2 * rows / _SIDE) | (along % 1 < 2 * columns / _SIDE)] = joint
    return Texture((pixels * (1 + 0.03 * _clouds(rng))).astype(np.float32), metres)


def panels(rng: Random, frame: Colour, pane: Colour, across: int, down: int) -> Texture:
    """A window, a door or a cupboard."""
    pixels = np.full((_SIDE, _SIDE, 3), frame, np.float32)
    edge = _SIDE // 16
    width, height = (_SIDE - edge) // across, (_SIDE - edge) // down
    for column, row in np.ndindex(across, down):
        left, top = edge + column * width, edge + row * height
        sheen = np.linspace(1.25, 0.8, height - edge)[:, None, None] * rng.uniform(0.9, 1.1)
        pixels[top : top + height - edge, left : left + width - edge] = sheen * pane
    return Texture(pixels)


def pattern(rng: Random, ground: Colour, border: Colour) -> Texture:
    """A rug or a painting."""
    pixels = np.full((_SIDE, _SIDE, 3), ground, np.uint8)
    for _ in range(18):
        colour = np.clip(np.array(ground) + rng.normal(0, 28, 3) + rng.normal(0, 22), 0, 255).tolist()
        centre, radius = rng.integers(0, _SIDE, 2).tolist(), int(rng.integers(15, 70))
        cv2.circle(pixels, centre, radius, colour, -1, cv2.LINE_AA)
    cv2.rectangle(pixels, (0, 0), (_SIDE - 1, _SIDE - 1), border, _SIDE // 10)
    return Texture(pixels.astype(np.float32))


def _clouds(rng: Random) -> Array:
    octaves = [rng.standard_normal((cells, cells), np.float32) for cells in (6, 24, 96)]
    return (
        np.mean([cv2.resize(octave, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC) for octave in octaves], 0)[..., None]
        * 1.5
    )
