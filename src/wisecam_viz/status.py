"""The recent past of a running graph, from which the page, the markers and the diagnostics are made."""

import math
from collections import deque
from typing import Any

from wisecam_core import Angles, Pace
from wisecam_core.controls import NO_VIDEO_AFTER, SetZones
from wisecam_core.diagnosis import ERROR, JOULES, OK, STALE, WARN, WH_A_DAY, Diagnosis
from wisecam_core.messages import pair
from wisecam_detector.detection import NetworkState
from wisecam_viz.daily_use import DailyUse
from wisecam_viz.settings import ViewerSettings

_USAGE_EVERY, _POWER_OVER = 2.0, 30  # s, and samples of those
_BAR = 10  # characters


class Status:
    """Takes the graph's messages. Times are those of a monotonic clock."""

    def __init__(self) -> None:
        self.points: Any = None
        self.head: Any = None
        self.command: Any = None
        self.controls: Any = None
        self.settings, self.zones, self.disk_trouble = ViewerSettings(), SetZones((), ()), ""
        self.is_watched = False  # then no frame is skipped
        self._daily = DailyUse()
        self.goal: Angles | None = None
        self.trail: deque[Angles] = deque(maxlen=300)
        self._frames_at: deque[float] = deque(maxlen=30)
        self._waits: deque[float] = deque(maxlen=29)  # s for each frame, beyond those that were skipped on purpose
        self._head_at = self._decided_at = -math.inf
        self._usage: deque[tuple[float, float, int]] = deque(maxlen=300)

    def has_video(self, now: float) -> bool:
        return bool(self._frames_at) and now - self._frames_at[-1] - self._excused <= NO_VIDEO_AFTER

    @property
    def _excused(self) -> float:
        """Seconds after the latest frame in which the next ones may have been skipped."""
        return 0.0 if self.is_watched else Pace(self.points.patience).silence

    @property
    def is_armed(self) -> bool:
        return not (self.controls and self.controls.disarmed)

    def state(self, now: float) -> str:
        """The policy's, only while that is news and the head can follow it."""
        if not self.is_armed:
            return "disarmed"
        if not self._frames_at:
            trouble = "starting"
        elif not self.has_video(now):
            trouble = "no video"
        elif now - self._head_at > NO_VIDEO_AFTER or not self.head.responding:
            trouble = "no head"
        elif now - self._decided_at - self._excused > NO_VIDEO_AFTER:
            trouble = "no decisions"
        else:
            return str(self.command.state)
        return f"paused, {trouble}" if self.controls and self.controls.paused else trouble

    def on_points(self, points: Any, now: float) -> None:
        if self.points and points.target not in (0, self.points.target):
            self.trail.clear()
        if self.points:
            self._waits.append(max(now - self._frames_at[-1] - self._excused, 0.0))
        self.points = points
        self._frames_at.append(now)
        if points.seen:
            self.trail.append(pair(points.centroid))

    def on_command(self, command: Any, now: float) -> None:
        self.command, self._decided_at = command, now

    def on_head(self, head: Any, now: float) -> None:
        if self.head and head.joules < self.head.joules:  # the driver started afresh
            self._usage.clear()
        self.head, self._head_at, self.goal = head, now, pair(head.goal) if head.has_goal else None
        self._daily.note(head.joules, now)
        if not self._usage or now - self._usage[-1][0] >= _USAGE_EVERY:
            self._usage.append((now, head.joules, head.moves))

    def network_trouble(self) -> str:
        """Why whatever moves is followed, unless the user asked for that."""
        network, fetched = (self.points.network, self.points.fetched) if self.points else ("", 0.0)
        if network == NetworkState.MISSING and fetched:
            bar = ("█" * round(_BAR * fetched)).ljust(_BAR, "░")
            return f"motion alone: fetching the person network {bar} {fetched:.0%}"
        is_lacking = network in (NetworkState.MISSING, NetworkState.DAMAGED)
        return f"motion alone: the person network is {network}" if is_lacking else ""

    def diagnoses(self, now: float) -> list[Diagnosis]:
        frames, usage = self._frames_at, list(self._usage)[-_POWER_OVER:]
        if not self.is_armed:
            video = Diagnosis("video", OK, "disarmed", {})
        elif not self.has_video(now):
            video = Diagnosis("video", STALE, "no frames are being tracked", {})
        else:
            rate, age = (len(frames) - 1) / max(frames[-1] - frames[0], 1e-3), self.points.age
            are_few = len(self._waits) < 4 * sum(self._waits)
            level, message = (WARN, "frames are old") if age > 1.5 else (WARN, "few frames") if are_few else (OK, "ok")
            video = Diagnosis("video", level, message, {"frame rate (1/s)": rate, "frame age (s)": age})
        detector = Diagnosis("detector", WARN if self.network_trouble() else OK, self.network_trouble() or "ok", {})
        if now - self._head_at > NO_VIDEO_AFTER:
            return [video, Diagnosis("driver", STALE, "the driver is silent", {}), detector]
        watts = (usage[-1][1] - usage[0][1]) / max(usage[-1][0] - usage[0][0], 1.0)
        values = {
            "modelled turning power (W)": watts,
            JOULES: self.head.joules,
            WH_A_DAY: sum(self._wh_a_day(now).values()),
            "moves": self.head.moves,
        }
        level, message = (OK, "ok") if self.head.responding else (ERROR, "the head does not answer")
        return [video, Diagnosis("driver", level, message, values), detector]

    def _wh_a_day(self, now: float) -> dict[str, float]:
        return self._daily.wh(self.settings.camera_watts, self.settings.host_watts, now)

    def for_page(self, now: float) -> dict[str, Any]:
        """Angles are in degrees."""
        points, head, controls = self.points, self.head, self.controls
        return {
            "state": self.state(now),
            "troubles": [one.message for one in self.diagnoses(now) if one.level != OK]
            + [self.disk_trouble] * bool(self.disk_trouble),
            "armed": self.is_armed,
            "visit": points.visit if points and points.visit and self.is_armed and self.has_video(now) else None,
            "zones": {"ignore_deg": self.zones.ignore_deg, "start_deg": self.zones.start_deg},
            "wh_a_day": {part: round(wh, 3) for part, wh in self._wh_a_day(now).items()},
            "budget_wh": self.settings.budget_wh or None,
            "paused": bool(controls and controls.paused),
            "economy": controls.economy if controls and controls.uses_economy else None,
            "gaze": _degrees(points.gaze) if points else None,
            "view": _degrees(points.view) if points else None,
            "travel": _degrees([*head.pan_range, *head.tilt_range]) if head else None,
            "trail": [_degrees(direction) for direction in list(self.trail)[::-2]],
            "usage": [(round(then - now), round(joules, 2), moves) for then, joules, moves in self._usage],
        }


def _degrees(angles: Any) -> list[float]:
    return [round(math.degrees(angle), 1) for angle in angles]
