"""Trackers: given a person's box once, they find that person in every later frame."""

from typing import Any

from wisecam_core import WiseCamError
from wisecam_core.errors import check_names
from wisecam_tracker.correlation import CorrelationTracker
from wisecam_tracker.particle import CircleTracker, ParticleTracker
from wisecam_tracker.person import PersonTracker
from wisecam_tracker.tracker import Sighting, Tracker

__all__ = ["TRACKERS", "Sighting", "Tracker", "make_tracker"]

TRACKERS: dict[str, type[Tracker]] = {
    "person": PersonTracker,
    "correlation": CorrelationTracker,
    "particle": ParticleTracker,
    "particle_circle": CircleTracker,
}


def make_tracker(name: str, **settings: Any) -> Tracker:
    """A new tracker. Give `hfov`, in radians, if you will pass it the gaze."""
    if name not in TRACKERS:
        raise WiseCamError(f"there is no tracker {name!r}; choose from {', '.join(TRACKERS)}")
    check_names(name, TRACKERS[name], **settings)
    return TRACKERS[name](**settings)
