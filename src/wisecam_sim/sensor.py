"""What a cheap camera and the weather do to a clean picture."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from wisecam_core import Lens
from wisecam_core.arrays import Picture, Random

_INFRARED = np.tile(np.array([0.1, 0.15, 0.55], np.float32), (3, 1))  # reds turn pale and blues dark


@dataclass(frozen=True)
class Conditions:
    noise: float = 2.5  # grey levels
    exposure_steps: bool = False
    compression: bool = False  # whose quality jumps with every key frame
    clock: bool = False  # burnt into a corner
    rain: bool = False
    wind: bool = False  # sways the leaves
    night_from: float = math.inf  # s; from then on the picture is grey and noisier


ROUGH = Conditions(noise=5.0, exposure_steps=True, compression=True, clock=True, rain=True, wind=True)


class Sensor:
    def __init__(self, rng: Random, lens: Lens, conditions: Conditions) -> None:
        self._rng, self._conditions = rng, conditions
        # Drawing fresh noise would cost more than the whole scene, so frames take windows of one field.
        grain = rng.standard_normal((lens.height + 128, lens.width + 128, 1), np.float32)
        self._grain = np.repeat(np.round(grain * conditions.noise).astype(np.int16), 3, axis=2)
        self._gains = rng.uniform(0.7, 1.2, 64)

    def develop(self, picture: Picture, time: float) -> Picture:
        conditions, (height, width) = self._conditions, picture.shape[:2]
        night = time >= conditions.night_from
        if conditions.rain:
            picture = self._rain(picture)
        if night:
            picture = cv2.transform(picture, _INFRARED)
        if conditions.exposure_steps:
            picture = cv2.convertScaleAbs(picture, alpha=self._gains[int(time / 7) % len(self._gains)])
        for top, left in self._rng.integers(0, 128, (3 if night else 1, 2)):
            picture = cv2.add(picture, self._grain[top : top + height, left : left + width], dtype=cv2.CV_8U)
        if conditions.clock:
            text = f"2026-01-01 12:{int(time) // 60 % 60:02}:{int(time) % 60:02}"
            cv2.putText(picture, text, (8, height // 16), cv2.FONT_HERSHEY_SIMPLEX, width / 900, (255,) * 3, 2)
        if conditions.compression:
            quality = 70 - round(45 * (time / 2 % 1))
            packed = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
            picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
        return picture

    def _rain(self, picture: Picture) -> Picture:
        height, width = picture.shape[:2]
        starts = self._rng.uniform(0, (width, height), (150, 2))
        ends = starts + self._rng.uniform(0.02, 0.07, (150, 1)) * (0.2 * height, height)
        streaked = picture.copy()
        cv2.polylines(streaked, list(np.stack([starts, ends], axis=1).astype(np.int32)), False, (235,) * 3)
        return cv2.addWeighted(picture, 0.55, streaked, 0.45, 0)
