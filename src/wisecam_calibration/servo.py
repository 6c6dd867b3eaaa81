"""Calibrates two servos: guided centring, measuring from the picture, and jogging to the bracket's limits."""

from collections.abc import Callable
from functools import partial
from math import degrees, radians
from typing import Any

from wisecam_calibration.capture import Capture
from wisecam_calibration.steering import AXES, DoesNotWork, MoveKind
from wisecam_calibration.survey import Measured, Survey
from wisecam_core import Angles, WiseCamError
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.servo import ServoSettings

_CENTRE, _SHORTEST, _LONGEST = 1500.0, 500.0, 2500.0  # µs
_PLAIN_US_PER_DEG = 11.1
_LEAST_ROOM = 60.0  # µs to each side
_LARGEST_JOG = 10.0  # degrees
_STOPS = (
    (0, "left", "as far left as it may ever turn", "pan_max_deg"),
    (0, "left", "as far right as it may ever turn", "pan_min_deg"),
    (0, "left", "to where it should wait for people", "home_pan_deg"),
    (1, "up", "as far up as it may ever turn", "tilt_max_deg"),
    (1, "up", "as far down as it may ever turn", "tilt_min_deg"),
    (1, "up", "to where it should wait for people", "home_tilt_deg"),
)


def unscaled(given: ServoSettings) -> ServoSettings:
    """The given wiring and speed, with 0 at the centre pulse and every pulse allowed."""
    plain: dict[str, Any] = {"release_after": 0.0}
    for axis in AXES:
        plain |= {f"{axis}_inverted": False, f"{axis}_trim_deg": 0.0, f"{axis}_us_per_deg": _PLAIN_US_PER_DEG}
        plain |= {f"{axis}_min_deg": -90.0, f"{axis}_max_deg": 90.0, f"home_{axis}_deg": 0.0}
    return given.model_copy(update=plain)


