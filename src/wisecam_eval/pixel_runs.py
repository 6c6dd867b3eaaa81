"""Single closed-loop runs with real pixels, in the places where the experiments happen."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from wisecam_core import Angles, Lens, Rig
from wisecam_eval.closed_loop import ClosedLoop, driver_for
from wisecam_eval.labels import read_labels
from wisecam_eval.rivals import WAYS_OF_SEEING
from wisecam_eval.scoring import Outcome, score_loop
from wisecam_eval.steering import STILL, Settings
from wisecam_pipeline.config import Config
from wisecam_policy import make_controller
from wisecam_policy.settings import PolicySettings
from wisecam_sim.box_world import bearing
from wisecam_sim.rigs import PAPER_RIGS, SERVO
from wisecam_sim.scene import Scene, VirtualCamera
from wisecam_sim.sensor import Conditions
from wisecam_sim.video_view import VideoView, fitting_lens

SIZE = 640, 480
ROOM_SIZE = 320, 240  # people are large there, and fifty long walks take time
_YARD_HOME = 0.0, math.radians(-14)
VIDEO_HFOV = math.radians(70)


def closed_loop(
    config: Config,
    camera: VirtualCamera,
    rig: Rig,
    home: Angles,
    steering: tuple[str, Settings],
    seeing: str = "wisecam",
) -> ClosedLoop:
    """`config` gives the detector and the tracker."""
    name, settings = steering
    config = replace(
        config,
        driver=driver_for(rig, home),
        policy=PolicySettings(paused=name == STILL, economy=settings.get("economy", 0.5)),
    )
    controller = None if name == STILL else make_controller(name, rig, **settings)
    return ClosedLoop(camera, config, rig.video_delay, partial(WAYS_OF_SEEING[seeing], controller=controller))


def in_room(
    config: Config, camera: str, seeing: str, steering: tuple[str, Settings], seed: int, seconds: float
) -> Outcome:
    """Starts facing the walker, and ends at the first loss."""
    rig = PAPER_RIGS[camera]
    scene = Scene(Lens.from_view(*ROOM_SIZE, rig.hfov), "room", people=1, seed=seed)
    pan, tilt = bearing(np.array([*scene.figures[0].place(0.0), -1.95])).tolist()
    return score_loop(
        closed_loop(config, scene, rig, rig.clamp((pan, tilt)), steering, seeing), seconds, until_lost=True
    )


def in_yard(
    config: Config, seeing: str, controller: str, people: int, conditions: Conditions, seed: int, seconds: float
) -> Outcome:
    hfov = math.radians(110) if controller == STILL else SERVO.hfov  # a still camera needs to see the whole yard
    scene = Scene(Lens.from_view(*SIZE, hfov), "yard", people, seed, conditions)
    return score_loop(closed_loop(config, scene, SERVO, _YARD_HOME, (controller, {}), seeing), seconds)


def in_video(config: Config, seeing: str, controller: str, folder: Path) -> Outcome:
    """The folder holds video.mp4 and gt.txt. A still camera sees all of the video, a turning one part."""
    video, crop = folder / "video.mp4", {"crop": 0.99} if controller == STILL else {}
    lens = fitting_lens(video, SIZE[0], VIDEO_HFOV, **crop)
    view = VideoView(video, lens, VIDEO_HFOV, read_labels(folder / "gt.txt"))
    (pan, tilt), (hfov, vfov) = view.travel, lens.view
    rig = replace(SERVO, hfov=hfov, vfov=vfov, pan_range=(-pan, pan), tilt_range=(-tilt, tilt))
    return score_loop(closed_loop(config, view, rig, (0.0, 0.0), (controller, {}), seeing), math.inf)
