"""Controllers: given where the person is, they say whether and where to turn."""

from collections.abc import Callable
from functools import partial
from typing import Any

from wisecam_core import Rig, WiseCamError
from wisecam_core.errors import check_names
from wisecam_policy.actors import Paper, WiseCam
from wisecam_policy.baselines import Feedback, Grid
from wisecam_policy.controller import Controller
from wisecam_policy.lazy import Lazy
from wisecam_policy.path_memory import PathMemory
from wisecam_policy.speed_servo import SpeedServo

__all__ = ["CONTROLLERS", "Controller", "PathMemory", "make_controller"]

CONTROLLERS: dict[str, Callable[..., Controller]] = {
    "wisecam": WiseCam,
    "paper": Paper,
    "grid": Grid,
    "target": Feedback,
    "boundary": partial(Feedback, ratio=0.4),
    "pid": partial(Feedback, kp=0.8, ki=0.2, kd=0.05),
    "boundary_pid": partial(Feedback, ratio=0.3, kp=0.9, ki=0.1, kd=0.1),
    "lazy": Lazy,
    "speed_servo": SpeedServo,
}


def make_controller(
    name: str, rig: Rig, zoom_cap: float = 1.0, size: float = 0.5, memory: PathMemory | None = None, **settings: Any
) -> Controller:
    """A new controller for one camera. docs/python.md lists each one's settings."""
    if name not in CONTROLLERS:
        raise WiseCamError(f"there is no controller {name!r}; choose from {', '.join(CONTROLLERS)}")
    if not 0 <= settings.get("economy", 0) <= 1:
        raise WiseCamError(f"economy must be between 0 and 1, not {settings['economy']}")
    if not (zoom_cap >= 1 and 0 < size <= 1):
        raise WiseCamError(f"zoom_cap must be 1 or more, and size between 0 and 1, not {zoom_cap} and {size}")
    for key in ("gain", "cell"):
        if not settings.get(key, 1) > 0:
            raise WiseCamError(f"{key} must be above 0, not {settings[key]}")
    if not isinstance(memory, PathMemory | None):
        raise WiseCamError(f"memory must be a PathMemory, not {memory!r}")
    check_names(name, CONTROLLERS[name], rig, **settings)
    controller = CONTROLLERS[name](rig, **settings)
    controller.zoom.cap, controller.zoom.size, controller.memory = zoom_cap, size, memory
    if memory is not None:
        memory.end()  # of whoever an earlier controller followed
    return controller
