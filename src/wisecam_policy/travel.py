"""The dead sector: when a head should go the long way round. Takes floats, or arrays for many heads."""

from typing import Any

import numpy as np

from wisecam_core.geometry import in_camera_axes

_ABOUT_TO_LEAVE = 0.8  # of the half-view


def other_way_round(centroid: Any, tilt: Any, pan_range: Any, view: Any) -> tuple[Any, Any]:
    """Whether to swing, and to which pan.

    Yes once the person is so far past a stop that they leave its picture, and the travel's other end is nearer.
    """
    stop = np.clip(centroid[0], *pan_range)
    beyond = centroid[0] - stop
    round_pan = centroid[0] - 2 * np.pi * np.sign(beyond)
    goal = np.clip(round_pan, *pan_range)
    ahead, left, up = in_camera_axes(beyond, centroid[1], tilt, np)
    offset = np.maximum(abs(np.arctan2(left, ahead)) / view[0], abs(np.arctan2(up, ahead)) / view[1])
    return (2 * offset > _ABOUT_TO_LEAVE) & (abs(round_pan - goal) < abs(beyond)), goal
