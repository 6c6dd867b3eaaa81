"""The simulated rigs that experiments use. Their energy figures are a model, not a measurement."""

from dataclasses import replace
from math import radians

from wisecam_core import Rig
from wisecam_core.geometry import vertical_view


def with_view(rig: Rig, degrees: float) -> Rig:
    return replace(rig, hfov=radians(degrees), vfov=vertical_view(radians(degrees), 4 / 3))


# Travel and idle power are the paper's. It gives no speeds or delays; these are typical of such heads.
SERVO = Rig(
    hfov=radians(62),
    vfov=vertical_view(radians(62), 4 / 3),
    pan_range=(radians(-105), radians(105)),
    tilt_range=(radians(-65), radians(65)),
    speed=radians(300),
    acceleration=radians(3000),
    command_delay=0.02,
    video_delay=0.1,
    move_power=1.0,
    start_energy=0.1,
    idle_power=1.5,
)
STEPPER = Rig(
    hfov=radians(80),
    vfov=vertical_view(radians(80), 4 / 3),
    pan_range=(radians(-165), radians(165)),
    tilt_range=(radians(-75), radians(75)),
    speed=radians(60),
    acceleration=radians(200),
    command_delay=0.2,
    video_delay=0.5,
    move_power=1.2,
    start_energy=0.2,
    idle_power=2.2,
)
OUTDOOR = with_view(STEPPER, 40)

COMMON_RIGS = {"servo": SERVO, "stepper": STEPPER, "outdoor": OUTDOOR}
PAPER_RIGS = {"servo": with_view(SERVO, 120), "stepper": with_view(STEPPER, 115), "outdoor": OUTDOOR}
