"""Turns goals into whichever moves a camera performs, and keeps the belief of where it points."""

import contextlib
import logging
import math
import threading
from collections.abc import Callable
from typing import Protocol

import numpy as np

from wisecam_core import Angles, WiseCamError
from wisecam_core.back_off import BackOff
from wisecam_core.geometry import nearest_turn
from wisecam_onvif.soap import Rejected, Unreachable
from wisecam_ptz_driver.stepper.settings import StepperSettings

_DEAD_BAND = math.radians(0.9)  # cheap gears have about this much play
_SURPRISE = math.radians(4.0)  # a correction beyond this means that the goal was not reached
_LONGEST_WAY = math.radians(150)  # of one absolute move on a dome
_SETTLES = 0.4  # s after the model's move ends
_CHECK_EVERY, _IDLE_CHECK_EVERY = 2.0, 5.0  # s between looks at whether the camera is there, and where it points
_IDLE_AFTER = 3.0  # s at rest
_RENEW_EVERY = 1.0  # s, for a continuous move that would otherwise time out
_ZOOM_EVERY = 0.25  # s
_TRIES_FOR_HOME = 3
_REJECTIONS = 4  # with no move accepted in between
_log = logging.getLogger(__name__)


class Ptz(Protocol):
    host: str

    def connect(self) -> None: ...
    def position(self) -> tuple[float, float] | None: ...
    def move(self, kind: str, x: float, y: float) -> None: ...
    def zoom_to(self, zoom: float, position: tuple[float, float] | None = None) -> None: ...
    def stop(self) -> None: ...


