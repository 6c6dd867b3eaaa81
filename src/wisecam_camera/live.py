"""What all real cameras share: a thread that keeps only the newest frame, and reconnects."""

import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

from wisecam_camera.pacing import Fate, Pacer
from wisecam_camera.settings import CameraSettings
from wisecam_core.arrays import Picture
from wisecam_core.back_off import BackOff
from wisecam_vision.intake import RawFrame

_ASKS_EVERY = 0.2  # s, whether it is wanted again
_log = logging.getLogger(__name__)


class Arrival(NamedTuple):
    """A frame's pictures come as functions, so that only those that are used are made."""

    picture: Callable[[int], Picture]  # it may come no larger than that longer side, if that is quicker
    tiny: Callable[[], Picture]  # see `pacing`
    late: float = 0.0  # s


Pictures = Generator[Arrival, None, None]


class Interrupted(Exception):
    """The camera has stopped sending, and may come back. With no text, someone else has already said so."""


class Refused(Interrupted):
    """It is back, but has just refused the password. That is news even in an outage that was named."""


class LiveSource:
    def __init__(
        self,
        stream: Callable[[bool], Pictures],
        settings: CameraSettings,
        clock: Callable[[], float],
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        """`stream` opens the camera; it is told whether that has worked before. It is open while it `is_wanted`."""
        self._stream, self._settings, self._clock, self._is_wanted = stream, settings, clock, is_wanted
        self._newest: tuple[Callable[[int], Picture], float] | None = None
        self._arrived, self._closing = threading.Condition(), threading.Event()
        self._fault: Exception | None = None
        self.pacer, self._stamp = Pacer(settings.fps), -math.inf
        self.longest_side = sys.maxsize  # that is needed
        self.on_unchanged: Callable[[float], None] = lambda stamp: None  # is called on the receiving thread
        self._thread = threading.Thread(target=self._receive, name="receive", daemon=True)
        self._thread.start()

    def read(self) -> RawFrame | None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest or self._fault, timeout=0.5)
            newest, self._newest = self._newest, None
        if self._fault:
            raise self._fault
        if newest is None:
            return None
        picture = newest[0](self.longest_side)
        return RawFrame(picture, newest[1], self._settings.model(*picture.shape[1::-1]))

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=1.0)

    def _receive(self) -> None:
        back_off, has_worked, named = BackOff(), False, False
        while not self._closing.wait(max(back_off.next_try - time.monotonic(), 0.0)):
            if not self._is_wanted():
                self._newest = None
                self._closing.wait(_ASKS_EVERY)
                continue
            try:
                with closing(self._stream(has_worked)) as pictures:
                    for arrival in pictures:
                        if self._closing.is_set() or not self._is_wanted():
                            break
                        has_worked, named = True, False
                        back_off.succeeded()
                        self._offer(arrival)
                    else:
                        raise Interrupted("the video ended")
            except Interrupted as error:
                if str(error) and (not named or isinstance(error, Refused)):
                    named = True
                    _log.warning("%s; waiting for it", error)
                back_off.failed(time.monotonic())
            except Exception as fault:
                self._fault = fault
                return

    def _offer(self, arrival: Arrival) -> None:
        fate = self.pacer.judge(time.monotonic(), arrival.tiny)
        if fate is Fate.SEND or self._newest:  # a frame that still waits is replaced by any newer one
            with self._arrived:
                self._newest = arrival.picture, self._exposure(arrival)
                self._arrived.notify()
        elif fate is Fate.UNCHANGED:
            self.on_unchanged(self._exposure(arrival))

    def _exposure(self, arrival: Arrival) -> float:
        stamp = self._clock() - arrival.late - self._settings.video_delay
        # Only a clock that was set back may make stamps go back.
        self._stamp = self._stamp + 0.001 if -1 < stamp - self._stamp <= 0 else stamp
        return self._stamp
