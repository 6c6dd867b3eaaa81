"""When a visit begins and ends. Events, clips and the learner all go by this."""

from wisecam_core.controls import NO_VIDEO_AFTER

OVER_AFTER = 4.0  # s unseen


class VisitClock:
    """A visit's id is its first frame's steady stamp in milliseconds, so it is new after a restart too."""

    def __init__(self) -> None:
        self.visit = 0  # while nobody is visiting
        self._latest, self._target, self._seen_at, self._stamp = 0, 0, 0.0, 0.0
        self._paused = False

    def note_pause(self, paused: bool) -> None:
        """A pause ends the visit. If they stay, another begins."""
        if paused and not self._paused:
            self.visit = 0
        self._paused = paused

    def update(self, stamp: float, seen: int) -> int:
        """`seen` is the target in this frame, or 0."""
        was_an_outage, self._stamp = stamp - self._stamp > NO_VIDEO_AFTER, stamp
        if was_an_outage or stamp - self._seen_at > OVER_AFTER or seen not in (0, self._target):
            self.visit = 0
        if seen:
            self.visit = self._latest = self.visit or max(round(1000 * stamp), self._latest + 1)
            self._target, self._seen_at = seen, stamp
        return self.visit
