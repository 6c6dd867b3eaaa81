"""A walking figure: a skeleton of capsules that swings with the distance walked."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from wisecam_core.arrays import Array, Random
from wisecam_sim.walks import SAMPLE_PERIOD

_STRIDE = 1.35  # m for two steps
_SKINS = ((150, 180, 226), (112, 150, 200), (72, 102, 150), (52, 72, 108))
_HAIRS = ((28, 30, 36), (36, 58, 92), (80, 140, 180), (160, 160, 164))
_TROUSERS = ((110, 70, 42), (52, 48, 46), (96, 122, 140), (78, 78, 84), (56, 84, 66))


class Capsules(NamedTuple):
    ends: Array  # (capsules, 2, xyz)
    radii: Array
    colours: Array


class Figure:
    def __init__(self, rng: Random, walk: Array, hue: float) -> None:
        """`walk` is (samples, xy). At its end the figure walks it backward, and so on for ever."""
        self._walk = np.concatenate([walk, walk[-2::-1]])
        self._size = rng.uniform(0.92, 1.08)
        velocity = cv2.blur(np.gradient(self._walk, SAMPLE_PERIOD, axis=0), (1, 5))
        self._speed = np.hypot(*velocity.T)
        self._distance = np.cumsum(self._speed) * SAMPLE_PERIOD
        # Someone who stands keeps facing the way they came.
        last_walking = np.maximum.accumulate(np.arange(len(velocity)) * (self._speed > 0.25))
        heading = np.unwrap(np.arctan2(velocity[last_walking, 1], velocity[last_walking, 0]))
        self._heading = cv2.blur(heading[:, None], (1, 5))[:, 0]
        tone = np.array([[[hue % 1 * 179, rng.uniform(110, 210), rng.uniform(130, 220)]]], np.uint8)
        self._shirt = cv2.cvtColor(tone, cv2.COLOR_HSV2BGR)[0, 0].astype(float)
        self._skin, self._hair, self._trousers = (rng.choice(colours) for colours in (_SKINS, _HAIRS, _TROUSERS))

    def place(self, time: float) -> Array:
        return self._at(self._walk, time)

    def _at(self, values: Array, time: float) -> Array:
        sample = time / SAMPLE_PERIOD % (len(values) - 1)
        before = int(sample)
        return values[before] + (values[before + 1] - values[before]) * (sample - before)

    def capsules(self, time: float) -> Capsules:
        phase = math.tau * float(self._at(self._distance, time)) / _STRIDE
        vigour = min(float(self._at(self._speed, time)) / 1.1, 1.1)
        parts = [
            ((0, 0, 1.45), (0.01, 0, 1.56), 0.05, self._skin),
            ((0.02, 0, 1.58), (0.02, 0, 1.63), 0.095, self._skin),
            ((-0.02, 0, 1.64), (0.0, 0, 1.665), 0.092, self._hair),
            ((0, -0.06, 0.92), (0, 0.06, 0.92), 0.125, self._trousers),
        ]
        for side in (-1, 1):
            swing, lift = side * vigour * math.sin(phase), vigour * max(side * math.cos(phase), 0)
            hip, shoulder = (0.0, side * 0.09, 0.9), (0.0, side * 0.2, 1.38)
            knee = _hang(hip, 0.42, 0.42 * swing + 0.2 * lift)
            ankle = _hang(knee, 0.42, 0.42 * swing - 0.6 * lift)
            elbow = _hang((0.0, side * 0.24, 1.38), 0.29, -0.4 * swing)
            hand = _hang(elbow, 0.27, 0.25 - 0.5 * swing)
            parts += [
                ((0, side * 0.05, 1.06), (0, side * 0.07, 1.35), 0.125, self._shirt),
                (hip, knee, 0.08, self._trousers),
                (knee, ankle, 0.06, self._trousers),
                (ankle, (ankle[0] + 0.14, ankle[1], ankle[2] - 0.01), 0.048, (38, 38, 42)),
                (shoulder, elbow, 0.052, self._shirt * 0.85),
                (elbow, hand, 0.04, self._skin),
            ]
        starts, stops, radii, colours = (np.array(column, float) for column in zip(*parts, strict=True))
        heading = float(self._at(self._heading, time))
        cosine, sine = math.cos(heading), math.sin(heading)
        turn = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]) * self._size
        ends = np.stack([starts, stops], axis=1) @ turn + (*self.place(time), 0)
        return Capsules(ends, radii * self._size, colours)


def _hang(joint: tuple[float, float, float], length: float, angle: float) -> tuple[float, float, float]:
    return joint[0] + length * math.sin(angle), joint[1], joint[2] - length * math.cos(angle)
