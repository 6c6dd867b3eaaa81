"""A PCA9685 with two hobby servos, emulated at the level of its registers, behind an SMBus's methods."""

import errno
import math
from collections.abc import Sequence
from dataclasses import dataclass

from wisecam_core import Angles
from wisecam_core.head import ModelledHead
from wisecam_sim.backlash import Backlash

_MODE1, _FIRST_CHANNEL, _LAST_CHANNEL_END, _ALL_CHANNELS, _PRESCALE = 0x00, 0x06, 0x45, 0xFA, 0xFE
_DEAD_BAND = 5e-6  # s of pulse that a servo does not answer
_PLAY, _WOBBLE = math.radians(0.5), math.radians(0.4)
_RESTART, _AUTO_INCREMENT, _SLEEP, _FULL = 0x80, 0x20, 0x10, 0x10


class Pca9685Chip:
    def __init__(self, address: int = 0x40, oscillator: float = 25e6) -> None:
        self._address, self._oscillator = address, oscillator
        self.power_up()

    def power_up(self) -> None:
        self.registers = bytearray(256)
        self.registers[_MODE1], self.registers[0x01], self.registers[_PRESCALE] = 0x11, 0x04, 0x1E
        self.registers[_FIRST_CHANNEL + 3 : _LAST_CHANNEL_END + 1 : 4] = [_FULL] * 16

    def pulse(self, channel: int) -> float | None:
        """The seconds for which a channel is high in each period; None when it sends no pulses."""
        on_low, on_high, off_low, off_high = self.registers[_FIRST_CHANNEL + 4 * channel :][:4]
        if self.registers[_MODE1] & _SLEEP or (on_high | off_high) & _FULL:
            return None
        counts = ((off_high << 8 | off_low) - (on_high << 8 | on_low)) % 4096
        return counts * (self.registers[_PRESCALE] + 1) / self._oscillator

    def read_byte_data(self, address: int, register: int) -> int:
        self._answer(address)
        return self.registers[register]

    def write_byte_data(self, address: int, register: int, value: int) -> None:
        self.write_i2c_block_data(address, register, [value])

    def write_i2c_block_data(self, address: int, register: int, values: Sequence[int]) -> None:
        self._answer(address)
        if len(values) > 32:
            raise ValueError("an SMBus block holds at most 32 bytes")
        for value in values:
            self._store(register, value)
            register += bool(self.registers[_MODE1] & _AUTO_INCREMENT)

    def close(self) -> None:
        """The chip keeps sending its pulses when the bus is closed."""

    def _answer(self, address: int) -> None:
        if address != self._address:
            raise OSError(errno.EREMOTEIO, "Remote I/O error")

    def _store(self, register: int, value: int) -> None:
        if register == _PRESCALE:
            if self.registers[_MODE1] & _SLEEP:
                self.registers[_PRESCALE] = max(value, 3)
        elif _ALL_CHANNELS <= register < _PRESCALE:
            self.registers[_FIRST_CHANNEL + register - _ALL_CHANNELS : _LAST_CHANNEL_END + 1 : 4] = [value] * 16
        else:
            self.registers[register] = value & ~_RESTART if register == _MODE1 else value


@dataclass(frozen=True)
class Servo:
    channel: int
    seconds_per_radian: float = 2000e-6 / math.pi  # of pulse; negative if a longer pulse turns right or down
    centre: float = 1500e-6


class ServoBracket:
    """Where the camera really points, given the chip's pulses."""

    def __init__(self, chip: Pca9685Chip, pan: Servo, tilt: Servo) -> None:
        self._chip, self._servos = chip, (pan, tilt)
        self._head = ModelledHead(speed=math.radians(500), acceleration=math.radians(8000))
        self._backlash, self._goal, self._jolted_at = Backlash(_PLAY), [0.0, 0.0], [-math.inf, -math.inf]

    def true_pose(self, now: float) -> Angles:
        pose = list(self._backlash.follow(self._head.pose(now)))
        for axis, servo in enumerate(self._servos):
            pulse = self._chip.pulse(servo.channel)  # without pulses a servo stays where it is
            if (
                pulse is not None
                and abs(pulse - servo.centre - self._goal[axis] * servo.seconds_per_radian) > _DEAD_BAND
            ):
                self._goal[axis], self._jolted_at[axis] = (pulse - servo.centre) / servo.seconds_per_radian, now
            if (since := now - self._jolted_at[axis]) < 0.6:
                pose[axis] += _WOBBLE * math.exp(-since / 0.12) * math.sin(math.tau * 7 * since)
        self._head.turn_to((self._goal[0], self._goal[1]), now)
        return pose[0], pose[1]
