"""Keeps glibc from holding on to memory that a small computer needs."""

import ctypes

_LIBC = ctypes.CDLL(None)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_FRAME = 1_500_000  # bytes, at most, of a picture that is worked on


def share_one_heap() -> None:
    """Before any thread starts. Otherwise each keeps its own spare memory, though they all take turns."""
    _LIBC.mallopt(_M_ARENA_MAX, 1)
    _LIBC.mallopt(_M_MMAP_THRESHOLD, _FRAME)  # what is larger is rare, and goes back at once
    _LIBC.mallopt(_M_TRIM_THRESHOLD, 4 * _FRAME)


def give_back_spare_memory() -> None:
    _LIBC.malloc_trim(0)
