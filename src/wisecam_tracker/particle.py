"""The colour particle filter of the second paper, for a rolling rectangle or a circle. All particles move at once."""

import math

import cv2
import numpy as np

from wisecam_core import Box, WiseCamError
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_around, box_middle, clip_box
from wisecam_tracker.hue_model import HueModel, Pattern
from wisecam_tracker.tracker import Sighting, Tracker
from wisecam_vision.background import BackgroundModel

# A state is x, y, the logarithms of width and height, and the angle.
_X, _Y, _WIDTH, _HEIGHT, _ANGLE = range(5)

_SIGMA = 0.14  # of the Gaussian that turns the distance d into a weight
_CONTRAST = 0.5  # how much of d² a lack of contrast with the surroundings makes
_STRIDE, _GROWTH, _STRETCH, _ROLL = 0.6, 0.16, 0.05, 0.3  # of the random walk in a second; strides are in sizes
_REFINING, _PACE = 0.4, 0.3  # of that walk, in the second round of a frame; of the target's own step, added to it
_SCOUT_EVERY, _SCOUT_STRIDE = 4, 2.5  # a few range farther, for a sudden start
_WIDENS, _WIDEST_AFTER = 6, 1.5  # strides a second unseen, and s
_LEAST_USUAL, _ALIKE = 0.3, 0.75  # a quality, and the Bhattacharyya coefficient of a detection that is the target
_KEEP, _FIND_AGAIN, _ADAPT = 0.5, 0.68, 0.8  # of the usual quality
_MODEL_MEMORY, _VELOCITY_MEMORY, _USUAL_MEMORY = 4.0, 0.2, 2.0  # s
_SMALLEST = 5.0  # pixels
_SHELTERED_FOR, _COASTS_FOR, _LONGEST_STEP = 3.0, 0.7, 0.5  # s


