"""The motor and energy model: axes that reach their goals as fast as their limits allow."""

from typing import Any, NamedTuple

import numpy as np

from wisecam_core.arrays import Array

_AT_REST = 1e-6


class Motion(NamedTuple):
    angle: Array
    velocity: Array
    turning: Array  # seconds for which the axis turned
    starts: Array  # from rest, or by reversing
    remaining: Array  # seconds still needed to reach the goal

    def joules(self, move_power: Any, start_energy: Any) -> Array:
        return self.turning * move_power + self.starts * start_energy


def advance(angle: Array, velocity: Array, goal: Array, speed: Any, acceleration: Any, seconds: Any) -> Motion:
    """Move any number of axes along trapezoidal speed profiles. Exact for a step of any length."""
    braking_distance = velocity * np.abs(velocity) / (2 * acceleration)
    side = np.where(goal - angle >= braking_distance, 1.0, -1.0)
    # Mirrored by `side`, every move speeds up, cruises and brakes in the positive direction.
    distance, initial = side * (goal - angle), side * velocity
    peak = np.minimum(speed, np.sqrt(np.maximum(acceleration * distance + initial**2 / 2, 0.0)))
    ramps = (2 * peak**2 - initial**2) / (2 * acceleration)
    rise = np.maximum(peak - initial, 0.0) / acceleration
    cruise = np.maximum(distance - ramps, 0.0) / speed
    total = rise + cruise + peak / acceleration

    turning = np.minimum(seconds, total)
    rising = np.minimum(turning, rise)
    braking = np.maximum(turning - rise - cruise, 0.0)
    travelled = initial * rising + peak * (turning - rising) + acceleration * (rising**2 - braking**2) / 2
    arrived = total <= seconds
    started = (initial < _AT_REST) & (peak > 1e-3) & (initial + acceleration * rising > _AT_REST)
    return Motion(
        angle=np.where(arrived, goal, angle + side * travelled),
        velocity=np.where(arrived, 0.0, side * (initial + acceleration * (rising - braking))),
        turning=turning,
        starts=started.astype(float),
        remaining=total - turning,
    )


def cruise(angle: Array, velocity: Array, wanted: Array, acceleration: float, seconds: float) -> Motion:
    """Bring axes to the `wanted` speeds, and keep those. Exact for a step of any length."""
    ramp = np.abs(wanted - velocity) / acceleration
    ramping = np.minimum(ramp, seconds)
    reached = np.where(ramp <= seconds, wanted, velocity + np.sign(wanted - velocity) * acceleration * ramping)
    return Motion(
        angle=angle + (velocity + reached) / 2 * ramping + reached * (seconds - ramping),
        velocity=reached,
        turning=np.where(wanted != 0, seconds, ramping),
        starts=((reached != 0) & (velocity * reached <= 0)).astype(float),
        remaining=np.where(wanted != 0, np.inf, ramp - ramping),
    )
