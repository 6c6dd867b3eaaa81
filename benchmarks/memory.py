"""How much memory a process holds."""

import os
from pathlib import Path


def own_megabytes(pid: int) -> float:
    """Without mapped libraries: the kernel pages those out at will, which would hide a leak."""
    resident, mapped = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
    return (resident - mapped) * os.sysconf("SC_PAGESIZE") / 1e6
