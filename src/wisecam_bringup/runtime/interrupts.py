"""Ctrl-C before the nodes catch it. A library that is interrupted while it loads can raise anything, or nothing."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ending_at_once(status: int) -> Iterator[None]:
    """While there is nothing yet to stop or to save. The nodes' own handler takes over from this one."""
    usual = signal.getsignal(signal.SIGINT)

    def end(*_: object) -> None:
        os._exit(status)

    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, end)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is end:
            signal.signal(signal.SIGINT, usual)
