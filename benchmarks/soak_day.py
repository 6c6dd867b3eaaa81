"""A day without pixels, in simulated time: the pipeline's policy and driver, with visitors and faults.

python benchmarks/soak_day.py [HOURS] [CONTROLLER]
"""

from __future__ import annotations

import json
import logging
import math
import os
import sys
from collections import deque
from typing import Any

import numpy as np

from memory import own_megabytes
from wisecam_core import Angles, Observation
from wisecam_core.geometry import to_plane
from wisecam_pipeline.config import Config
from wisecam_pipeline.pipeline import Pipeline
from wisecam_policy.settings import PolicySettings
from wisecam_ptz_driver.driver import Driver
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_sim.heads import SimulatedGimbal
from wisecam_sim.rigs import SERVO
from wisecam_tracker.follower import Report

FAULTS = "no frames", "policy restarted", "driver restarted", "clock forward", "clock back", "nonsense", "old frames"
_PERIOD, _FAULT_LASTS = 0.1, 4.0  # s
_VISIT, _VISIT_EVERY = 130.0, 170.0  # s; each visit has a fault in it
_VIEW = SERVO.hfov, SERVO.vfov


def _visitor(now: float) -> Angles | None:
    """To and fro at a pace of their own, past both edges of home's view."""
    number, since = divmod(now, _VISIT_EVERY)
    return (
        (0.7 * math.sin((0.35 + 0.03 * (number % 7)) * since), -0.2 + 0.1 * math.sin(0.2 * since))
        if since < _VISIT
        else None
    )


def soak(hours: float, controller: str) -> dict[str, Any]:
    config = Config(policy=PolicySettings(controller=controller), driver=DriverSettings(home_tilt_deg=-12))
    head, gimbal, rng = config.driver, SimulatedGimbal(config.driver), np.random.default_rng(0)
    pipeline = Pipeline(config, driver := Driver(gimbal, head, 0.0))
    exposed, lead, beyond, ended, warm = deque[tuple[float, Angles]](maxlen=2), 1e9, 0, None, None
    slowest = dict.fromkeys(FAULTS, 0.0)
    for tick in range(round(hours * 3600 / _PERIOD)):
        now = tick * _PERIOD
        number, since = divmod(tick, round(_VISIT_EVERY / _PERIOD))
        kind, into = FAULTS[number % len(FAULTS)], since - 300 - number % 97
        fault = kind if 0 <= into < _FAULT_LASTS / _PERIOD else ""
        if into == 0:
            lead += 1e6 * ((fault == "clock forward") - (fault == "clock back"))
            if fault == "policy restarted":
                pipeline = Pipeline(config, driver)
            elif fault == "driver restarted":
                pipeline.driver = driver = Driver(gimbal, head, now)
                pipeline.policy.goal_dropped()
        ended = now if fault else ended
        if warm is None and now > min(3600, hours * 900):
            warm = own_megabytes(os.getpid())
        exposed.append((now, pose := driver.poll(now)))
        beyond += math.dist(pose, head.clamp(pose)) > 1e-9
        (then, gaze), target = exposed[0], None
        if (place := _visitor(then)) and all(
            abs(offset) < math.tan(side / 2) for offset, side in zip(to_plane(gaze, place), _VIEW, strict=True)
        ):
            pan, tilt = (place + rng.normal(0, 0.002, 2)).tolist()
            target = pan, tilt, pan + math.copysign(0.03, pan - gaze[0]), tilt + math.copysign(0.1, tilt - gaze[1])
        if fault == "nonsense":
            target = tuple(rng.choice([math.nan, math.inf, 50.0, -3.0], 4).tolist())
        if fault in ("no frames", "policy restarted"):
            continue
        report = Report(Observation(lead + then, gaze, target, _VIEW), (0.0, 0.0), 1 + number, 0, None, False, 0)
        command = pipeline.decide(report, now - then)
        beyond += command.angles is not None and command.angles != head.clamp(command.angles)
        pipeline.drive(command, report, now - 60.0 if fault == "old frames" else then, now)
        if ended is not None and not fault and target and pipeline.policy.state == "tracking":
            slowest[kind], ended = max(slowest[kind], round(now - ended, 1)), None
    return {
        "hours": hours,
        "slowest_recovery": slowest,
        "beyond_limits": beyond,
        "memory_growth": own_megabytes(os.getpid()) / (warm or math.nan) - 1,
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print(json.dumps(soak(float(sys.argv[1]) if sys.argv[1:] else 24.0, sys.argv[2] if sys.argv[2:] else "wisecam")))
