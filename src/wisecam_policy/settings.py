"""The policy node's parameters."""

from __future__ import annotations

from typing import Any, Self

from pydantic import field_validator, model_validator

from wisecam_core import Angles, Rig
from wisecam_core.settings import Settings, setting
from wisecam_policy import CONTROLLERS, make_controller
from wisecam_policy.layout import LAYOUTS
from wisecam_policy.model_file import open_actor
from wisecam_policy.supervisor import Supervisor


class PolicySettings(Settings):
    controller: str = setting("wisecam", f"Who steers: {', '.join(CONTROLLERS)}")
    economy: float = setting(0.5, "wisecam and lazy: from 0, the best framing, to 1, the fewest moves", 0, 1, live=True)
    paused: bool = setting(False, "No automatic move of any kind", live=True)
    model: str = setting("", "wisecam and paper: an actor from `wisecam train`, in place of the shipped one")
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
            open_actor(self.controller, self.model)
        return self

    def supervisor(self, rig: Rig, home: Angles, current: Supervisor | None = None) -> Supervisor:
        """The current one, unless the camera or the driver came back as another."""
        if current and (current.controller.rig, current.home) == (rig, home):
            return current
        settings: dict[str, Any] = {"model": self.model} if self.model else {}
        return Supervisor(make_controller(self.controller, rig, **settings), home, self.home_after)
