"""Two hobby servos on a PCA9685. They report nothing, so the pose is the one last sent."""

import logging
import math
from typing import NamedTuple, Self

from pydantic import model_validator

from wisecam_core import Angles, WiseCamError
from wisecam_core.settings import setting
from wisecam_ptz_driver.gimbal import TICKS, Gimbal
from wisecam_ptz_driver.pca9685 import Bus, Pca9685
from wisecam_ptz_driver.settings import KIND, DriverSettings

_CHECK_EVERY = 0.5  # s between looks at whether the chip has been reset
_log = logging.getLogger(__name__)


class Axis(NamedTuple):
    channel: int
    centre: float  # s of pulse at the angle 0
    seconds_per_radian: float  # negative when inverted
    pulse_range: tuple[float, float]

    def pulse(self, angle: float) -> float:
        return self.centre + angle * self.seconds_per_radian

    def angle(self, pulse: float) -> float:
        return (pulse - self.centre) / self.seconds_per_radian


class ServoSettings(DriverSettings):
    kind: str = setting("servo", KIND)
    # The default pulses allow ±45°, which no servo or bracket minds.
    pan_min_deg: float = setting(-45.0, "Travel limit to the right, degrees", -180, 180)
    pan_max_deg: float = setting(45.0, "Travel limit to the left, degrees", -180, 180)
    emulate: bool = setting(False, "Drive an emulated chip, which turns the virtual camera")
    i2c_bus: int = setting(1, "The N of /dev/i2c-N", 0, 255)
    i2c_address: int = setting(0x40, "The chip's I2C address", 0x40, 0x7F)
    oscillator_mhz: float = setting(25.0, "The chip's real oscillator frequency, MHz", 20, 30)
    release_after: float = setting(0.0, "Rest after which the pulses end, seconds; 0 holds for ever", 0, 3600)
    pan_channel: int = setting(0, "The pan servo's channel", 0, 15)
    tilt_channel: int = setting(1, "The tilt servo's channel", 0, 15)
    pan_inverted: bool = setting(False, "A longer pulse turns right, not left")
    tilt_inverted: bool = setting(False, "A longer pulse turns down, not up")
    pan_trim_deg: float = setting(0.0, "Added to every pan sent, so that 0 is straight ahead, degrees", -90, 90)
    tilt_trim_deg: float = setting(0.0, "Added to every tilt sent, so that 0 is level, degrees", -90, 90)
    pan_us_per_deg: float = setting(11.1, "Pulse change that pans by one degree, microseconds", 2, 30)
    tilt_us_per_deg: float = setting(11.1, "Pulse change that tilts by one degree, microseconds", 2, 30)
    pan_pulse_min_us: float = setting(1000.0, "Shortest pulse for the pan servo, microseconds", 400, 1500)
    pan_pulse_max_us: float = setting(2000.0, "Longest pulse for the pan servo, microseconds", 1500, 2600)
    tilt_pulse_min_us: float = setting(1000.0, "Shortest pulse for the tilt servo, microseconds", 400, 1500)
    tilt_pulse_max_us: float = setting(2000.0, "Longest pulse for the tilt servo, microseconds", 1500, 2600)

    @property
    def devices(self) -> list[str]:
        chip = f"the chip {self.i2c_address:#x} on /dev/i2c-{self.i2c_bus}"
        return [] if self.emulate else [f"channel {one} of {chip}" for one in (self.pan_channel, self.tilt_channel)]

    @model_validator(mode="after")
    def _travel_within_pulses(self) -> Self:
        if self.zoom_max > 1:
            raise ValueError("a servo head has no zoom, so zooms must be [1]")
        if self.pan_channel == self.tilt_channel:
            raise ValueError("pan_channel and tilt_channel must differ")
        for name in ("pan", "tilt"):
            axis = self.axis(name)
            for limit in (f"{name}_min_deg", f"{name}_max_deg"):
                pulse = axis.pulse(math.radians(getattr(self, limit)))
                if not axis.pulse_range[0] - 1e-9 <= pulse <= axis.pulse_range[1] + 1e-9:
                    raise ValueError(
                        f"{limit} needs a pulse of {pulse * 1e6:.0f} µs, outside {name}_pulse_min_us to "
                        f"{name}_pulse_max_us. Narrow the travel, or widen the pulses if the servo allows it."
                    )
        return self

    def axis(self, name: str) -> Axis:
        channel, inverted, trim, scale, shortest, longest = (
            getattr(self, f"{name}_{field}")
            for field in ("channel", "inverted", "trim_deg", "us_per_deg", "pulse_min_us", "pulse_max_us")
        )
        per_degree = scale * 1e-6 * (-1 if inverted else 1)
        return Axis(channel, 1500e-6 + trim * per_degree, math.degrees(per_degree), (shortest * 1e-6, longest * 1e-6))


class ServoGimbal(Gimbal):
    """Left to itself a servo jumps at full power, so the pulses are ramped along the motor model."""

    ticks = TICKS[0], 0.5

    def __init__(self, settings: ServoSettings, bus: Bus) -> None:
        self._settings = settings
        self._axes = settings.axis("pan"), settings.axis("tilt")
        self._chip = Pca9685(bus, settings.i2c_address, settings.oscillator_mhz * 1e6)
        self._ramp = settings.model()
        self._sent: list[float | None] = []
        self._checked_at = self._moved_at = -math.inf
        self._failing = False
        try:
            self._take_over()
        except OSError as error:
            raise WiseCamError(
                f"no PCA9685 answers at {settings.i2c_address:#x} on /dev/i2c-{settings.i2c_bus} ({error.strerror}). "
                f"Check its power and wiring; `i2cdetect -y {settings.i2c_bus}` lists what is there."
            ) from None

    def _take_over(self) -> None:
        """Start from the pulses that an earlier run left, so that the head does not jump."""
        if self._chip.is_set_up():
            pose = list(self._settings.home)
            for index, axis in enumerate(self._axes):
                if (pulse := self._chip.pulse(axis.channel)) is not None:
                    pose[index] = axis.angle(pulse)
            self._ramp.place(self._settings.clamp((pose[0], pose[1])))

    @property
    def responding(self) -> bool:
        return not self._failing

    def turn_to(self, goal: Angles, now: float) -> None:
        self._ramp.turn_to(goal, now)

    def turn_at(self, speeds: Angles, now: float) -> None:
        self._ramp.turn_at(speeds, now)

    def stop(self, now: float) -> None:
        self._ramp.stop(now)

    def poll(self, now: float) -> Angles:
        if not self._ramp.at_rest:
            self._moved_at = now
        if (pose := self._ramp.pose(now)) != self._settings.clamp(pose):  # a stalled thread let a speed run on
            self._ramp.place(pose := self._settings.clamp(pose))
        released = 0 < self._settings.release_after < now - self._moved_at
        try:
            self._send([None if released else axis.pulse(pose[index]) for index, axis in enumerate(self._axes)], now)
            self._failing = False
        except OSError as error:
            if not self._failing:
                _log.warning("the PCA9685 does not answer (%s); trying again", error.strerror)
            self._failing, self._sent = True, []
        return pose

    def _send(self, pulses: list[float | None], now: float) -> None:
        if not self._sent or now - self._checked_at > _CHECK_EVERY:
            self._checked_at = now
            if not self._chip.is_set_up():
                self._chip.set_up()
                self._sent = []
        if pulses != self._sent:
            for axis, pulse in zip(self._axes, pulses, strict=True):
                self._chip.send(axis.channel, pulse)
            self._sent = pulses

    def close(self) -> None:
        self._chip.close()
