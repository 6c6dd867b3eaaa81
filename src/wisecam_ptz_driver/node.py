"""The driver node: commands in, joint_states out. The device and the watchdog have a thread of their own."""

import math
import queue
import time
from collections.abc import Callable
from contextlib import suppress

from wisecam.msg import CriticalPoints, HeadState, RotationCommand

from wisecam_core import HOLD
from wisecam_core.claims import claim_devices
from wisecam_core.geometry import nearest_turn
from wisecam_core.messages import BASE_FRAME, pair, to_command, to_seconds
from wisecam_policy.saved_controls import starts_armed
from wisecam_ptz_driver.driver import Driver
from wisecam_ptz_driver.gimbal import TICKS, Gimbal
from wisecam_ptz_driver.joints.settings import JointSettings
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ros import topics
from wisecam_ros.audience import Audience
from wisecam_ros.conversions import from_pose, header, to_time
from wisecam_ros.stage import Stage

_SETTLING = 0.5  # s after a move for which poses still come every tick
_STATE_EVERY = 0.25
_SAME_MOMENT = 0.002  # s


class DriverNode(Stage[DriverSettings]):
    def __init__(
        self,
        settings: type[DriverSettings],
        open_gimbal: Callable[[Stage[DriverSettings]], Gimbal],
        arguments: list[str] | None,
    ) -> None:
        super().__init__("driver", settings, arguments)
        self.closers.enter_context(claim_devices(self.settings.devices))
        # Motors that we drive ourselves go on turning while a simulated clock stands.
        drives_motors = self.settings.devices and not isinstance(self.settings, JointSettings)
        self._time = time.monotonic if drives_motors else self.steady_now
        self._sent: tuple[float, tuple[float, float, float]] | None = None  # the latest stamp, pan, tilt and zoom
        gimbal = open_gimbal(self)
        gimbal.may_settle = starts_armed(self.wiring.saved_as, self.wiring.armed)
        self.listen(topics.CONTROLS, lambda controls: setattr(gimbal, "may_settle", not controls.disarmed))
        self.driver = Driver(gimbal, self.settings, self._time())
        self._commands: queue.SimpleQueue[RotationCommand | None] = queue.SimpleQueue()
        self._halts, self._halted, self._paused = 0, self.now(), False
        self._send_pose, self._send_state = self.sender(topics.JOINT_STATES), self.sender(topics.HEAD_STATE)
        simulated = self.driver.gimbal.true_pose(self._time()) is not None
        self._send_truth = self.sender(topics.TRUE_POSE) if simulated else None
        self.listen(topics.ROTATION_COMMAND, lambda message: self._commands.put(message))
        self.needs(topics.ROTATION_COMMAND)
        if self.driver.gimbal.dead_reckoned:
            self.listen(topics.CRITICAL_POINTS, self._on_points)
        self.work(self._drive)

    def close(self) -> None:
        self.closing.set()
        if hasattr(self, "_commands"):
            self._commands.put(None)
        super().close()

    def _on_points(self, points: CriticalPoints) -> None:
        age = self.now() - to_seconds(points.header.stamp)
        if 0 <= age < self.settings.stale_after and math.isfinite(sum(points.gaze_offset)):
            self.driver.gimbal.correct(pair(points.gaze_offset), self._time() - age)

    def _drive(self) -> None:
        moved_at, reported_at, pose = self._time(), -math.inf, None
        goal, audience = self.driver.goal, Audience(self, [(topics.JOINT_STATES, "tracker|camera")])
        try:
            while not self.closing.is_set():
                busy = self._time() - moved_at < _SETTLING + self.settings.command_delay
                ticks = self.driver.gimbal.ticks
                tick, resting_tick = TICKS if ticks == TICKS or audience.is_there() else ticks
                self._obey_for(tick if busy else resting_tick)
                now = self._time()
                before, pose = pose, self._publish_pose(now)
                moved_at = moved_at if self.driver.meter.at_rest and pose == before else now
                if now - reported_at >= _STATE_EVERY or self.driver.goal != goal:
                    reported_at, goal = now, self.driver.goal
                    self._send_state(self._state())
        finally:
            self.driver.close(self._time())

    def _obey_for(self, seconds: float) -> None:
        """Or until a command that is more than a hold."""
        ends = time.monotonic() + seconds
        with suppress(queue.Empty):
            while (left := ends - time.monotonic()) > 0 and (message := self._commands.get(timeout=left)):
                command, self._paused = to_command(message), message.paused
                self.driver.obey(command, self.now() - to_seconds(message.header.stamp), self._time())
                if command != HOLD:
                    return

    def _publish_pose(self, now: float) -> tuple[float, float, float]:
        stamp, pose, gimbal = self.now(), self.driver.poll(now), self.driver.gimbal
        joints, prefix = (*pose, gimbal.zoom(now)), self.settings.prefix
        if gimbal.pose_age is None:
            return joints
        stamp -= gimbal.pose_age
        then, before = self._sent or (-math.inf, joints)
        if abs(stamp - then) > _SAME_MOMENT:
            self._sent, zoom = (stamp, joints), joints[2] if self.settings.zoom_max > 1 else None
            changes = nearest_turn(pose[0], before[0]) - before[0], pose[1] - before[1], joints[2] - before[2]
            self._send_pose(from_pose(stamp, pose, zoom, prefix, [change / (stamp - then) for change in changes]))
            if self._send_truth and (truth := gimbal.true_pose(now)):
                self._send_truth(from_pose(stamp, truth, gimbal.true_zoom(now), prefix))
        return joints

    def _state(self) -> HeadState:
        settings, usage = self.settings, self.driver.meter.usage
        if self.driver.halts != self._halts:
            self._halts, self._halted = self.driver.halts, self.now()
        return HeadState(
            header=header(self.now(), settings.base_frame or settings.prefix + BASE_FRAME),
            pan_range=settings.pan_range,
            tilt_range=settings.tilt_range,
            home=settings.home,
            speed=settings.speed,
            acceleration=settings.acceleration,
            command_delay=settings.command_delay,
            move_power=settings.move_power,
            start_energy=settings.start_energy,
            dead_reckoned=self.driver.gimbal.dead_reckoned,
            responding=self.driver.gimbal.responding,
            halted=to_time(self._halted),
            zoom_max=float(settings.zoom_max),
            paused=self._paused,
            has_goal=self.driver.goal is not None,
            goal=self.driver.goal or (0.0, 0.0),
            name=", ".join(settings.devices),
            moves=usage.moves,
            travel=usage.travel,
            joules=usage.joules(settings.move_power, settings.start_energy),
        )
