"""Fourier transforms of small real windows. At this size two matrix products beat an FFT several times over."""

import numpy as np

from wisecam_core.arrays import Array


class Fourier:
    """Like NumPy's rfft2 and irfft2 in single precision, for an even number of columns."""

    def __init__(self, rows: int, columns: int) -> None:
        across = np.fft.rfft(np.eye(columns)).astype(np.complex64)
        self._across = across.view(np.float32)  # real and imaginary parts side by side, as complex numbers lie
        self._down = np.fft.fft(np.eye(rows)).astype(np.complex64)
        self._up = self._down.conj() / np.float32(rows)
        unit_spectra = np.eye(2 * across.shape[1]).view(np.complex128)
        self._back = np.fft.irfft(unit_spectra, columns).astype(np.float32)

    def forward(self, windows: Array) -> Array:
        return self._down @ (windows @ self._across).view(np.complex64)

    def inverse(self, spectra: Array) -> Array:
        return (self._up @ spectra).view(np.float32) @ self._back
