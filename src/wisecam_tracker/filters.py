"""The two correlation filters of the paper's Eq. 3: one for position and one for scale."""

import math

import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_around, box_middle
from wisecam_tracker.features import CELL, gradients, gradients_and_colour, patch
from wisecam_tracker.fourier import Fourier
from wisecam_vision.background import BackgroundModel

_TARGET_CELLS, _SCALE_CELLS = 90, 5.5  # the area for position, and the mean side for scale
_PADDING = 1.55  # of the target's mean side, shared between opposite sides
_SQUATTEST, _SLIMMEST = 0.3, 3.5  # height over width
_SPARE_WIDTH, _SIGMA, _SCALE_SIGMA = 0.3, 0.95, 0.9  # cells of support; cells and rungs of the wanted peaks
_FIRST_ROUNDS, _ROUNDS, _PENALTY, _WARM_START = 6, 2, 0.55, 0.87  # ADMM; shares of the mean power and the last filter
_STEP, _RUNGS = 1.06, np.arange(9) - 4  # the ladder of sizes
_TAPER, _SCALE_WINDOW, _SCALE_RIDGE = 0.7, 1.15, 0.01  # the power of the Hann window; times the box; regularisation


class PositionFilter:
    """Is zero outside the target, yet learns against all of the window, so it does not cling to the background.

    That constraint has no closed form; a few rounds of ADMM meet it, each frame going on from the last.
    """

    def __init__(self, box: Box) -> None:
        aspect = math.sqrt(min(max(box[3] / box[2], _SQUATTEST), _SLIMMEST))
        side = math.sqrt(_TARGET_CELLS)
        self.target_cells = np.array([side / aspect, side * aspect])
        self.cells = 2 * np.round((self.target_cells + _PADDING * side) / 2).astype(int)
        self.size = CELL * int(self.cells[0]), CELL * int(self.cells[1])
        self._shape = int(self.cells[1]), int(self.cells[0])
        x, y = np.meshgrid(*(np.arange(count) - count // 2 for count in self.cells))
        self._taper = np.outer(*(np.hanning(count + 2)[1:-1] ** _TAPER for count in self._shape)).astype(np.float32)
        # Convolving mirrors the filter, which puts its middle half a cell past the window's.
        inside = (np.abs(x - 0.5) <= side / aspect / 2 + _SPARE_WIDTH) & (np.abs(y - 0.5) <= side * aspect / 2)
        self._support = inside.astype(np.float32)
        self._wanted = np.fft.rfft2(np.fft.ifftshift(np.exp(-(x**2 + y**2) / (2 * _SIGMA**2)))).astype(np.complex64)
        self._frequencies = np.meshgrid(np.fft.rfftfreq(self._shape[1]), np.fft.fftfreq(self._shape[0]))
        self.remoteness = ((2 * x / self.cells[0]) ** 2 + (2 * y / self.cells[1]) ** 2).astype(np.float32)
        self._fourier = Fourier(*self._shape)
        self._centring = (1 - np.indices(self._wanted.shape).sum(axis=0) % 2 * 2).astype(np.float32)  # shifts by half
        self._template: Array | None = None

    def window(self, box: Box) -> Box:
        return box_around(*box_middle(box), *(box[2:] * self.cells / self.target_cells).tolist())

    def spectrum(self, picture: Array) -> Array:
        return self._fourier.forward(gradients_and_colour(picture) * self._taper)

    def respond(self, spectrum: Array) -> Array:
        """For each cell, how well the target fits if shifted there from the middle; about 1 at best."""
        return self._fourier.inverse((spectrum * self._filter).sum(axis=0) * self._centring)

    def learn(self, spectrum: Array, shift: tuple[float, float], rate: float) -> None:
        """`shift` is where the target is in this spectrum's window, in cells from the middle."""
        phase = self._frequencies[0] * shift[0] + self._frequencies[1] * shift[1]
        centred = spectrum * np.exp(2j * np.pi * phase).astype(np.complex64)
        rounds = _ROUNDS
        if self._template is None:
            self._template, self._filter, rounds = centred, np.zeros_like(centred), _FIRST_ROUNDS
        self._template += rate * (centred - self._template)
        template, conjugate = self._template, self._template.conj()
        power = (template * conjugate).real.sum(axis=0)
        gain = conjugate / (power + _PENALTY * power.mean() + 1e-6)
        constrained, owed = _WARM_START * self._filter, 0.0
        for _ in range(rounds):
            near = constrained - owed
            free = near + gain * (self._wanted - (template * near).sum(axis=0))
            constrained = self._fourier.forward(self._fourier.inverse(free + owed) * self._support)
            owed = owed + free - constrained
        self._filter = constrained


class ScaleFilter:
    """Correlates along a ladder of sizes."""

    def __init__(self, box: Box) -> None:
        aspect = math.sqrt(min(max(box[3] / box[2], _SQUATTEST), _SLIMMEST))
        self._size = CELL * round(_SCALE_CELLS / aspect), CELL * round(_SCALE_CELLS * aspect)
        self._taper = np.hanning(len(_RUNGS) + 2)[1:-1, None].astype(np.float32)
        self._numerator: Array | None = None

    def spectrum(self, scene: BackgroundModel, box: Box) -> Array:
        (x, y), sizes = box_middle(box), _SCALE_WINDOW * _STEP ** _RUNGS[:, None] * box[2:]
        ladder = np.concatenate([patch(scene, box_around(x, y, *size), self._size) for size in sizes.tolist()])
        features = gradients(ladder).swapaxes(0, 1).reshape(len(_RUNGS), -1)
        return np.fft.rfft(features * self._taper, axis=0)

    def growth(self, spectrum: Array) -> float:
        assert self._numerator is not None
        response = np.fft.irfft((self._numerator * spectrum).sum(axis=1) / (self._power + _SCALE_RIDGE), len(_RUNGS))
        best = int(response[1:-1].argmax()) + 1
        return float(_STEP ** (_RUNGS[best] + vertex(*response[best - 1 : best + 2].tolist())))

    def learn(self, spectrum: Array, growth: float, rate: float) -> None:
        """`growth` is the target's size over that of this spectrum's middle rung."""
        wanted = np.fft.rfft(np.exp(-0.5 * ((_RUNGS - math.log(growth, _STEP)) / _SCALE_SIGMA) ** 2))
        numerator, power = wanted[:, None] * spectrum.conj(), (spectrum * spectrum.conj()).real.sum(axis=1)
        if self._numerator is None:
            self._numerator, self._power = numerator, power
        self._numerator += rate * (numerator - self._numerator)
        self._power += rate * (power - self._power)


def vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three samples peaks, within half a sample of the middle one."""
    curve = before - 2 * peak + after
    return min(max(0.5 * (before - after) / curve, -0.5), 0.5) if curve < 0 else 0.0
