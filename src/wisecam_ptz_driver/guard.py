"""A small process that stops a turning head when the one that drives it is killed, suspended or hung.

It has a session of its own, so that neither Ctrl-C nor Ctrl-Z reaches it, and it loads only what its lesson needs.
"""

import math
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

Stop = Callable[[], None]
Lesson = Callable[..., Stop]  # is pickled, and called in the guard with the file descriptors that came with it

_BEAT_EVERY, _LEASE, _LONGEST_SILENCE = 0.1, 0.25, 0.5  # s; so a stop goes out within 0.75 s of a hang
_PAUSES = (0.0, 0.2, 0.4)  # s before each stop: one may be lost, or overtake the last move
_ANSWERS_WITHIN = 60.0  # s; a Pi takes long to load the ONVIF client
_TURNING, _RESTING, _LEARNED = b"T", b"R", b"L"
_LONGEST_MESSAGE = 1 << 16


class Guard:
    """The driving process's end."""

    def __init__(self) -> None:
        self._lock, self._turns, self._closed = threading.RLock(), threading.Event(), False
        self._lesson: tuple[bytes, list[int]] = pickle.dumps(None), []
        self._lease_ends, self._rests_at = -math.inf, math.inf
        self._start()
        threading.Thread(target=self._beat, name="guard", daemon=True).start()

    def teach(self, lesson: Lesson | None, *descriptors: int) -> None:
        """How to stop the head from now on. It returns once the guard is ready to."""
        with self._lock:
            self._lesson = pickle.dumps(lesson), list(descriptors)
            self._turns.clear()
            if not self._has_learned():
                self._restart()

    def turning(self, ends_within: float = math.inf) -> None:
        """Before a move is sent. Unless that ends by itself, `renew` must follow without a break until `resting`."""
        with self._lock:
            self._say(_TURNING)
            self._rests_at = time.monotonic() + ends_within
            self._turns.set()
            self.renew()

    def renew(self, blocks_for: float = 0.0) -> None:
        """The caller is still in charge of the head, and will call again at once or after a wait of that long."""
        self._lease_ends = time.monotonic() + blocks_for + _LEASE

    def resting(self) -> None:
        with self._lock:
            if self._turns.is_set():
                self._turns.clear()
                self._say(_RESTING)

    def stepped_in_at(self) -> float | None:
        """When it stopped the head, on the monotonic clock, if it has since this was last asked."""
        with self._lock, suppress(OSError, ValueError):
            return float(self._channel.recv(_LONGEST_MESSAGE, socket.MSG_DONTWAIT))
        return None

    def close(self) -> None:
        """If the head is not known to rest, the guard tries to stop it before it ends."""
        with self._lock:
            if not self._turns.is_set():
                self._lesson = pickle.dumps(None), []
                self._has_learned()
            self._closed = True
            self._turns.set()
            self._channel.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1.0)

    def _start(self) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _restart(self) -> None:
        self._process.kill()
        self._process.wait()
        self._channel.close()
        self._start()
        if not self._has_learned():
            raise RuntimeError("the guard of the head does not start")

    def _has_learned(self) -> bool:
        with suppress(OSError):
            socket.send_fds(self._channel, [self._lesson[0]], self._lesson[1])
            while _has_news(self._channel, _ANSWERS_WITHIN) and (answer := self._channel.recv(_LONGEST_MESSAGE)):
                if answer == _LEARNED:
                    return True
        return False

    def _say(self, word: bytes) -> None:
        if self._closed:
            return
        try:
            self._channel.send(word, socket.MSG_DONTWAIT)
        except OSError:  # it has died, or has not listened for a long time
            self._restart()
            self._channel.send(word)

    def _beat(self) -> None:
        while self._turns.wait() and not self._closed:
            time.sleep(_BEAT_EVERY)
            with self._lock:
                if (now := time.monotonic()) > self._rests_at:
                    self.resting()
                elif self._turns.is_set() and (now < self._lease_ends or self._rests_at < math.inf):
                    self._say(_TURNING)


def writing(packets: list[bytes], spacing: float, descriptor: int) -> Stop:
    """A lesson. It uses the driver's own connection, since a serial port and many heads allow no second one."""
    return partial(_write, packets, spacing, descriptor)


def _write(packets: list[bytes], spacing: float, descriptor: int) -> None:
    for packet in packets:
        os.write(descriptor, packet)
        time.sleep(spacing)


def _has_news(channel: socket.socket, seconds: float | None) -> bool:
    (poll := select.poll()).register(channel, select.POLLIN)
    return bool(poll.poll(None if seconds is None else 1000 * seconds))


def _stop_head(stop: Stop, is_called_off: Callable[[float], object]) -> None:
    """`is_called_off` waits for the given time."""
    outcome = "the guard has stopped the head"
    for number, pause in enumerate(_PAUSES):
        if number and is_called_off(pause):
            break
        try:
            stop()
        except Exception as error:  # the next try may get through
            outcome = f"the guard may not have stopped the head ({error})"
    with suppress(OSError):
        print(f"WARNING: WiseCam fell silent, and {outcome}", file=sys.stderr, flush=True)


def _keep_guard(channel: socket.socket) -> None:
    stop: Stop | None = None
    turning, held = False, list[int]()
    while True:
        if not _has_news(channel, _LONGEST_SILENCE if turning else None):
            turning = False
            with suppress(OSError):
                channel.send(repr(time.monotonic()).encode(), socket.MSG_DONTWAIT)
            if stop:
                _stop_head(stop, partial(_has_news, channel))
            continue
        try:
            message, descriptors, *_ = socket.recv_fds(channel, _LONGEST_MESSAGE, 1)
        except ConnectionResetError:
            break
        if not message:
            break
        turning = message == _TURNING
        if message not in (_TURNING, _RESTING):
            for descriptor in held:
                os.close(descriptor)
            lesson, held = pickle.loads(message), descriptors
            stop = lesson and lesson(*held)
            with suppress(OSError):
                channel.send(_LEARNED)
    if stop:  # also at rest: the last stop may have been lost
        _stop_head(stop, time.sleep)


if __name__ == "__main__":
    for _number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # systemd and pkill tell all processes at once
        signal.signal(_number, signal.SIG_IGN)
    _keep_guard(socket.socket(fileno=0))
