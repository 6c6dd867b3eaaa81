"""The interface of all frame sources."""

from typing import Protocol

from wisecam_vision.intake import RawFrame


class EndOfFrames(Exception):
    """A recording is over."""


class FrameSource(Protocol):
    def read(self) -> RawFrame | None:
        """Waits for the next frame, stamped at its exposure. Returns None if none came within about a second."""

    def close(self) -> None: ...
