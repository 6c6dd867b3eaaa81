"""A VISCA or Pelco-D head as a Gimbal. Its pose is the motor model's, set right by each position that it reports."""

import math
from collections.abc import Callable
from functools import partial

from wisecam_core import Angles
from wisecam_core.geometry import nearest_turn
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.wire.line import HALT, START, Line
from wisecam_ptz_driver.wire.protocol import Codec, Packet, Reply, Steps
from wisecam_ptz_driver.wire.settings import WireSettings

_ASK_EVERY, _ASK_AT_REST_EVERY = 0.12, 1.0  # s
_SETTLES = 0.6  # s after the last motion
_REPEAT_EVERY = 1.0  # s; a packet may be lost, and some heads stop unless they are told again
_STOPS_AGAIN_AFTER = (0.3, 0.8, 2.0)  # s; a stop that is lost would leave the head turning
_HEEDS_STOPS_WITHIN = 5.0  # s; a head that moves later than that is being steered by someone else
_ZOOM_SETTLES = 4.0  # s after its model has come to rest, since it may have begun anywhere
_ZOOM_ASKS = 5  # in a row without an answer, after which it is not asked again
_APPROACH = 0.35  # s in which a head without absolute moves would cover the rest of its way
_ARRIVED = math.radians(0.25)
_SURPRISE = math.radians(8.0), math.radians(8.0), 0.3  # of the pan, the tilt and the zoom's logarithm
_AXES = {"pan": 0, "tilt": 1, "zoom": 2}


