"""The head's side of Pelco-D."""

import math
from collections.abc import Collection

from wisecam_sim.wire.mechanics import Mechanics, magnification, speed


class PelcoHead:
    def __init__(self, mechanics: Mechanics, address: int, quirks: Collection[str]) -> None:
        self._mechanics, self._address, self._cheap = mechanics, address, "no_position" in quirks
        self._heard = bytearray()

    def hear(self, data: bytes, now: float) -> list[bytes]:
        replies = []
        for byte in data:
            self._heard = self._heard[-6:] + bytes([byte])
            if len(self._heard) == 7:
                sync, address, _, command, high, low, check = self._heard
                if (sync, address, check) == (0xFF, self._address, sum(self._heard[1:6]) & 0xFF):
                    self._heard, reply = bytearray(), self._answer(command, high, low, now)
                    replies += [] if self._cheap else [reply or bytes([0xFF, address, 0, check])]
        return replies

    def _answer(self, command: int, high: int, low: int, now: float) -> bytes | None:
        head, word = self._mechanics, 256 * high + low
        if command % 2 == 0:
            head.drive(0, ((command >> 2 & 1) - (command >> 1 & 1)) * speed(min(high, 63) / 63), now)
            head.drive(1, ((command >> 3 & 1) - (command >> 4 & 1)) * speed(min(low, 63) / 63), now)
            if command == 0:
                head.lens.stop(now)
        elif command == 0x4F:
            head.lens.zoom_to(magnification(word / 0xFFFF), now)
        elif command in (0x4B, 0x4D) and not self._cheap:  # angles grow to the right, and downward
            head.go(command == 0x4D, -math.radians((word / 100 + 180) % 360 - 180), speed(1.0), now)
        elif command in (0x51, 0x53, 0x55):
            angle = round(-100 * math.degrees(head.angle(command == 0x53, now))) % 36000
            told = round(head.zoom_position(now) * 0xFFFF) if command == 0x55 else angle
            body = [self._address, 0, command + 8, *divmod(told, 256)]
            return bytes([0xFF, *body, sum(body) & 0xFF])
        return None
