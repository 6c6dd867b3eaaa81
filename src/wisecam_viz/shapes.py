"""What RViz shows on the panoramic sphere, as plain points in base_link."""

from typing import NamedTuple

from wisecam_core import Angles, Lens
from wisecam_core.geometry import in_camera_axes
from wisecam_core.messages import pair
from wisecam_viz.status import Status

LENS_HEIGHT = 0.08  # m above base_link, as in the URDF
Point = tuple[float, float, float]


class Shape(NamedTuple):
    name: str
    kind: str  # a Marker's type
    size: float
    colour: Point
    points: list[Point]


def on_sphere(direction: Angles, radius: float = 1.0) -> Point:
    ahead, left, up = in_camera_axes(*direction, 0.0)
    return radius * ahead, radius * left, radius * up + LENS_HEIGHT


def shapes(status: Status) -> list[Shape]:
    points, lens = status.points, on_sphere((0.0, 0.0), 0.0)
    picture = Lens.from_view(int(points.picture_size[0]), int(points.picture_size[1]), points.view[0])
    edges = (0, 0), (picture.width, 0), (picture.width, picture.height), (0, picture.height)
    corners = [on_sphere(picture.to_angles(pair(points.gaze), x - 0.5, y - 0.5)) for x, y in edges]
    frustum = [end for index, corner in enumerate(corners) for end in (lens, corner, corner, corners[index - 1])]
    critical = [on_sphere(pair(point)) for point in (points.centroid, points.boundary)] if points.seen else []
    return [
        Shape("frustum", "LINE_LIST", 0.004, (0.8, 0.8, 0.8), frustum),
        Shape(
            "trajectory",
            "LINE_STRIP",
            0.008,
            (1.0, 0.6, 0.1),
            [on_sphere(one) for one in status.trail] if len(status.trail) > 1 else [],
        ),
        Shape("centroid", "SPHERE_LIST", 0.04, (1.0, 0.9, 0.2), critical[:1]),
        Shape("boundary", "SPHERE_LIST", 0.025, (1.0, 0.25, 0.2), critical[1:]),
        Shape("goal", "LINE_LIST", 0.008, (0.3, 0.7, 1.0), [lens, on_sphere(status.goal)] if status.goal else []),
    ]
