"""The second paper's servo: it turns all the time, at speeds that keep the target in the middle."""

from wisecam_core import Angles, Rig
from wisecam_policy.alpha_beta import AlphaBetaFilter
from wisecam_policy.controller import Controller
from wisecam_policy.glimpse import Glimpse
from wisecam_policy.in_flight import InFlight

_BLIND_PURSUIT = 0.4  # s for which an unseen target is assumed to go on
_WAKES_AT, _RESTS_AT = 0.025, 0.008  # of the view, in a second: a target who stands costs no moves


class SpeedServo(Controller):
    """A speed is `gain` times the error in pixels over the focal length, which is the error as an angle.

    Two things are added for delayed cameras: the error is the one expected when the command acts, and the target's
    own pace is fed forward. `gain` is in 1/s, and is lowered where the delay would not bear it.
    """

    def __init__(self, rig: Rig, gain: float = 6.0) -> None:
        super().__init__(rig)
        self._gain = gain

    def _forget(self) -> None:
        self._pace: AlphaBetaFilter | None = None
        self._in_flight, self._turning = (InFlight(), InFlight()), [False, False]
        self._time_before, self._period = 0.0, 0.1

    def _steer(self, glimpse: Glimpse) -> Angles | None:
        """For those who can take only angles: where the speeds would lead."""
        pace = self._followed(glimpse)
        return pace.at(glimpse.time + glimpse.delay + self._period) if pace else None

    def _speeds(self, glimpse: Glimpse) -> Angles:
        speeds = [0.0, 0.0]
        if pace := self._followed(glimpse):
            # The head takes a while to reach a speed, and holds it for a whole frame.
            lag = glimpse.delay + 0.1 * self.rig.speed / self.rig.acceleration
            gain, soon = min(self._gain, 1 / (lag + self._period)), self.rig.clamp(pace.at(glimpse.time + lag))
            for axis, (low, high) in enumerate((self.rig.pan_range, self.rig.tilt_range)):
                error = soon[axis] - glimpse.gaze[axis] - self._in_flight[axis].still_to_come(glimpse.time, lag)
                rate = pace.rate[axis] if low < soon[axis] < high else 0.0
                urge = (abs(error) + 0.3 * abs(rate)) / glimpse.view[axis]
                self._turning[axis] = urge > (_RESTS_AT if self._turning[axis] else _WAKES_AT)
                speeds[axis] = min(max(rate + gain * error, -self.rig.speed), self.rig.speed) * self._turning[axis]
        for sent, speed in zip(self._in_flight, speeds, strict=True):
            sent.add(glimpse.time, speed)
        return speeds[0], speeds[1]

    def _followed(self, glimpse: Glimpse) -> AlphaBetaFilter | None:
        if self._pace:
            self._period += 0.2 * (min(glimpse.time - self._time_before, 1.0) - self._period)
        self._time_before = glimpse.time
        if glimpse.centroid is not None:
            self._pace = self._pace or AlphaBetaFilter(
                glimpse.time, glimpse.centroid, memory=0.07 + 0.4 * glimpse.delay
            )
            self._pace.update(glimpse.time, glimpse.centroid)
        return self._pace if self._pace and glimpse.time - self._pace.time <= _BLIND_PURSUIT else None
