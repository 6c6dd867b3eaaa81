"""Where to look for someone who leaves the picture: at its edge, or the long way round the dead sector."""

import math
from typing import Any

import numpy as np

from wisecam_core import Angles
from wisecam_core.geometry import in_camera_axes, to_plane

_ABOUT_TO_LEAVE = 0.8  # of the half-view
_STROLL, _STROLL_SHARES = 0.5, (1.0, 0.3)  # half-heights a second; few walk far in tilt


def near_edges(gaze: Angles, place: Angles, view: Angles, share: float) -> list[bool]:
    """Across and upward: whether it is beyond that share of the half-view."""
    offsets = zip(to_plane(gaze, place), view, strict=True)
    return [abs(offset) >= share * math.tan(side / 2) for offset, side in offsets]


def time_to_edge(gaze: Angles, centroid: Angles, boundary: Angles, rate: Angles, view: Angles) -> float:
    """At their pace, and as if they also set off at a stroll, in the worst direction."""
    middle, outer = ([math.atan(offset) for offset in to_plane(gaze, place)] for place in (centroid, boundary))
    stroll = _STROLL * abs(outer[1] - middle[1]) + 1e-3
    return min(
        (side / 2 - abs(reach)) / (abs(pace) + share * stroll)
        for side, reach, pace, share in zip(view, outer, rate, _STROLL_SHARES, strict=True)
    )


def swings_now(economy: Any, is_seen: Any, just_vanished: Any) -> Any:
    """For the actor. A swing is the dearest move, so a high economy waits until they are gone, or does without."""
    return (is_seen & (economy < 0.6)) | (just_vanished & (economy < 0.95))


def other_way_round(centroid: Any, tilt: Any, pan_range: Any, view: Any) -> tuple[Any, Any]:
    """Whether to swing, and to which pan. Takes floats, or arrays for many heads.

    Yes once the person is so far past a stop that they leave its picture, and the travel's other end is nearer.
    """
    stop = np.clip(centroid[0], *pan_range)
    beyond = centroid[0] - stop
    round_pan = centroid[0] - 2 * np.pi * np.sign(beyond)
    goal = np.clip(round_pan, *pan_range)
    ahead, left, up = in_camera_axes(beyond, centroid[1], tilt, np)
    offset = np.maximum(abs(np.arctan2(left, ahead)) / view[0], abs(np.arctan2(up, ahead)) / view[1])
    return (2 * offset > _ABOUT_TO_LEAVE) & (abs(round_pan - goal) < abs(beyond)), goal
