"""The PCA9685 PWM chip, over I2C."""

import time
from collections.abc import Sequence
from typing import Protocol

from smbus2 import SMBus

from wisecam_core import WiseCamError

_MODE1, _MODE2, _CHANNEL_0, _PRESCALE = 0x00, 0x01, 0x06, 0xFE
_RESTART, _AUTO_INCREMENT, _SLEEP, _PUSH_PULL, _FULL_OFF = 0x80, 0x20, 0x10, 0x04, 0x1000
_COUNTS = 4096
_SERVO_HZ = 50


class Bus(Protocol):
    def read_byte_data(self, address: int, register: int, /) -> int: ...
    def write_byte_data(self, address: int, register: int, value: int, /) -> None: ...
    def write_i2c_block_data(self, address: int, register: int, values: Sequence[int], /) -> None: ...
    def close(self) -> None: ...


def open_bus(number: int) -> Bus:
    try:
        return SMBus(number)
    except FileNotFoundError:
        raise WiseCamError(
            f"there is no I2C bus /dev/i2c-{number}. On a Raspberry Pi, add `dtparam=i2c_arm=on` to "
            "/boot/firmware/config.txt and reboot. To try without hardware, add --sim (or sim:=true)."
        ) from None
    except OSError as error:
        raise WiseCamError(
            f"cannot open /dev/i2c-{number}: {error.strerror}. "
            "For access, run `sudo adduser $USER i2c` and log in again."
        ) from None


class Pca9685:
    def __init__(self, bus: Bus, address: int, oscillator: float) -> None:
        self._bus, self._address = bus, address
        self._prescale = round(oscillator / (_COUNTS * _SERVO_HZ)) - 1
        self._count = (self._prescale + 1) / oscillator  # seconds

    def is_set_up(self) -> bool:
        """False after a power dip, which leaves the chip asleep."""
        mode = self._bus.read_byte_data(self._address, _MODE1) & (_AUTO_INCREMENT | _SLEEP)
        return mode == _AUTO_INCREMENT and self._bus.read_byte_data(self._address, _PRESCALE) == self._prescale

    def set_up(self) -> None:
        self._bus.write_byte_data(self._address, _MODE1, _AUTO_INCREMENT | _SLEEP)  # the prescale needs sleep
        self._bus.write_byte_data(self._address, _PRESCALE, self._prescale)
        self._bus.write_byte_data(self._address, _MODE1, _AUTO_INCREMENT)
        time.sleep(0.001)  # for the oscillator to settle
        self._bus.write_byte_data(self._address, _MODE1, _AUTO_INCREMENT | _RESTART)
        self._bus.write_byte_data(self._address, _MODE2, _PUSH_PULL)

    def pulse(self, channel: int) -> float | None:
        """The pulse that a channel is sending, in seconds; None if that is none that a servo follows."""
        low, high = (self._bus.read_byte_data(self._address, _CHANNEL_0 + 4 * channel + byte) for byte in (2, 3))
        counts = high << 8 | low
        return counts * self._count if 400e-6 <= counts * self._count <= 2600e-6 else None

    def send(self, channel: int, pulse: float | None) -> None:
        """None releases the servo. One block write, so that the chip never sends half of a change."""
        counts = _FULL_OFF if pulse is None else round(pulse / self._count)
        self._bus.write_i2c_block_data(self._address, _CHANNEL_0 + 4 * channel, [0, 0, counts & 0xFF, counts >> 8])

    def close(self) -> None:
        self._bus.close()
