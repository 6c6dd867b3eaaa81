"""Keeps the target at one size. Zooming in too far loses people, so it is capped, and in any doubt it backs out."""

import math

from wisecam_core import Observation
from wisecam_core.geometry import to_plane
from wisecam_policy.alpha_beta import AlphaBetaFilter
from wisecam_policy.glimpse import Glimpse
from wisecam_policy.in_flight import InFlight

_GAIN = 4.0  # 1/s
_FASTEST_IN, _FASTEST_OUT = 0.6, 1.2  # of the magnification's logarithm, a second
_WAKES_AT, _RESTS_AT = 0.06, 0.02  # likewise, of the error
_SIZE_MEMORY = 0.2  # s
_DOUBTFUL = 0.45  # confidence
_UNSEEN_FOR = 0.25  # s
_AT_THE_EDGE, _CENTRED = 0.9, 0.5  # of the half-view
_CALM_FOR = 0.5  # s without doubt before it zooms in


class AutoZoom:
    def __init__(self, cap: float, size: float) -> None:
        """`size` is the target's longer side, as a share of the picture's height."""
        self.cap, self.size = cap, size
        self.forget()

    def forget(self) -> None:
        self._pace: AlphaBetaFilter | None = None
        self._in_flight, self._zooming = InFlight(), False
        self._fitting, self._doubted_at = 0.0, -math.inf

    def speed(self, glimpse: Glimpse, observation: Observation, narrowest_view: float) -> float | None:
        if self.cap <= 1:
            return None
        now = math.log(observation.zoom) + self._in_flight.still_to_come(glimpse.time, glimpse.delay)
        error = self._wanted(glimpse, observation, narrowest_view) - now
        self._zooming = abs(error) > (_RESTS_AT if self._zooming else _WAKES_AT)
        fastest_in = _FASTEST_IN if glimpse.time - self._doubted_at > _CALM_FOR else 0.0
        speed = min(max(min(_GAIN, 0.8 / (glimpse.delay + 0.1)) * error, -_FASTEST_OUT), fastest_in) * self._zooming
        self._in_flight.add(glimpse.time, speed)
        return speed

    def _wanted(self, glimpse: Glimpse, observation: Observation, narrowest_view: float) -> float:
        """The magnification's logarithm."""
        zoom, frame = observation.zoom, [math.tan(view / 2) for view in glimpse.view]
        if glimpse.centroid is None:
            if self._pace and glimpse.time - self._pace.time <= _UNSEEN_FOR:
                return min(self._fitting, math.log(zoom)) if self._fitting > 0 else 0.0
            self._doubted_at = glimpse.time
            return 0.0
        middle, outer = to_plane(glimpse.gaze, glimpse.centroid), to_plane(glimpse.gaze, glimpse.boundary)
        size = (
            observation.size or max(abs(edge - centre) for edge, centre in zip(outer, middle, strict=True)) / frame[1]
        )
        share = 1 - math.exp((self._pace.time - glimpse.time) / _SIZE_MEMORY) if self._pace else 1.0
        self._fitting += share * (math.log(zoom * self.size / max(size, 1e-3)) - self._fitting)
        self._pace = self._pace or AlphaBetaFilter(glimpse.time, glimpse.centroid, memory=0.3)
        self._pace.update(glimpse.time, glimpse.centroid)
        if observation.confidence < _DOUBTFUL or any(
            abs(edge) > _AT_THE_EDGE * side for edge, side in zip(outer, frame, strict=True)
        ):
            self._doubted_at = glimpse.time
            return max(math.log(zoom) - 0.4, 0.0)
        # Someone who stops or turns back must still be in the picture when the head hears of it.
        needed = max(narrowest_view, 2 * math.hypot(*self._pace.rate) * (2 * glimpse.delay + 0.1), 1e-3)
        most = min(self.cap, zoom * frame[0] / math.tan(min(needed, 3.0) / 2))
        if any(abs(centre) > _CENTRED * side for centre, side in zip(middle, frame, strict=True)):
            most = min(most, zoom)
        return max(min(self._fitting, math.log(most)), 0.0)
