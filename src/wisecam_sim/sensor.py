"""What a cheap camera and the weather do to a clean picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from wisecam_core import Lens
from wisecam_core.arrays import Array, Picture, Random

_INFRARED = np.tile(np.array([0.1, 0.15, 0.55], np.float32), (3, 1))  # reds turn pale and blues dark
_SHUTTER, _NIGHT_SHUTTER, _READOUT = 1 / 60, 1 / 20, 0.025  # s
_EXPOSURE_SETTLES_IN = 0.8  # s
_MOTH_EVERY, _MOTH_STAYS = 9.0, 2.5  # s


@dataclass(frozen=True)
class Conditions:
    noise: float = 2.5  # grey levels
    shutter: bool = True  # a turn blurs and shears the picture
    auto_exposure: bool = True
    exposure_steps: bool = False
    compression: bool = False  # whose quality jumps with every key frame
    overlay: bool = False  # a clock and a logo, burnt into two corners
    rain: bool = False
    wind: bool = False  # sways the leaves
    night_from: float = math.inf  # s; from then on the picture is grey, noisier, and lit by a lamp that draws moths


ROUGH = Conditions(noise=5.0, exposure_steps=True, compression=True, overlay=True, rain=True, wind=True)


class Sensor:
    def __init__(self, rng: Random, lens: Lens, conditions: Conditions) -> None:
        self._rng, self._conditions = rng, conditions
        # Drawing fresh noise would cost more than the whole scene, so frames take windows of one field.
        grain = rng.standard_normal((lens.height + 128, lens.width + 128, 1), np.float32)
        self._grain = np.repeat(np.round(grain * conditions.noise).astype(np.int16), 3, axis=2)
        self._gains = rng.uniform(0.7, 1.2, 64)
        self._wanted_level: float | None = None
        self._gain, self._time = 1.0, 0.0
        y, x = np.indices((lens.height, lens.width))
        falloff = 1 / (1 + (np.hypot(x - lens.cx, y - lens.cy) / (0.6 * lens.width)) ** 2) ** 2
        self._lamp = cv2.merge([np.uint8(255 * falloff)] * 3)

    def develop(self, picture: Picture, time: float, drift: Array) -> Picture:
        """`drift` is how fast the turn carries the scene across the picture, in pixels a second."""
        conditions, (height, width) = self._conditions, picture.shape[:2]
        night = time >= conditions.night_from
        if conditions.shutter and np.abs(drift).max() > 1:
            picture = _smeared(picture, drift, _NIGHT_SHUTTER if night else _SHUTTER)
        if conditions.rain:
            picture = self._rain(picture)
        if night:
            picture = _moth(cv2.multiply(cv2.transform(picture, _INFRARED), self._lamp, scale=1 / 255), time)
        gain = self._auto_gain(picture, time) if conditions.auto_exposure else 1.0
        if conditions.exposure_steps:
            gain *= self._gains[int(time / 7) % len(self._gains)]
        picture = cv2.convertScaleAbs(picture, alpha=gain)
        for top, left in self._rng.integers(0, 128, (3 if night else 1, 2)):
            picture = cv2.add(picture, self._grain[top : top + height, left : left + width], dtype=cv2.CV_8U)
        if conditions.overlay:
            _burn_in(picture, time)
        if conditions.compression:
            quality = 70 - round(45 * (time / 2 % 1))
            packed = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
            picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
        return picture

    def _auto_gain(self, picture: Picture, time: float) -> float:
        """It keeps the brightness of the first picture."""
        level = float(picture[::8, ::8].mean()) + 1
        self._wanted_level = self._wanted_level or level
        share, self._time = 1 - math.exp(-abs(time - self._time) / _EXPOSURE_SETTLES_IN), time
        self._gain *= (self._wanted_level / level / self._gain) ** share
        return self._gain

    def _rain(self, picture: Picture) -> Picture:
        height, width = picture.shape[:2]
        starts = self._rng.uniform(0, (width, height), (150, 2))
        ends = starts + self._rng.uniform(0.02, 0.07, (150, 1)) * (0.2 * height, height)
        streaked = picture.copy()
        cv2.polylines(streaked, list(np.stack([starts, ends], axis=1).astype(np.int32)), False, (235,) * 3)
        return cv2.addWeighted(picture, 0.55, streaked, 0.45, 0)


def _smeared(picture: Picture, drift: Array, shutter: float) -> Picture:
    height, width = picture.shape[:2]
    lateness = _READOUT * np.array([0.0, 1 / height, -0.5])  # of each row
    picture = cv2.warpAffine(
        picture, np.eye(2, 3) + np.outer(drift, lateness), (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.blur(picture, [min(round(abs(speed) * shutter), width // 8) | 1 for speed in drift.tolist()])


def _moth(picture: Picture, time: float) -> Picture:
    """Close to the lamp, it is a bright streak, out of focus, that loops across the picture."""
    number, since = divmod(time, _MOTH_EVERY)
    if (since := since - (_MOTH_EVERY - _MOTH_STAYS) / 3) < 0 or since > _MOTH_STAYS:
        return picture
    rng, size = np.random.default_rng(abs(int(number))), np.array(picture.shape[1::-1])
    start, heading, paces, phases = rng.uniform(0.2, 0.8, 2), rng.normal(0, 0.2, 2), *rng.uniform(2, 7, (2, 2))
    times = since + np.linspace(0, _NIGHT_SHUTTER, 4)[:, None]
    path = size * (start + heading * times + 0.06 * np.sin(paces * times + phases))
    glow = cv2.polylines(np.zeros_like(picture), [path.astype(np.int32)], False, (210,) * 3, round(size[0] / 40))
    return cv2.add(picture, cv2.blur(glow, (5, 5)))


def _burn_in(picture: Picture, time: float) -> None:
    height, width = picture.shape[:2]
    clock = f"2026-01-01 12:{int(time) // 60 % 60:02}:{int(time) % 60:02}"
    for text, place in ((clock, (8, height // 16)), ("YARD CAM", (round(0.76 * width), round(0.93 * height)))):
        for shade, pen in ((20, 4), (255, 2)):
            pen = max(round(pen * width / 640), 1)
            cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, width / 900, (shade,) * 3, pen, cv2.LINE_AA)
    cv2.circle(picture, (round(0.72 * width), round(0.91 * height)), width // 45, (40, 40, 220), cv2.FILLED)
