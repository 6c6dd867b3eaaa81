"""The policy node's parameters."""

import inspect
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from pydantic import field_validator, model_validator

from wisecam_core import Angles, Rig
from wisecam_core.onnx_file import DamagedModel, unless_damaged
from wisecam_core.settings import Settings, setting
from wisecam_policy import CONTROLLERS, make_controller
from wisecam_policy.layout import LAYOUTS
from wisecam_policy.model_file import open_actor
from wisecam_policy.supervisor import Supervisor


class PolicySettings(Settings):
    controller: str = setting("wisecam", f"Who steers: {', '.join(CONTROLLERS)}")
    economy: float = setting(0.5, "wisecam and lazy: from 0, never lose them, to 1, hardly move", 0, 1, live=True)
    paused: bool = setting(False, "No automatic move of any kind", live=True)
    armed: bool = setting(True, "If not, nothing is decoded, recorded, sent or moved", live=True)
    model: str = setting("", "wisecam and paper: an actor from `wisecam train`, in place of the shipped one")
    path_memory: bool = setting(True, "Remember the ways that people take here, and steer and search by them")
    gain: float = setting(6.0, "speed_servo: speed for each unit of error, 1/s; a long delay lowers it", 0.1, 20)
    zoom_cap: float = setting(1.0, "The greatest magnification that auto-zoom may use; 1 switches it off", 1, 100)
    size: float = setting(0.5, "Auto-zoom: the target's longer side, as a share of the picture's height", 0.05, 0.9)
    home_after: float = setting(8.0, "Time without a sighting after which the head goes home, seconds", 1, 3600)

    @field_validator("controller")
    @classmethod
    def _known_controller(cls, name: str) -> str:
        if name.lower() not in CONTROLLERS:
            raise ValueError("should be a controller's name")
        return name.lower()

    @model_validator(mode="after")
    def _model_fits(self) -> Self:
        if self.model and self.controller not in LAYOUTS:
            raise ValueError(f"model is set, but the controller {self.controller} uses none")
        if self.model:
            with suppress(DamagedModel):  # that is said, and dealt with, when it is to be used
                open_actor(self.controller, self.model)
        return self

    @property
    def uses_economy(self) -> bool:
        return "economy" in inspect.signature(CONTROLLERS[self.controller]).parameters

    def supervisor(
        self, rig: Rig, home: Angles, zoom_max: float = 1.0, current: Supervisor | None = None
    ) -> Supervisor:
        """The current one, unless the driver came back as another. Every observation brings its own view."""
        cap = min(self.zoom_cap, max(zoom_max, 1.0))
        if current and (current.home, current.controller.zoom.cap) == (home, cap):
            known = current.controller.rig
            if known == replace(rig, hfov=known.hfov, vfov=known.vfov):
                return current
        make = partial(make_controller, rig=rig, zoom_cap=cap, size=self.size)
        settings = {"gain": self.gain} if self.controller == "speed_servo" else {}
        own = (
            unless_damaged(partial(make, self.controller, model=self.model), "the shipped one") if self.model else None
        )
        controller = own or unless_damaged(partial(make, self.controller, **settings), "the lazy rule") or make("lazy")
        return Supervisor(controller, home, self.home_after)