class Pilot:
    """`step` makes the calls, and may block. Everything else may come from another thread, and never waits on it."""

    def __init__(self, settings: StepperSettings, camera: Ptz, clock: Callable[[], float]) -> None:
        self._settings, self._camera, self._clock = settings, camera, clock
        self._lock, self._back_off = threading.Lock(), BackOff()
        self._belief = settings.model(settings.command_delay)
        self._ramp = max(settings.top_speeds) / self._belief.acceleration  # s
        self._goal, self._wanted_at = settings.home, -math.inf
        self._owed = np.zeros(2, bool)  # the axes that have yet to be sent to the goal
        self._lens, self._zoom_goal = settings.zoom_model(settings.command_delay), 0.0  # 0 while none is owed
        self._zoomed_at = -math.inf
        self._must_stop = False
        self._pulse_ends, self._velocity, self._renewed_at = np.zeros(2), np.zeros(2), 0.0
        self._rests_from = self._checked_at = self._connected_at = -math.inf
        self._tries_for_home = 0
        self._rejections, self._round_trip = 0, 0.0
        self.connected = self.ever_connected = False
        self.dropped_goals = 0
        self.may_settle, self._is_settled = True, False

    @property
    def busy(self) -> bool:
        return self.connected and bool(self._owed.any() or self._velocity.any() or self._zoom_goal)

    @property
    def is_idle(self) -> bool:
        is_ready = self.connected and self._is_settled
        return is_ready and self._clock() > max(self._rests_from, self._connected_at) + _IDLE_AFTER

    def pose(self) -> Angles:
        with self._lock:
            return self._belief.pose(self._clock())

    def turn_to(self, goal: Angles) -> None:
        with self._lock:
            self._owed |= np.not_equal(goal, self._goal) | (goal == self._settings.home)
            self._goal, self._wanted_at, self._tries_for_home = goal, self._clock(), 0

    def zoom(self) -> float:
        with self._lock:
            return self._lens.zoom(self._clock())

    def zoom_to(self, zoom: float) -> None:
        """Every zoom is to a position, and ends by itself."""
        self._zoom_goal = zoom

    def stop(self) -> None:
        with self._lock:
            self._zoom_goal = 0.0
            self._forget_goal()
            self._must_stop = True

    def correct(self, offset: Angles, exposed_at: float) -> None:
        """By what the picture showed at that time. Only a picture of the camera at rest counts."""
        with self._lock:
            if exposed_at > self._rests_from + _SETTLES and not self._velocity.any():
                pose = self._belief.pose(self._clock())
                self._place((pose[0] + offset[0], pose[1] + offset[1]))

    def step(self) -> None:
        if self._clock() < self._back_off.next_try:
            return
        check_every = _IDLE_CHECK_EVERY if self.is_idle else _CHECK_EVERY
        try:
            if not self.connected:
                self._connect()
            elif self._must_stop:
                self._stop()
            elif self.may_settle and not self._is_settled:
                self._settle()
            elif self._zoom_goal and self._clock() - self._zoomed_at > _ZOOM_EVERY and self._between_moves():
                self._zoom()
            elif self._velocity.any():
                self._go_on_pulsing()
            # A relative move starts from wherever the last has got to, so it must wait for that to end.
            elif self._owed.any() and (self._may_be_redirected() or self._clock() >= self._rests_from):
                self._move()
                self._rejections = 0
            elif self._clock() > max(self._rests_from + _SETTLES, self._checked_at + check_every):
                self._check()
        except (Unreachable, Rejected) as error:
            self._rejections += isinstance(error, Rejected) and self.connected
            if self._rejections >= _REJECTIONS:
                raise WiseCamError(f"the camera rejects its orders ({error}). Run `wisecam calibrate` again.") from None
            self._lose_contact(error)

    def _connect(self) -> None:
        if self.ever_connected:  # it may be turning, and a stop may get through where a whole connection does not
            with contextlib.suppress(Unreachable):
                self._camera.stop()
        self._camera.connect()
        self._stop()
        self._check()
        if self._back_off.failures:
            _log.warning("the camera answers again")
        self._back_off.succeeded()
        with self._lock:
            self.connected, self.ever_connected, self.dropped_goals = True, True, self.dropped_goals + 1
            self._forget_goal()
        self._is_settled, self._connected_at = False, self._clock()
        if self.may_settle:
            self._settle()

    def _settle(self) -> None:
        with self._lock:
            self._is_settled = True
            self._zoom_goal = float(self._settings.zoom_max > 1)  # the lens's view is known only from its wide end
            if self._settings.moves == "absolute" and not self._settings.reports_position and not self._owed.any():
                # Nothing else can tell where it is.
                self._goal, self._wanted_at, self._owed[:] = self._belief.pose(self._clock()), self._clock(), True

    def _lose_contact(self, error: Exception) -> None:
        """A move that may have been sent is not sent again: the position or the picture will tell."""
        if not self._back_off.failures:
            _log.warning("the camera at %s does not answer (%s); waiting for it", self._camera.host, error)
        self._back_off.failed(self._clock())
        with self._lock:
            if self._velocity.any():
                self._back_off.next_try = -math.inf
            self.connected, self._velocity = False, np.zeros(2)

    def _forget_goal(self) -> None:
        self._goal, self._owed[:] = (math.nan, math.nan), False

    def _stop(self) -> None:
        with self._lock:
            self._must_stop, self._velocity = False, np.zeros(2)
            self._belief.stop(now := self._clock())
            if self._rests_from > now:
                self._rests_from = now + self._settings.command_delay + self._ramp
        self._camera.stop()
        self._round_trip = self._round_trip or (self._clock() - now) / 2

    def _may_be_redirected(self) -> bool:
        is_far = self._settings.endless and abs(self._goal[0] - self.pose()[0]) > _LONGEST_WAY
        return self._settings.moves == "absolute" and not is_far

    def _between_moves(self) -> bool:
        """On many cameras any order replaces the running one."""
        return not self._velocity.any() and (self._settings.moves == "absolute" or self._clock() >= self._rests_from)

    def _zoom(self) -> None:
        with self._lock:
            goal, self._zoom_goal, self._zoomed_at = self._zoom_goal or 1.0, 0.0, self._clock()
            self._lens.zoom_to(goal, self._zoomed_at)
            turning = self._zoomed_at < self._rests_from and math.isfinite(self._goal[0]) and not self._owed.any()
            position = self._settings.to_position(self._goal) if turning else None
        self._camera.zoom_to(self._settings.zoom_position(goal), position)

    def _check(self) -> None:
        self._checked_at = self._clock()
        if self._settings.reports_position and (position := self._camera.position()):
            with self._lock:
                pan, tilt = self._settings.to_pose(*position)
                if self._settings.endless and self.ever_connected:  # its travel may be more than one turn
                    believed = nearest_turn(pan, self._belief.pose(self._clock())[0])
                    pan = believed if self._is_near_the_travel(believed) else pan
                self._place((pan, tilt))

    def _is_near_the_travel(self, pan: float) -> bool:
        return self._settings.pan_range[0] - _SURPRISE < pan < self._settings.pan_range[1] + _SURPRISE

    def _place(self, pose: Angles) -> None:
        now = self._clock()
        if (change := math.dist(pose, self._belief.pose(now))) > math.radians(0.15):
            self._belief.place(pose)
            self._rests_from = now - _SETTLES / 2  # pictures from before this are already accounted for
        if self._owed.any():
            return
        astray = max(abs(np.subtract(pose, self._goal)))
        if self._goal == self._settings.home and astray > 1.2 * _DEAD_BAND and self._tries_for_home < _TRIES_FOR_HOME:
            self._owed[:], self._wanted_at, self._tries_for_home = True, now, self._tries_for_home + 1
        elif change > _SURPRISE:
            self._forget_goal()
            self.dropped_goals += 1

    def _move(self) -> None:
        settings = self._settings
        with self._lock:
            now, goal, owed = self._clock(), self._goal, self._owed.copy()
            pose, self._owed[:] = self._belief.pose(now), False
            if now - self._wanted_at > settings.stale_after:
                self._forget_goal()
                self.dropped_goals += 1
                return
            turn = np.subtract(goal, pose)
            if settings.moves == "absolute" and settings.endless and abs(turn[0]) > _LONGEST_WAY:
                # It would take the short way round, through what lies beyond the travel limits.
                turn[0] = math.copysign(_LONGEST_WAY, turn[0])
                goal, self._owed[:], self._wanted_at = (pose[0] + float(turn[0]), goal[1]), True, now
            elif settings.moves != "absolute":
                # A pulse cannot end before the camera has answered its start.
                shortest = np.abs(settings.steps) * (self._round_trip if settings.moves == "continuous" else 0.0)
                turn *= owed & (np.abs(turn) > np.maximum(_DEAD_BAND, shortest / 2))
                turn = np.sign(turn) * np.maximum(np.abs(turn), shortest)
                if not turn.any():
                    return
                if settings.moves != "continuous":  # a move is at most 1; the rest follows
                    reach = np.abs(settings.steps) / (self._lens.zoom(now) if settings.moves == "fov" else 1.0)
                    self._owed, turn = np.abs(turn) > reach, np.clip(turn, -reach, reach)
                    self._wanted_at = now
                goal = pose[0] + float(turn[0]), pose[1] + float(turn[1])
            self._belief.turn_to(goal, now)
            seconds = (np.abs(turn) / settings.top_speeds).max() + self._ramp
            self._rests_from = now + settings.command_delay + seconds
        if settings.moves == "absolute":
            self._camera.move("absolute", *settings.to_position(goal))
        elif settings.moves == "continuous":
            self._begin_pulse(turn, now)
        else:
            magnified = self.zoom() if settings.moves == "fov" else 1.0
            self._camera.move(settings.moves, *(turn * magnified / settings.steps).clip(-1, 1).tolist())

    def _begin_pulse(self, turn: np.ndarray, now: float) -> None:
        # What is lost in speeding up is regained in braking, unless the pulse ends before full speed.
        seconds = np.maximum(np.abs(turn / self._settings.steps), np.sqrt(np.abs(turn) / self._belief.acceleration))
        self._pulse_ends, self._rests_from = now + seconds, max(self._rests_from, now + seconds.max() + _SETTLES)
        self._send_velocity(np.sign(turn / self._settings.steps))

    def _go_on_pulsing(self) -> None:
        velocity = self._velocity * (self._clock() < self._pulse_ends)
        if not velocity.any():
            self._velocity = velocity
            self._camera.stop()
        elif (velocity != self._velocity).any() or self._clock() - self._renewed_at > _RENEW_EVERY:
            self._send_velocity(velocity)

    def _send_velocity(self, velocity: np.ndarray) -> None:
        self._velocity, self._renewed_at = velocity, self._clock()
        self._camera.move("continuous", *(velocity + 0.0).tolist())
        self._round_trip += 0.3 * (self._clock() - self._renewed_at - self._round_trip)
