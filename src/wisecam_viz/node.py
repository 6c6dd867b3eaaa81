"""The viewer node: diagnostics always; the overlay, the markers and the page only while someone watches."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Collection
from typing import TYPE_CHECKING

import cv2
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray
from wisecam.msg import Controls, CriticalPoints, Zones

from wisecam_core import Frame
from wisecam_core.controls import SetZones
from wisecam_core.diagnosis import OK, to_diagnoses
from wisecam_core.messages import pair, to_seconds
from wisecam_ros import topics
from wisecam_ros.controls import ControlClient
from wisecam_ros.conversions import from_diagnoses, from_picture, header, under
from wisecam_ros.inputs import FrameInput, Intake
from wisecam_ros.stage import Stage
from wisecam_viz.annotation import annotate, caption, to_sighting
from wisecam_viz.settings import ViewerSettings
from wisecam_viz.shapes import Shape, shapes
from wisecam_viz.status import Status

if TYPE_CHECKING:
    from wisecam_viz.server import PageServer

_LONGEST_BETWEEN_FRAMES = 1.2  # s


class ViewerNode(Stage[ViewerSettings]):
    def __init__(self, arguments: list[str] | None = None) -> None:
        super().__init__("viewer", ViewerSettings, arguments)
        self._status, self._frames, self._shown_at = Status(), deque[tuple[float, Frame]](maxlen=4), -math.inf
        self._input: FrameInput | None = None
        self.on_change(())
        self._overlays, self._markers = (self.create_publisher(*topic) for topic in (topics.ANNOTATED, topics.MARKERS))
        self._send_diagnostics = self.sender(topics.DIAGNOSTICS)
        self.listen(topics.CRITICAL_POINTS, self._on_points)
        self.listen(topics.ROTATION_COMMAND, lambda command: self._status.on_command(command, time.monotonic()))
        self.listen(topics.CONTROLS, self._on_controls)
        self.listen(topics.HEAD_STATE, lambda head: self._status.on_head(head, time.monotonic()))
        self.needs(topics.CRITICAL_POINTS)
        self.every(1.0, self._every_second)
        self._page = self._serve() if self.settings.page else None

    def on_change(self, names: Collection[str]) -> None:
        self._status.settings = self.settings

    def _serve(self) -> PageServer:
        from wisecam_viz.server import PageServer  # aiohttp is large, and most runs do without

        name, links = self.wiring.name, (link.partition("=") for link in self.settings.links)
        others = [{"name": other, "port": port} for other, port in self.wiring.pages.items() if other != name]
        about = {
            "name": name,
            "others": others + [{"name": other.strip(), "url": url.strip()} for other, _, url in links],
        }
        on_watch = self.create_guard_condition(self._on_watch).trigger
        page = PageServer(self.settings, ControlClient(self).send, on_watch, self.wiring.clips, about)
        self.listen(topics.ZONES, self._on_zones)
        if self.wiring.clips:
            self.listen(topics.DIAGNOSTICS, self._on_diagnostics)
        self.closers.callback(page.close)
        print(f"Live page: {page.url}" + ("?token=..." if self.settings.token else ""), flush=True)
        return page

    def _on_watch(self) -> None:
        self._take_frames_if_watched()
        self._show_without_video()

    def _on_zones(self, zones: Zones) -> None:
        self._status.zones = SetZones.from_sides(zones.ignore_deg, zones.start_deg)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        if disk := to_diagnoses(report, self.get_namespace()).get("disk"):
            self._status.disk_trouble = "" if disk.level == OK else disk.message

    def _on_controls(self, controls: Controls) -> None:
        self._status.controls = controls
        self._shown_at = self._shown_at if self._status.is_armed else -math.inf
        self._show_without_video()

    def _show_without_video(self) -> None:
        if self._page and self._page.watched and (now := time.monotonic()) - self._shown_at > _LONGEST_BETWEEN_FRAMES:
            self._page.show(self._status.for_page(now))

    def _every_second(self) -> None:
        self._send_diagnostics(
            from_diagnoses(self._status.diagnoses(time.monotonic()), self.get_namespace(), self.now())
        )
        self._take_frames_if_watched()
        self._show_without_video()

    def _take_frames_if_watched(self) -> None:
        watched = self._overlays.get_subscription_count() or (self._page and self._page.watched)
        self._status.is_watched = bool(watched)
        if watched and not self._input:
            self._input = FrameInput(self, self._on_frame)
        elif self._input and not watched:
            self._input.close()
            self._input = None
            self._frames.clear()

    def _on_frame(self, frame: Frame, stamp: float) -> None:
        self._frames.append((stamp, frame))
        self._draw()

    def _on_points(self, points: CriticalPoints) -> None:
        self._status.on_points(points, time.monotonic())
        self._draw()
        if self._markers.get_subscription_count():
            self._markers.publish(
                MarkerArray(markers=[_marker(one, points.header.frame_id) for one in shapes(self._status)])
            )

    def _draw(self) -> None:
        """Once both a frame and its critical points have come."""
        status, points = self._status, self._status.points
        if not (points and status.is_armed) or not (
            frame := dict(self._frames).get(stamp := to_seconds(points.header.stamp))
        ):
            return
        words = caption(status.state(time.monotonic()), points.target, points.confidence if points.seen else None)
        picture = annotate(frame, pair(points.gaze), to_sighting(points, frame), status.goal, words)
        if self._overlays.get_subscription_count():
            heading = Header(stamp=points.header.stamp, frame_id=Intake.of(self).header.frame_id)
            self._overlays.publish(under(heading, from_picture(picture, stamp)))
        if self._page and self._page.watched:
            self._shown_at, jpeg = time.monotonic(), cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 75))[1]
            lens = frame.lens
            shares = (
                lens.fx / lens.width,
                lens.fy / lens.height,
                (lens.cx + 0.5) / lens.width,
                (lens.cy + 0.5) / lens.height,
            )
            self._page.show(status.for_page(self._shown_at) | {"stamp": stamp, "lens": shares}, jpeg.tobytes())


def _marker(shape: Shape, frame_id: str) -> Marker:
    red, green, blue = shape.colour
    return Marker(
        header=header(0.0, frame_id),
        ns=shape.name,
        type=getattr(Marker, shape.kind),
        action=Marker.ADD if shape.points else Marker.DELETE,
        scale=Vector3(x=shape.size, y=shape.size, z=shape.size),
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        points=[Point(x=x, y=y, z=z) for x, y, z in shape.points],
    )
