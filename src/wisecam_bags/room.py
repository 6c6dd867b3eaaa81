"""Recordings stop while the rest of the system still has room: a Pi with a full card does not even boot."""

import errno
import shutil
from pathlib import Path

_RESERVE, _RESERVE_SHARE = 10**9, 0.1  # bytes, or this share of a smaller disk
_TO_BEGIN = 1.2  # reserves, so that recording does not stop and start by turns


class NearlyFull(OSError):
    pass


def check_room(folder: Path, beginning: bool = False) -> None:
    disk = shutil.disk_usage(folder)
    if disk.free < min(_RESERVE, _RESERVE_SHARE * disk.total) * (_TO_BEGIN if beginning else 1):
        raise NearlyFull(errno.ENOSPC, f"the disk is nearly full, with {disk.free / 1e6:.0f} MB left")
