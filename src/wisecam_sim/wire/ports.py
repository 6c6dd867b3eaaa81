"""Where an emulated head listens."""

import os
import socket
import tty
from contextlib import suppress
from typing import Any


class Terminal:
    def __init__(self) -> None:
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.whereabouts: dict[str, Any] = {"device": os.ttyname(self._theirs)}

    def read(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._ours, 4096)
        return b""

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):
            os.write(self._ours, data)

    def close(self) -> None:
        os.close(self._ours)
        os.close(self._theirs)


class Loopback:
    def __init__(self, stream: bool) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM if stream else socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self._stream, self._talker, self._sender = stream, self._socket, None
        if stream:
            self._socket.listen()
        self.whereabouts: dict[str, Any] = {"host": "127.0.0.1", "port": self._socket.getsockname()[1]}

    def read(self) -> bytes:
        with suppress(OSError):
            data, self._sender = self._talker.recvfrom(4096)
            if data:
                return data
        with suppress(OSError):
            if self._stream:
                talker = self._socket.accept()[0]
                talker.setblocking(False)
                talker.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._hang_up()
                self._talker = talker
                return talker.recv(4096)
        return b""

    def write(self, data: bytes) -> None:
        with suppress(OSError):
            if self._stream:
                self._talker.sendall(data)
            elif self._sender:
                self._talker.sendto(data, self._sender)

    def close(self) -> None:
        self._hang_up()
        self._socket.close()

    def _hang_up(self) -> None:
        if self._talker is not self._socket:
            self._talker.close()
