"""The camera to train for, as its own messages describe it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wisecam_core.messages import to_rig, to_seconds
from wisecam_policy.actors import FRAME_PERIODS, LONGEST_DELAY
from wisecam_training.rehearsal import CameraSetup


def to_setup(head: Any, reports: Sequence[Any], economy: float, remembers_paths: bool) -> CameraSetup:
    """From head_state and some critical_points in a row."""
    period = np.clip(np.median(np.diff([to_seconds(points.header.stamp) for points in reports])), *FRAME_PERIODS)
    delay = np.clip(head.command_delay + np.median([points.age for points in reports]), 0.0, LONGEST_DELAY)
    hfov, vfov = np.max([points.view for points in reports], axis=0).tolist()
    rig = replace(to_rig(head, (hfov, vfov)), command_delay=0.0, video_delay=float(delay))
    return CameraSetup(rig, float(period), economy, remembers_paths)
