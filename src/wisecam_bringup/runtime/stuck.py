"""Ends a process that spins in native code, so that the launch or the service starts it again.

Fast DDS 2.14 keeps a stale pointer when it gives up a frame of which it has only parts, as when a reader joins over a
lossy link. Taking the next message can then loop for ever, holding Python's lock, so only the kernel can end it.
"""

import faulthandler
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STUCK = signal.SIGVTALRM

# s of CPU time, so that a process that is suspended, starved or swapped out is not taken for stuck
_LONGEST_SPIN = 3.0
_STDERR = 2


@contextmanager
def ending_if_stuck() -> Iterator[None]:
    """Enter it once the nodes have started: loading a large model holds the lock too."""
    over = threading.Event()

    def put_off() -> None:
        while not over.wait(0.2):
            signal.setitimer(signal.ITIMER_VIRTUAL, _LONGEST_SPIN)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    faulthandler.register(STUCK, _STDERR, chain=True)  # says where it was
    signal.setitimer(signal.ITIMER_VIRTUAL, _LONGEST_SPIN)
    (thread := threading.Thread(target=put_off, name="alive", daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
