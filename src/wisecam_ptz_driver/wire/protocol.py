"""What a head's protocol must offer. Steps are signed speeds: positive is left or up, and 0 stands still."""

from typing import Literal, NamedTuple, Protocol

Steps = tuple[int, int]


class Packet(NamedTuple):
    data: bytes
    awaits: str = ""  # the kind of reply that ends it
    optional: bool = False  # a sound head may still ignore or reject it
    endless: bool = False  # the head turns until it is told otherwise


class Reply(NamedTuple):
    kind: Literal["taken", "busy", "rejected", "pan", "tilt", "zoom"]
    counts: int = 0


class Codec(Protocol):
    top_steps: Steps
    driving_ends_zoom: bool
    ask_pose: list[Packet]
    ask_zoom: Packet

    def greet(self) -> list[Packet]: ...
    def drive(self, steps: Steps) -> list[Packet]: ...
    def go_to(self, counts: tuple[int, int], steps: Steps) -> list[Packet]: ...
    def zoom_to(self, counts: int) -> list[Packet]: ...
    def stop_zoom(self) -> list[Packet]: ...

    def read(self, data: bytes) -> list[Reply]:
        """Takes the stream in pieces of any size, and passes over whatever is not a whole reply."""