class ServoCalibration:
    def __init__(
        self, gimbal: Gimbal, capture: Capture, say: Callable[[str], None], ask: Callable[[str], str] | None
    ) -> None:
        """The gimbal has `unscaled` settings. With nobody to `ask`, the given travel is kept where it is safe."""
        self._gimbal, self._capture, self._say, self._ask = gimbal, capture, say, ask
        self._pulses, self._allowed = [_CENTRE, _CENTRE], [(_SHORTEST, _LONGEST)] * 2
        capture.on_tick = lambda: gimbal.poll(capture.now())

    def run(self, given: ServoSettings) -> tuple[Measured, dict[str, Any]]:
        """It leaves the camera as it found it, or at the home that was jogged to."""
        aim: Angles | None = self._gimbal.poll(self._capture.now())
        try:
            result, aim = self._measure(given), None if self._ask else aim
            return result
        finally:
            if aim:
                self._gimbal.turn_to(aim, self._capture.now())
                self._capture.wait(1.5)

    def _measure(self, given: ServoSettings) -> tuple[Measured, dict[str, Any]]:
        # Measuring keeps to the given travel; only a person who watches may jog beyond it.
        travel = zip(map(given.axis, AXES), (given.pan_range, given.tilt_range), strict=True)
        pulses = ([1e6 * axis.pulse(angle) for angle in limits] for axis, limits in travel)
        self._allowed = [(min(both), max(both)) for both in pulses]
        self._pulses = [min(max(_CENTRE, low), high) for low, high in self._allowed]
        room = min(
            min(pulse - low, high - pulse) for pulse, (low, high) in zip(self._pulses, self._allowed, strict=True)
        )
        if room < _LEAST_ROOM:
            raise WiseCamError("the travel leaves too little room to measure in; widen it around the servos' centres")
        self._nudge(0, 0.0)
        self._capture.wait(1.5)
        if self._ask:
            self._ask("The servos are at their centres. Fit the horns so that the camera looks ahead, and press Enter.")
        survey = Survey(self._capture, given, self._say)
        survey.room = partial(self._room, survey, start := tuple(self._pulses))
        try:
            measured = survey.measure(MoveKind(self._nudge, tiny=20.0, largest=min(300.0, room)))
        except DoesNotWork as error:
            raise WiseCamError(f"{error}. Check that servo's supply and channel.") from None
        survey.put_back()
        scales = [1 / degrees(scale) for scale in measured.scales]  # µs a degree, with their signs
        zeros = [_CENTRE, start[1] - degrees(measured.tilt) * scales[1]]  # the pulses for straight ahead and level
        angles = self._jog(scales, zeros) if self._ask else self._safe_travel(given, scales, zeros)
        found: dict[str, Any] = dict(angles)
        for axis, scale, zero in zip(AXES, scales, zeros, strict=True):
            ends = [zero + angles[f"{axis}_{end}_deg"] * scale for end in ("min", "max")]
            found |= {f"{axis}_inverted": scale < 0, f"{axis}_us_per_deg": abs(scale)}
            found |= {f"{axis}_trim_deg": (zero - _CENTRE) / scale}
            found |= {f"{axis}_pulse_min_us": min(*ends, _CENTRE) - 2, f"{axis}_pulse_max_us": max(*ends, _CENTRE) + 2}
        return measured, found | {"command_delay": min(given.command_delay, measured.delay)}

    def _room(self, survey: Survey, start: tuple[float, ...], axis: int) -> Angles:
        steering = survey.steering
        scale = steering.gearing(axis).scale if steering.has_turned(axis) else radians(1 / _PLAIN_US_PER_DEG)
        low, high = sorted((end - start[axis]) * scale for end in self._allowed[axis])
        return low, high

    def _nudge(self, axis: int, microseconds: float) -> None:
        self._pulses[axis] = min(max(self._pulses[axis] + microseconds, self._allowed[axis][0]), self._allowed[axis][1])
        pan, tilt = (radians((pulse - _CENTRE) / _PLAIN_US_PER_DEG) for pulse in self._pulses)
        self._gimbal.turn_to((pan, tilt), self._capture.now())

    def _safe_travel(self, given: ServoSettings, scales: list[float], zeros: list[float]) -> dict[str, float]:
        angles = {}
        for axis, scale, zero in zip(AXES, scales, zeros, strict=True):
            low, high = sorted((getattr(given, f"{axis}_pulse_{end}_us") - zero) / scale for end in ("min", "max"))
            for name in (f"{axis}_min_deg", f"{axis}_max_deg", f"home_{axis}_deg"):
                angles[name] = min(max(getattr(given, name), low), high)
        return angles

    def _jog(self, scales: list[float], zeros: list[float]) -> dict[str, float]:
        assert self._ask is not None
        self._allowed = [(_SHORTEST, _LONGEST)] * 2
        angles: dict[str, float] = {}
        for axis, way, where, name in _STOPS:
            self._say(f"Jog the camera {where}. Stop short of where the bracket binds or the servo hums.")
            while True:
                angles[name] = (self._pulses[axis] - zeros[axis]) / scales[axis]
                answer = self._ask(f"  At {angles[name]:+.0f}°. Degrees {way} (such as 5 or -5), or Enter to keep: ")
                if not answer.strip():
                    if not (fault := _fault(AXES[axis], name, angles)):
                        break
                    self._say(f"  {fault}")
                elif (step := _degrees(answer)) is None:
                    self._say(f"  Type a number from -{_LARGEST_JOG:g} to {_LARGEST_JOG:g}.")
                else:
                    self._nudge(axis, step * scales[axis])
                    self._capture.wait(0.5)
        return angles


def _degrees(answer: str) -> float | None:
    try:
        step = float(answer.replace(",", ".").strip("° "))
    except ValueError:
        return None
    return step if abs(step) <= _LARGEST_JOG else None


def _fault(axis: str, name: str, angles: dict[str, float]) -> str:
    high = angles[f"{axis}_max_deg"]
    if name.endswith("min_deg") and angles[name] >= high:
        return f"That must be below the other limit, {high:+.0f}°."
    if name.startswith("home") and not angles[f"{axis}_min_deg"] <= angles[name] <= high:
        return "Home must lie between the limits."
    return ""
