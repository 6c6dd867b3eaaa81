"""The simulator's virtual camera: a place, its people and the weather, rendered for any gaze and time."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from wisecam_core import Angles, Box, Lens
from wisecam_core.arrays import Array, Picture, Random
from wisecam_core.geometry import to_plane
from wisecam_sim.figure import Capsules, Figure
from wisecam_sim.painter import Painter
from wisecam_sim.panorama import Panorama
from wisecam_sim.places import PLACES, Place
from wisecam_sim.props import Prop
from wisecam_sim.sensor import Conditions, Sensor
from wisecam_sim.walks import generate_walks
from wisecam_vision.camera_model import CameraModel

_WALK_SECONDS = 600.0
_FINEST_PANORAMA = 440.0  # pixels a radian; a finer one takes seconds to cast


class Exposure(NamedTuple):
    picture: Picture  # as the lens drew it
    people: dict[int, Box]  # the truth, for scoring only; in the pinhole picture, and they may reach outside it


class VirtualCamera(Protocol):
    model: CameraModel  # at the wide end
    lens: Lens  # its pinhole
    frame_period: float

    def expose(self, time: float, gaze: Angles, zoom: float = 1.0) -> Exposure | None:
        """The view at a time from the start, which must not go back. None when there is no more."""


class Scene:
    def __init__(
        self,
        lens: Lens | CameraModel,
        place: str = "yard",
        people: int | Sequence[Array] = 1,
        seed: int = 0,
        conditions: Conditions = Conditions(),  # noqa: B008
        frame_period: float = 0.1,
        prop: Prop | None = None,
    ) -> None:
        """`people` is how many walk at random, or their walks as (samples, xy) from the lens's foot."""
        self.model = CameraModel(lens) if isinstance(lens, Lens) else lens
        self.lens, self.frame_period = self.model.pinhole, frame_period
        rng = np.random.default_rng(seed)
        self._place = PLACES[place](rng)
        walks = random_walks(rng, self._place, people) if isinstance(people, int) else people
        first_hue = rng.random()
        self.figures = [Figure(rng, walk, first_hue + index / len(walks)) for index, walk in enumerate(walks)]
        self._bodies: list[Figure | Prop] = [*self.figures, *filter(None, [prop])]
        self._bushes = [_Bush(rng, middle) for middle in self._place.bushes]
        self._sensor, self._wind = Sensor(rng, self.model.lens, conditions), conditions.wind
        self._panorama = Panorama(self._place, min(1.3 * self.model.lens.fx, _FINEST_PANORAMA))
        self._aim: tuple[Angles, float] | None = None
        self._time = 0.0

    def expose(self, time: float, gaze: Angles, zoom: float = 1.0) -> Exposure:
        drift, lens = np.zeros(2), self.model.zoomed(zoom)
        if self._aim and time > self._time:
            drift = np.multiply(to_plane(gaze, self._aim[0]), -lens.lens.fx / (time - self._time))
        self._time = time
        if (gaze, zoom) != self._aim:
            self._aim = gaze, zoom
            self._backdrop, ranges = self._panorama.view(lens, gaze)
            self._painter = Painter(lens, gaze, self._place.lens_height, ranges)
            if not self._wind:
                self._draw_bushes(self._backdrop, 0.0)
        picture, people = self._backdrop.copy(), {}
        if self._wind:
            self._draw_bushes(picture, time)
        for index, figure in sorted(enumerate(self._bodies), key=lambda entry: -np.hypot(*entry[1].place(time))):
            if box := self._painter.draw(picture, figure.capsules(time), 0.33 if isinstance(figure, Figure) else 0.0):
                people[index] = box
        return Exposure(self._sensor.develop(picture, time, drift), people)

    def _draw_bushes(self, picture: Picture, time: float) -> None:
        for bush in self._bushes:
            self._painter.draw(picture, bush.capsules(time))


def random_walks(rng: Random, place: Place, count: int) -> list[Array]:
    """The first walker starts near the floor's middle, where a camera at home sees them."""
    half_size = np.array(place.floor_half_size)
    walks = generate_walks(rng, np.tile(half_size, (count, 1)), _WALK_SECONDS, pausing=0.45)
    kept = []
    for index, walk in enumerate(walks):
        striding = np.hypot(*(walk[30:] - walk[:-30]).T) > 0.4 * half_size.min()
        start = 0 if index else int(np.argmax(striding & (np.abs(walk[:-30, 1]) < 1.0)))
        kept.append(np.clip(walk[start:], -half_size - 0.15, half_size + 0.15) + place.floor_middle)
    return kept


class _Bush:
    _LEAVES = 70

    def __init__(self, rng: Random, middle: tuple[float, float, float]) -> None:
        stalks = (
            middle + rng.uniform(-1, 1, (self._LEAVES, 3)) * (0.3, 0.65, 0.55) * rng.random((self._LEAVES, 1)) ** 0.3
        )
        self._ends = stalks[:, None] + rng.normal(0, 0.05, (self._LEAVES, 2, 3))
        self._colours = rng.uniform(0.6, 1.35, (self._LEAVES, 1)) * (62, 138, 84)
        self._phases = rng.normal(0, 0.8, self._LEAVES)

    def capsules(self, time: float) -> Capsules:
        gust = 0.6 + 0.4 * np.sin(0.37 * time)
        sway = gust * (0.09 * np.sin(3.1 * time + self._phases) + 0.03 * np.sin(8.3 * time + 3 * self._phases))
        return Capsules(self._ends + sway[:, None, None] * (0, 1, 0.2), np.full(self._LEAVES, 0.09), self._colours)
