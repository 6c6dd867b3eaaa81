"""Just enough RTSP to show one video to FFmpeg's clients, over TCP on loopback."""

import contextlib
import email
import socket
import socketserver
import struct
import threading
from typing import Any

import av

_PAYLOAD = 96  # as FFmpeg numbers it
_NAMES = {"h264": "H264", "hevc": "H265"}
_RTCP = range(200, 205)  # its packets' second bytes
_PATIENCE = 1.0  # s for a client that does not read


class RtspServer(socketserver.ThreadingTCPServer):
    """Encode with `video`, and give the packets to `send`. Each key frame must repeat the parameter sets."""

    daemon_threads = True

    def __init__(self, codec: str, fps: int, size: tuple[int, int], options: dict[str, str]) -> None:
        super().__init__(("127.0.0.1", 0), _Client)
        self.port, self.playing, self.one_writer = self.server_address[1], set[socket.socket](), threading.Lock()
        self._muxer: Any = av.open(self, "w", format="rtp", options={"packetsize": "1400"})
        self.video: Any = self._muxer.add_stream(codec, rate=fps, options=options, width=size[0], height=size[1])
        threading.Thread(target=self.serve_forever, args=[0.2], daemon=True).start()

    @property
    def url(self) -> str:
        return f"rtsp://127.0.0.1:{self.port}/video"

    @property
    def description(self) -> str:
        kind = _NAMES[self.video.codec_context.codec.canonical_name]
        lines = "v=0", "s=WiseCam", "t=0 0", f"m=video 0 RTP/AVP {_PAYLOAD}", f"a=rtpmap:{_PAYLOAD} {kind}/90000"
        return "\r\n".join([*lines, f"a=fmtp:{_PAYLOAD} packetization-mode=1", "a=control:track", ""])

    def send(self, packets: list[Any]) -> None:
        self._framed = bytearray()
        self._muxer.mux(packets)
        with self.one_writer:
            for client in list(self.playing):
                try:
                    client.sendall(self._framed)
                except OSError:
                    self.playing.discard(client)

    def write(self, packet: bytes) -> None:
        """From the muxer."""
        self._framed += struct.pack(">cBH", b"$", packet[1] in _RTCP, len(packet)) + packet

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self._framed = bytearray()
        self._muxer.close()


class _Client(socketserver.StreamRequestHandler):
    server: RtspServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", int(_PATIENCE), 0))
        with contextlib.suppress(OSError):
            while first := self.rfile.read(1):
                if first == b"$":  # a receiver's report
                    self.rfile.read(struct.unpack(">BH", self.rfile.read(3).ljust(3, b"\0"))[1])
                else:
                    self._answer((first + self.rfile.readline()).split()[0])
        self.server.playing.discard(self.request)

    def _answer(self, method: bytes) -> None:
        lines = iter(lambda: self.rfile.readline().strip(), b"")
        body = self.server.description if method == b"DESCRIBE" else ""
        fields = {"CSeq": email.message_from_bytes(b"\n".join(lines))["CSeq"], "Content-Length": len(body)}
        fields |= {"Session": 1, "Transport": "RTP/AVP/TCP;unicast;interleaved=0-1"}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        with self.server.one_writer:
            self.wfile.write(f"RTSP/1.0 200 OK\r\n{head}\r\n{body}".encode())
            if method == b"PLAY":
                self.server.playing.add(self.request)
