"""Two network namespaces joined by a cable that can lose packets or be cut. Needs root, and iproute2."""

from __future__ import annotations

import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

_TUNSETIFF, _TAP_WITHOUT_INFO = 0x400454CA, 0x1002


class Cable:
    """Its near end is in this process's namespace, which must be a private one."""

    def __init__(self) -> None:
        if subprocess.check_output(["ip", "link", "show", "up"]):  # in a new namespace, not even loopback is
            raise SystemExit("start it with `unshare -n`, so that nothing reaches a real network")
        self.loss, self.carried, self._rng = 0.0, 0, random.Random(0)
        self._far = subprocess.Popen(["unshare", "-n", "cat"], stdin=subprocess.PIPE)  # it ends when we do
        self.far_side = ["nsenter", "-t", str(self._far.pid), "-n"]
        while Path(f"/proc/{self._far.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
            time.sleep(0.01)
        self._ends = [_tap("near"), _tap("far")]
        subprocess.run(["ip", "link", "set", "far", "netns", str(self._far.pid)], check=True)
        for number, (where, end) in enumerate((([], "near"), (self.far_side, "far")), 1):
            for command in (
                "link set lo up",
                f"addr add 10.77.0.{number}/24 dev {end}",
                f"link set {end} up",
                f"route add 224.0.0.0/4 dev {end}",
            ):
                subprocess.run([*where, "ip", *command.split()], check=True)
        threading.Thread(target=self._carry, daemon=True).start()

    def _carry(self) -> None:
        while True:
            for end in select.select(self._ends, [], [])[0]:
                with suppress(OSError):
                    packet = os.read(end, 65536)
                    if self._rng.random() >= self.loss:
                        self.carried += os.write(self._ends[end == self._ends[0]], packet)


def _tap(name: str) -> int:
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, _TUNSETIFF, struct.pack("16sH", name.encode(), _TAP_WITHOUT_INFO))
    return tap
