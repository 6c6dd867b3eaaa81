"""How far from home a head without position reports ends up: python benchmarks/home_drift.py [MOVES] [KIND]"""

import math
import sys
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from wisecam_core import Angles, Command, Lens
from wisecam_eval.closed_loop import ClosedLoop
from wisecam_pipeline.config import Config
from wisecam_policy.settings import PolicySettings
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_sim.rigs import STEPPER
from wisecam_sim.scene import Scene

MOVES_BETWEEN_VISITS = 20
_VIDEO_DELAY = 0.3


def home_errors(moves: int, kind: str = "relative", seed: int = 0) -> Iterator[float]:
    """The true distance from home, in degrees, each time that the head has gone there."""
    steps = {"relative": (-157.0, 78.0), "continuous": (-57.0, 38.0)}[kind]  # each about 5% off
    motors = {
        "speed_deg": 60,
        "tilt_speed_deg": 36,
        "acceleration_deg": 200,
        "command_delay": 0.2,
        "home_tilt_deg": -14,
    }
    head = {"moves": kind, "pan_step_deg": steps[0], "tilt_step_deg": steps[1], "quirks": ["no_position"]}
    settings = StepperSettings.checked("driver", {"emulate": True} | motors | head)
    scene = Scene(Lens.from_view(256, 192, STEPPER.hfov), people=0, seed=seed, frame_period=0.2)
    loop = ClosedLoop(scene, Config(policy=PolicySettings(paused=True), driver=settings), _VIDEO_DELAY)
    rng = np.random.default_rng(seed)

    def turn(goal: Angles, seconds: float) -> Angles:
        """By hand. Returns where the head believes that it has got to."""
        loop.driver.obey(Command(goal), 0.0, loop.now)
        deque(loop.run(seconds), maxlen=0)
        return loop.driver.poll(loop.now)

    try:
        pose = turn(settings.home, seconds=2.0)
        for move in range(1, moves + 1):
            pan, tilt = np.clip(pose + rng.normal(0, (0.3, 0.1)), (-1.2, -0.6), (1.2, 0.0)).tolist()
            pose = turn((pan, tilt), seconds=1.3)
            if move % MOVES_BETWEEN_VISITS == 0:
                pose = turn(settings.home, seconds=8.0)
                yield math.degrees(math.dist(loop.driver.gimbal.true_pose(loop.now) or (), settings.home))
    finally:
        loop.driver.close(loop.now)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    moves = int(sys.argv[1]) if sys.argv[1:] else 5000
    errors = list(home_errors(moves, *sys.argv[2:]))
    print(f"after {moves} moves: {errors[-1]:.2f}° from home; worst of {len(errors)} visits {max(errors):.2f}°")