class ParticleTracker(Tracker):
    """Each frame has two rounds of walking, weighing and resampling: a wide one, and a fine one."""

    is_round = False
    needs_background = False

    _state: Array
    _particles: Array
    _velocity: Array  # pixels a second
    _unseen_for: float

    def __init__(self, hfov: float = math.radians(62), particles: int = 200, seed: int = 0) -> None:
        if not 10 <= particles <= 5000:
            raise WiseCamError(f"particles must be between 10 and 5000, not {particles}")
        super().__init__(hfov)
        self._count, self._seed, self._pattern = particles, seed, Pattern(self.is_round)

    def begin(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float] = (0.0, 0.0)) -> None:
        self._rng, self._picture_width = np.random.default_rng(self._seed), scene.frame.lens.width
        self._place(box, velocity)
        self._model = HueModel(scene.frame.picture, self._state, self._pattern)
        self._usual = max(float(self._quality(scene, self._state[None])[0]), _LEAST_USUAL)

    def resume(self, scene: BackgroundModel, box: Box, velocity: tuple[float, float]) -> None:
        self._place(box, velocity)

    def recognises(self, scene: BackgroundModel, box: Box) -> bool:
        return bool(self._model.compare(scene.frame.picture, self._to_state(box)[None])[0][0] > _ALIKE)

    @property
    def whereabouts(self) -> Box | None:
        return _upright_box(self._state) if self._unseen_for < _SHELTERED_FOR else None

    def follow(self, scene: BackgroundModel) -> Sighting | None:
        seconds = min(scene.elapsed, _LONGEST_STEP)
        self._drift(scene, seconds)
        size = math.exp(self._state[_WIDTH : _HEIGHT + 1].mean())
        stride = _STRIDE * size * math.sqrt(seconds) + _PACE * math.hypot(*self._velocity) * seconds
        stride *= 1 + _WIDENS * min(self._unseen_for, _WIDEST_AFTER)
        walk = np.array([stride, stride, *(np.array([_GROWTH, _STRETCH, _ROLL]) * math.sqrt(seconds))])
        particles = self._particles
        for share in (1.0, _REFINING):
            particles = self._walked(scene, particles, share * walk)
            distances = 1 - self._quality(scene, particles)
            weights = np.exp((distances.min() - distances) / (2 * _SIGMA**2))
            weights /= weights.sum()
            state, weighed = weights @ particles, particles
            particles = particles[np.searchsorted(weights.cumsum()[:-1], self._comb())]
        quality = float(self._quality(scene, state[None])[0]) / self._usual
        if quality < (_FIND_AGAIN if self._unseen_for else _KEEP):
            self._unseen_for += scene.elapsed
            self._velocity *= math.exp(-seconds / _COASTS_FOR)
            return None
        if not self._unseen_for:
            self._velocity += (1 - math.exp(-seconds / _VELOCITY_MEMORY)) * (state - self._state)[:2] / seconds
        self._state, self._particles, self._unseen_for = state, particles, 0.0
        if quality > _ADAPT:
            self._model.adapt(scene.frame.picture, state, seconds / _MODEL_MEMORY)
        self._usual = max(self._usual * (1 + (quality - 1) * seconds / _USUAL_MEMORY), _LEAST_USUAL)
        return self._sighting(scene, min(quality, 1.0), weighed)

    def _place(self, box: Box, velocity: tuple[float, float]) -> None:
        self._state, self._velocity, self._unseen_for = self._to_state(box), np.array(velocity, float), 0.0
        self._particles = np.tile(self._state, (self._count, 1))

    def _to_state(self, box: Box) -> Array:
        sides = np.log(np.maximum(box[2:], _SMALLEST))
        return np.array([*box_middle(box), *([sides.mean()] * 2 if self.is_round else sides), 0.0])

    def _quality(self, scene: BackgroundModel, states: Array) -> Array:
        """1 − d². A histogram alone would fit any small part of a plain object as well as the whole."""
        likeness, contrast = self._model.compare(scene.frame.picture, states)
        return (1 - _CONTRAST) * likeness + _CONTRAST * contrast

    def _drift(self, scene: BackgroundModel, seconds: float) -> None:
        """By the target's own pace, the camera's turn and zoom, and any change of the picture's size."""
        resize, self._picture_width = scene.frame.lens.width / self._picture_width, scene.frame.lens.width
        states = np.vstack([self._state, self._particles])
        states[:, :2] = (states[:, :2] + self._velocity * seconds) * resize
        if scene.is_turning:
            states[:, :2] = cv2.perspectiveTransform(states[None, :, :2], scene.turn)[0]
        states[:, _WIDTH : _HEIGHT + 1] += math.log(resize * scene.growth)
        states[:, :2] = np.clip(states[:, :2], 0, (scene.frame.lens.width, scene.frame.lens.height))
        self._state, self._particles, self._velocity = states[0], states[1:], self._velocity * resize * scene.growth

    def _walked(self, scene: BackgroundModel, particles: Array, deviations: Array) -> Array:
        steps = self._rng.standard_normal(particles.shape) * deviations
        steps[::_SCOUT_EVERY, :2] *= _SCOUT_STRIDE
        if self.is_round:
            steps[:, _HEIGHT:] = 0.0
        steps[:, _WIDTH], steps[:, _HEIGHT] = steps[:, _WIDTH] + steps[:, _HEIGHT], steps[:, _WIDTH] - steps[:, _HEIGHT]
        particles = particles + steps
        sides = particles[:, _WIDTH : _HEIGHT + 1]
        np.clip(sides, math.log(_SMALLEST), math.log(2 * scene.frame.lens.width), out=sides)
        return particles

    def _comb(self) -> Array:
        """Systematic resampling, which adds the least noise of its own."""
        return (np.arange(self._count) + self._rng.random()) / self._count

    def _sighting(self, scene: BackgroundModel, confidence: float, particles: Array) -> Sighting | None:
        box = clip_box(_upright_box(self._state), scene.frame.lens.width, scene.frame.lens.height)
        if min(box[2:]) < 1:
            return None
        shown = np.vstack([self._state, particles])
        shown[:, _WIDTH : _HEIGHT + 1] = np.exp(shown[:, _WIDTH : _HEIGHT + 1])
        x, y, width, height, angle = shown[0].tolist()
        corners = cv2.boxPoints(((x, y), (width, height), math.degrees(angle)))
        angle = (angle + math.pi / 2) % math.pi - math.pi / 2
        return Sighting(box, confidence, (x, y), corners, angle, (width, height), self.is_round, shown[1:])


class CircleTracker(ParticleTracker):
    is_round = True


def _upright_box(state: Array) -> Box:
    """Around the ellipse within the rectangle. One around its corners would swell with every roll."""
    x, y, *sides, angle = state.tolist()
    (width, height), cosine, sine = map(math.exp, sides), math.cos(angle), math.sin(angle)
    return box_around(x, y, math.hypot(width * cosine, height * sine), math.hypot(width * sine, height * cosine))
