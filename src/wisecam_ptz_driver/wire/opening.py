"""Opens the line to a head."""

import errno
import socket
from functools import partial

from wisecam_core import WiseCamError
from wisecam_ptz_driver.guard import Guard
from wisecam_ptz_driver.wire.line import Line
from wisecam_ptz_driver.wire.links import Link, SerialLink, SocketLink, SonyLink
from wisecam_ptz_driver.wire.pelco import PelcoD
from wisecam_ptz_driver.wire.protocol import Codec
from wisecam_ptz_driver.wire.settings import WireSettings
from wisecam_ptz_driver.wire.visca import Visca

_HINTS = {
    errno.ENOENT: "Plug it in, or set driver.device. To try without hardware, add --sim (or sim:=true).",
    errno.EACCES: "Run `sudo adduser $USER dialout` and log in again.",
    errno.EAGAIN: "Another program is using it.",
}


def open_link(settings: WireSettings) -> Link:
    if settings.link == "serial":
        return SerialLink(settings.device, settings.baud)
    port = settings.port_or_usual
    if settings.link == "sony":
        return SonyLink(settings.host, port)
    return SocketLink(settings.host, port, socket.SOCK_STREAM if settings.link == "tcp" else socket.SOCK_DGRAM)


def open_line(settings: WireSettings, guarded: bool = True) -> tuple[Codec, Line]:
    serial = settings.link == "serial"
    try:
        if serial:  # a head on the network may still be starting, but a missing port is the user's to mend
            open_link(settings).close()
    except OSError as error:
        hint = _HINTS.get(error.errno or 0, "Is that a serial port?")
        raise WiseCamError(f"cannot open the serial port {settings.device}. {hint}") from None
    codec: Codec = Visca(settings.address, serial) if settings.kind == "visca" else PelcoD(settings.address)
    name = settings.device if serial else settings.host
    return codec, Line(partial(open_link, settings), codec, settings.spacing, name, Guard() if guarded else None)
