"""How far home drifts on a head that has backlash, a wrong scale and no position reports."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from wisecam_calibration.film import SimulatedFilm
from wisecam_eval.stepper_loop import StepperLoop
from wisecam_ptz_driver.stepper.gimbal import emulate
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_sim.rigs import STEPPER
from wisecam_sim.scene import Scene
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.camera_model import CameraModel

MOVES_BETWEEN_VISITS = 20
_VIDEO_DELAY = 0.3


def home_errors(moves: int, kind: str = "relative", seed: int = 0) -> Iterator[float]:
    """The true distance from home, in degrees, each time that the head has gone there."""
    steps = {"relative": (-157.0, 78.0), "continuous": (-57.0, 38.0)}[kind]  # each about 5% off
    motors = {
        "speed_deg": 60.0,
        "tilt_speed_deg": 36.0,
        "acceleration_deg": 200.0,
        "command_delay": 0.2,
        "home_tilt_deg": -14.0,
    }
    head = {"moves": kind, "pan_step_deg": steps[0], "tilt_step_deg": steps[1], "quirks": ["no_position"]}
    settings = StepperSettings.checked("driver", {"emulate": True} | motors | head)
    lens = CameraModel.from_view((256, 192), STEPPER.hfov)
    film = SimulatedFilm(Scene(lens, people=0, seed=seed, frame_period=0.2), _VIDEO_DELAY)
    emulated, camera = emulate(settings, film.now)
    film.true_pose, rng = emulated.mechanics.true_pose, np.random.default_rng(seed)
    loop = StepperLoop(film, camera, settings, TrackerSettings(), lens, _VIDEO_DELAY)
    try:
        loop.turn(settings.home, seconds=2.0)
        for move in range(1, moves + 1):
            pan, tilt = np.clip(loop.pilot.pose() + rng.normal(0, (0.3, 0.1)), (-1.2, -0.6), (1.2, 0.0)).tolist()
            loop.turn((pan, tilt), seconds=1.3)
            if move % MOVES_BETWEEN_VISITS == 0:
                loop.turn(settings.home, seconds=8.0)
                yield math.degrees(math.dist(film.true_pose(), settings.home))
    finally:
        emulated.power_off()
