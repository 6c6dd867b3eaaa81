"""An ONVIF camera as a Gimbal. Its calls have a thread of their own, so the watchdog never waits on the network."""

import contextlib
import threading
import time
from collections.abc import Callable

from wisecam_core import Angles, WiseCamError
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.soap import Rejected, Unreachable
from wisecam_ptz_driver.gimbal import TICKS, Gimbal
from wisecam_ptz_driver.stepper.guarded import GuardedCamera
from wisecam_ptz_driver.stepper.pilot import Pilot
from wisecam_ptz_driver.stepper.settings import StepperSettings

_STEP_EVERY = 0.25  # s


class StepperGimbal(Gimbal):
    ticks = 0.08, 1.0

    def __init__(
        self, settings: StepperSettings, camera: OnvifCamera, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.dead_reckoned = settings.dead_reckoned
        if self.dead_reckoned:  # the tracker must hear of a correction before it asks for the same one again
            self.ticks = self.ticks[0], TICKS[1]
        self._settings, self._camera = settings, camera
        self._speeds: Angles = 0.0, 0.0
        self._pilot = Pilot(settings, camera, clock)
        self._pilot.may_settle = False  # until the first poll
        self._wake, self._closing = threading.Event(), False
        self._fault: Exception | None = None
        self._thread = threading.Thread(target=self._work, name="onvif", daemon=True)
        self._thread.start()

    @property
    def dropped_goals(self) -> int:
        return self._pilot.dropped_goals

    @property
    def responding(self) -> bool:
        return self._pilot.connected

    def turn_at(self, speeds: Angles, now: float) -> None:
        """As a run of short moves: many cameras ignore a speed's size, and some go on turning when we are gone."""
        if not any(self._speeds):
            self._ahead, self._stepped_at = self._pilot.pose(), now - _STEP_EVERY
        self._speeds = speeds

    def zoom_to(self, zoom: float, now: float) -> None:
        self._pilot.zoom_to(zoom)
        self._wake.set()

    def zoom(self, now: float) -> float:
        return self._pilot.zoom()

    def turn_to(self, goal: Angles, now: float) -> None:
        self._speeds = 0.0, 0.0
        self._pilot.turn_to(goal)
        self._wake.set()

    def stop(self, now: float) -> None:
        self._speeds = 0.0, 0.0
        self._pilot.stop()
        self._wake.set()

    def correct(self, offset: Angles, exposed_at: float) -> None:
        self._pilot.correct(offset, exposed_at)

    def poll(self, now: float) -> Angles:
        if self._fault:
            raise self._fault
        self._pilot.may_settle = self.may_settle
        if any(self._speeds) and now - self._stepped_at >= _STEP_EVERY:
            pan, tilt = (angle + speed * _STEP_EVERY for angle, speed in zip(self._ahead, self._speeds, strict=True))
            self._ahead, self._stepped_at = (
                self._settings.clamp((pan, tilt)),
                max(self._stepped_at + _STEP_EVERY, now - 0.1),
            )
            self._pilot.turn_to(self._ahead)
            self._wake.set()
        return self._pilot.pose()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(timeout=4.0)
        self._camera.close()

    def _work(self) -> None:
        try:
            while not self._closing:
                self._wake.clear()
                self._pilot.step()
                self._camera.tend()
                self._wake.wait(0.005 if self._pilot.busy else 1.0 if self._pilot.is_idle else 0.2)
        except Exception as fault:
            self._fault = fault
        if self._pilot.ever_connected:  # even if it has not answered lately: it may still be turning
            with contextlib.suppress(Unreachable, Rejected, WiseCamError):
                self._camera.stop()


def open_stepper(settings: StepperSettings) -> Gimbal:
    if settings.moves == "unknown":
        raise WiseCamError(
            "this camera is not calibrated. Run `wisecam calibrate stepper`, and use the file it writes."
        )
    # Every other kind of move ends by itself.
    kind = GuardedCamera if settings.moves == "continuous" else OnvifCamera
    return StepperGimbal(settings, kind(settings, positions=settings.positions, exclusive=True))
