"""Pelco-D. Nothing acknowledges a command, so what must not be lost is sent twice."""

from typing import Any

from wisecam_ptz_driver.wire.protocol import Packet, Reply, Steps

_RIGHT, _LEFT, _UP, _DOWN = 0x02, 0x04, 0x08, 0x10
_SET_PAN, _SET_TILT, _SET_ZOOM, _ASK_PAN, _ASK_TILT, _ASK_ZOOM = 0x4B, 0x4D, 0x4F, 0x51, 0x53, 0x55
_ANSWERS: dict[int, Any] = {0x59: "pan", 0x5B: "tilt", 0x5D: "zoom"}
_TURN = 36000  # hundredths of a degree
_LENGTH = 7


class PelcoD:
    top_steps = 0x40, 0x40  # step 1 is the speed 00; turbo is left alone, since heads disagree on its code
    driving_ends_zoom = True

    def __init__(self, address: int = 1) -> None:
        self._address, self._unread = address, b""
        self.ask_pose = [self._packet(_ASK_PAN, awaits="pan"), self._packet(_ASK_TILT, awaits="tilt")]
        self.ask_zoom = self._packet(_ASK_ZOOM, awaits="zoom")._replace(optional=True)

    def greet(self) -> list[Packet]:
        return []

    def drive(self, steps: Steps) -> list[Packet]:
        pan, tilt = steps
        ways = (_LEFT if pan > 0 else _RIGHT if pan else 0) | (_UP if tilt > 0 else _DOWN if tilt else 0)
        packet = self._packet(ways, max(abs(pan) - 1, 0) << 8 | max(abs(tilt) - 1, 0))
        return [packet._replace(endless=True)] if ways else [packet, packet]

    def go_to(self, counts: tuple[int, int], steps: Steps) -> list[Packet]:
        return [self._packet(_SET_PAN, counts[0] % _TURN), self._packet(_SET_TILT, counts[1] % _TURN)]

    def zoom_to(self, counts: int) -> list[Packet]:
        return [self._packet(_SET_ZOOM, counts)]

    def stop_zoom(self) -> list[Packet]:
        return []  # the one stop ends every motion

    def read(self, data: bytes) -> list[Reply]:
        """FF can stand inside a frame, so every place is tried, and the checksum decides."""
        stream, start, replies = self._unread + data, 0, []
        while len(frame := stream[start : start + _LENGTH]) == _LENGTH:
            kind, counts = _ANSWERS.get(frame[3]), int.from_bytes(frame[4:6])
            if kind and frame == self._packet(frame[3], counts).data and (kind == "zoom" or counts < _TURN):
                replies.append(Reply(kind, counts - _TURN if kind != "zoom" and counts >= _TURN // 2 else counts))
                start += _LENGTH
            else:
                start += 1
        self._unread = stream[start:]
        return replies

    def _packet(self, command: int, data: int = 0, awaits: str = "") -> Packet:
        body = bytes([self._address, 0, command]) + data.to_bytes(2)
        return Packet(b"\xff" + body + bytes([sum(body) % 256]), awaits)