class WireGimbal(Gimbal):
    def __init__(self, settings: WireSettings, codec: Codec, line: Line) -> None:
        self._settings, self._codec, self._line = settings, codec, line
        self.dead_reckoned = not settings.reports_position
        self._belief, self._lens = settings.model(settings.command_delay), settings.zoom_model(settings.command_delay)
        self._speeds = [settings.speeds(axis, top) for axis, top in enumerate(codec.top_steps)]
        self._signs = [-1 if inverted else 1 for inverted in (settings.pan_inverted, settings.tilt_inverted)]
        self._steps: Steps | None = (0, 0)  # that it is driven at; None while it goes to a position
        self._stops_again: list[float] = []
        self._zoom_order: list[Packet] = []
        self._zoom_asks = 0
        # What each subject's order does to the model once it is sent; it may wait behind other packets.
        self._effects: dict[str, Callable[[float], None]] = {HALT: self._belief.stop}
        self._pursued: Angles | None = None
        self._when_asked = [0.0, 0.0, 0.0]  # what was believed then
        self._doubted: dict[int, float] = {}
        self._located: set[int] = set()
        self._breaks = self._dropped = 0
        self._now = self._moved_at = self._zoomed_at = self._asked_at = self._driven_at = -math.inf
        self._correction: tuple[Angles, float] | None = None
        line.on_send = self._on_send

    @property
    def responding(self) -> bool:
        return self._line.is_up and (self.dead_reckoned or self._located >= {0, 1})

    @property
    def dropped_goals(self) -> int:
        return self._dropped

    def turn_to(self, goal: Angles, now: float) -> None:
        if not self.responding:
            return
        if self._settings.absolute_moves:
            top = math.radians(self._settings.speed_deg)
            if self._steps and any(self._steps):  # a head that does not take the goal must not go on turning
                self._send_drive((0, 0), now)
            self._steps, steps = None, (self._step(0, top) or 1, self._step(1, top) or 1)
            self._line.order("motion", self._codec.go_to(self._settings.to_counts(goal), steps))
            self._effects["motion"] = partial(self._belief.turn_to, goal)
        else:
            self._pursued = goal

    def turn_at(self, speeds: Angles, now: float) -> None:
        self._pursued = None
        self._drive(speeds if self.responding else (0.0, 0.0), now)  # the limits cannot be kept without a pose

    def zoom_to(self, zoom: float, now: float) -> None:
        self._zoom_order = self._codec.zoom_to(round(self._settings.zoom_position(zoom) * self._settings.zoom_counts))
        self._effects["zoom"] = partial(self._lens.zoom_to, zoom)
        self._line.order("zoom", self._zoom_order)

    def zoom(self, now: float) -> float:
        return self._lens.zoom(now)

    def stop(self, now: float) -> None:
        self._pursued, self._zoom_order = None, []
        self._send_drive((0, 0), now)
        self._line.cancel("zoom")
        if not self._lens.at_rest:
            self._line.order("zoom", self._codec.stop_zoom())
        self._effects["zoom"] = self._lens.stop
        if self._codec.driving_ends_zoom:
            self._lens.stop(now)

    def correct(self, offset: Angles, exposed_at: float) -> None:
        self._correction = offset, exposed_at

    def poll(self, now: float) -> Angles:
        if stopped_at := self._line.heed_guard():
            self._belief.stop(stopped_at)
        self._now, pose = now, self._belief.pose(now)
        self._moved_at = self._moved_at if self._belief.at_rest else now
        self._zoomed_at = self._zoomed_at if self._lens.at_rest else now
        if self._pursued:
            self._pursue(self._pursued, pose, now)
        if self._steps and any(self._steps) and now - self._driven_at > _REPEAT_EVERY:
            self._send_drive(self._steps, now)
        elif self._steps == (0, 0) and self._stops_again and now - self._driven_at > self._stops_again[0]:
            self._stops_again.pop(0)
            self._line.order(HALT, self._codec.drive((0, 0)))
        self._ask_or_reckon(now)
        for reply in self._line.tend(now):
            self._heed(reply, now)
        if self._line.breaks != self._breaks:
            self._start_over(now)
        return self._belief.pose(now)

    def close(self) -> None:
        self._line.close([*self._codec.drive((0, 0)), *self._codec.stop_zoom(), *self._codec.drive((0, 0))])

    def _step(self, axis: int, speed: float) -> int:
        """The step nearest to this speed."""
        table = self._speeds[axis]
        return round(math.copysign(min(range(len(table)), key=lambda step: abs(table[step] - abs(speed))), speed))

    def _drive(self, speeds: Angles, now: float) -> None:
        if (steps := (self._step(0, speeds[0]), self._step(1, speeds[1]))) != self._steps:
            self._send_drive(steps, now)
            pan, tilt = (math.copysign(table[abs(step)], step) for table, step in zip(self._speeds, steps, strict=True))
            self._effects["motion"] = partial(self._belief.turn_at, (pan, tilt))

    def _send_drive(self, steps: Steps, now: float) -> None:
        self._stops_again = list(_STOPS_AGAIN_AFTER) if self._steps != (0, 0) or self._stops_again else []
        self._steps, self._driven_at = steps, now
        self._line.cancel(HALT if any(steps) else "motion")
        packets = self._codec.drive((steps[0] * self._signs[0], steps[1] * self._signs[1]))
        self._line.order("motion" if any(steps) else HALT, packets)

    def _pursue(self, goal: Angles, pose: Angles, now: float) -> None:
        top = math.radians(self._settings.speed_deg)
        seconds = _APPROACH + self._settings.command_delay + top / self._belief.acceleration / 2
        pan, tilt = (
            math.copysign(min(max(abs(there - here) / seconds, table[1]), top), there - here)
            if abs(there - here) > max(_ARRIVED, table[1] * _APPROACH / 2)
            else 0.0
            for there, here, table in zip(goal, pose, self._speeds, strict=True)
        )
        self._drive((pan, tilt), now)
        self._pursued = goal if pan or tilt else None

    def _ask_or_reckon(self, now: float) -> None:
        if self.dead_reckoned:
            if not self._line.is_busy_with(START):
                self._line.hears()
            correction, self._correction = self._correction, None
            if correction and correction[1] > self._moved_at + _SETTLES and math.hypot(*correction[0]) > _ARRIVED:
                self._belief.shift(correction[0])
                self._moved_at = now - _SETTLES / 2  # pictures from before this are already accounted for
                self._dropped += math.hypot(*correction[0]) > 4 * _ARRIVED
            return
        turning, zooming = (now - then < _SETTLES for then in (self._moved_at, self._zoomed_at))
        waited = now - self._asked_at
        due = waited > (_ASK_EVERY if turning or zooming or not self.responding else _ASK_AT_REST_EVERY)
        if due and not self._line.is_busy_with("pose") and not self._line.is_busy_with("magnification"):
            self._asked_at = now
            self._line.order("pose", self._codec.ask_pose)
            if self._settings.zoom_max > 1 and self._zoom_asks < _ZOOM_ASKS and (zooming or not turning):
                self._zoom_asks += self._line.is_up
                self._line.order("magnification", [self._codec.ask_zoom])

    def _on_send(self, subject: str) -> None:
        self._when_asked = [*self._belief.pose(self._now), math.log(self._lens.zoom(self._now))]
        if effect := self._effects.get(subject):
            effect(self._now)
        if (
            self._codec.driving_ends_zoom
            and subject in ("motion", HALT)
            and self._now - self._zoomed_at < _ZOOM_SETTLES
        ):
            self._line.order("zoom", self._zoom_order)

    def _heed(self, reply: Reply, now: float) -> None:
        settings, axis = self._settings, _AXES[reply.kind]
        if axis == 2:
            self._zoom_asks = 0
            told = math.log(settings.magnification(reply.counts / settings.zoom_counts))
        else:
            middle = sum((settings.pan_range, settings.tilt_range)[axis]) / 2
            near = self._when_asked[axis] if axis in self._located else middle
            told = nearest_turn(settings.to_angle(axis, reply.counts), near)
        error = told - self._when_asked[axis]
        if abs(error) > _SURPRISE[axis]:
            # VISCA has no checksum, so a leap is believed only when the next answer bears it out.
            before, self._doubted[axis] = self._doubted.get(axis, math.inf), error
            if abs(error - before) > 0.7 * abs(error):
                self._asked_at = -math.inf
                return
        self._doubted.pop(axis, None)
        if axis == 2:
            self._lens.shift(error if abs(error) > 0.003 else 0.0)
        else:
            self._place(axis, error, now)

    def _place(self, axis: int, error: float, now: float) -> None:
        astray = abs(error) > 4 * _ARRIVED
        # Moved by another hand, or only now found: either way it is not where the policy thinks.
        self._dropped += axis not in self._located or (astray and now - self._moved_at > _SETTLES)
        if astray and self._steps == (0, 0) and self._belief.at_rest and now - self._driven_at < _HEEDS_STOPS_WITHIN:
            self._send_drive((0, 0), now)  # it has not heard any of them
        self._moved_at = now if astray else self._moved_at
        self._located.add(axis)
        self._belief.shift((0.0, error) if axis else (error, 0.0))

    def _start_over(self, now: float) -> None:
        """Each connection begins with a stop."""
        self._breaks, self._dropped, self._located = self._line.breaks, self._dropped + 1, set()
        self._pursued, self._steps = None, (0, 0)
        self._belief.stop(now)
        self._zoom_asks = 0
        if self._settings.zoom_max > 1:
            self.zoom_to(1.0, now)  # whoever was followed is gone, and a lens that cannot be asked is known only there
