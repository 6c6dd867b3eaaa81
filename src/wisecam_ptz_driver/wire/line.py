"""One packet at a time, at the pace that a head can take. A newer order replaces one that still waits."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from wisecam_core import WiseCamError
from wisecam_core.back_off import BackOff
from wisecam_ptz_driver.wire.links import Link
from wisecam_ptz_driver.wire.protocol import Codec, Packet, Reply

_ANSWERS_WITHIN = 0.2  # s, beyond the spacing
_TRIES = 3
_REJECTIONS = 20  # of one kind of order, with none taken in between
_log = logging.getLogger(__name__)


class _Sent(NamedTuple):
    subject: str
    packets: list[Packet]  # this one, and the rest of its order
    at: float


class Line:
    def __init__(self, open_link: Callable[[], Link], codec: Codec, spacing: float, name: str) -> None:
        self._open_link, self._codec, self._spacing, self._name = open_link, codec, spacing, name
        self._link: Link | None = None
        self._orders: dict[str, list[Packet]] = {}  # by subject, in the order of their turns
        self._sent: _Sent | None = None
        self._free_at, self._silences, self._back_off = -math.inf, 0, BackOff()
        self._rejections: dict[str, int] = {}
        self.breaks = 0  # times that the link was opened or lost, and all orders with it
        self.on_send: Callable[[str], None] = lambda subject: None

    @property
    def is_open(self) -> bool:
        return self._link is not None

    @property
    def is_up(self) -> bool:
        return self._link is not None and not self._back_off.failures

    def is_busy_with(self, subject: str) -> bool:
        return subject in self._orders or (self._sent is not None and self._sent.subject == subject)

    def order(self, subject: str, packets: list[Packet], urgent: bool = False) -> None:
        if packets:
            self._orders = (
                {subject: packets} | self._orders | {subject: packets} if urgent else self._orders | {subject: packets}
            )

    def tend(self, now: float) -> list[Reply]:
        """Returns the head's answers to questions."""
        try:
            if self._link is None and now >= self._back_off.next_try:
                self._connect()
            if self._link is None:
                return []
            answers = [reply for reply in self._codec.read(self._link.receive()) if self._settle(reply)]
            if self._sent and now - self._sent.at > self._spacing + _ANSWERS_WITHIN:
                self._silences += 1
                if self._silences >= _TRIES:
                    raise TimeoutError("no answer")
                self._go_on(self._sent.packets)
            if self._sent is None and self._orders and now >= self._free_at:
                self._send_next(self._link, now)
            return answers
        except OSError as error:
            self._lose_contact(error, now)
            return []

    def close(self, last_words: list[Packet]) -> None:
        """They are sent even to a head that has been silent: it may be only its answers that are lost."""
        with suppress(OSError):
            self._link = self._link or self._open_link()
            for packet in last_words:
                time.sleep(self._spacing)
                self._link.send(packet.data)
        self._hang_up()

    def _connect(self) -> None:
        self._link, self._silences, self.breaks = self._open_link(), 0, self.breaks + 1
        stop, greeting = self._codec.drive((0, 0)), self._codec.greet()
        # It may still be turning. One that has no address yet cannot answer that first stop.
        first = [Packet(packet.data) for packet in stop] + greeting if greeting else []
        self._orders = {"start": [*first, *stop]}

    def _send_next(self, link: Link, now: float) -> None:
        subject = "start" if "start" in self._orders else next(iter(self._orders))
        self._sent, self._free_at = _Sent(subject, packets := self._orders.pop(subject), now), now + self._spacing
        link.send(packets[0].data)
        self.on_send(subject)
        if not packets[0].awaits:
            self._go_on(packets[1:])

    def _settle(self, reply: Reply) -> bool:
        """Whether it is an answer that is due. One that comes too late would be taken for a later moment's."""
        if (sent := self._sent) is None:
            return False
        awaited = sent.packets[0].awaits
        if reply.kind == "busy":
            self._go_on(sent.packets)
        elif reply.kind in (awaited, "rejected"):
            self._rejections[sent.subject] = (self._rejections.get(sent.subject, 0) + 1) * (reply.kind == "rejected")
            if self._rejections[sent.subject] >= _REJECTIONS:
                raise WiseCamError(f"the head rejects {sent.packets[0].data.hex(' ')}. Run `wisecam calibrate ptz`.")
            self._go_on(sent.packets[1:])
        self._silences = 0
        if sent.subject != "start":
            self.hears()
        return reply.kind in ("pan", "tilt", "zoom") and (reply.kind == "zoom") == (awaited == "zoom")

    def hears(self) -> None:
        """The head is there, as far as can be known."""
        if self._link and self._back_off.failures:
            _log.warning("the head answers again")
            self._back_off.succeeded()

    def _go_on(self, packets: list[Packet]) -> None:
        assert self._sent is not None
        subject, self._sent = self._sent.subject, None
        if packets:
            self._orders.setdefault(subject, packets)

    def _lose_contact(self, error: OSError, now: float) -> None:
        if not self._back_off.failures:
            _log.warning("the head at %s does not answer (%s); waiting for it", self._name, error.strerror or error)
        self._back_off.failed(now)
        self.breaks += self._link is not None
        self._hang_up()

    def _hang_up(self) -> None:
        link, self._link, self._sent, self._orders = self._link, None, None, {}
        with suppress(OSError):
            if link:
                link.close()
