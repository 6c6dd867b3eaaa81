"""The second paper's three experiments: a bottle that rolls and recedes, a wandering person, and a ball."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from wisecam_core import Lens
from wisecam_core.arrays import Array, Picture
from wisecam_core.geometry import box_middle, optical_axes
from wisecam_eval.closed_loop import ClosedLoop, Truth
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.study import Study, panels
from wisecam_pipeline.config import Config
from wisecam_policy.settings import PolicySettings
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_sim.box_world import bearing
from wisecam_sim.props import Ball, Bottle
from wisecam_sim.scene import Scene
from wisecam_tracker.settings import TrackerSettings
from wisecam_viz.annotation import annotate

_LENS = Lens.from_view(320, 240, math.radians(48))
_PERIOD, _VIDEO_DELAY, _LONGEST, _SETTLING = 0.04, 0.08, 80.0, 2.0  # s
_LENS_HEIGHT, _BOTTLE_LENGTH = 2.8, 0.35  # m
# The paper's head turns at 300°/s in pan and 180°/s in tilt, and has an 18× zoom.
_HEAD = {"speed_deg": 180, "zooms": [1, 18], "pan_min_deg": -170, "pan_max_deg": 170}
# The tracker, and the size that the zoom is to hold.
_CASES = {"bottle": ("particle", 0.36), "person": ("particle", 0.5), "ball": ("particle_circle", 0.22)}
_STILLS = 5


class Record(NamedTuple):
    time: Array
    distance: Array  # pixels from the target's true middle to the picture's
    size: Array  # true, over the wanted one
    angle_error: Array  # degrees
    zoom: Array
    milliseconds: Array
    stills: list[Picture]


def follow(case: str, seconds: float, seed: int) -> Record:
    prop = {"bottle": Bottle(), "ball": Ball()}.get(case)
    scene = Scene(_LENS, "yard", 0 if prop else 1, seed, frame_period=_PERIOD, prop=prop)
    start = prop.middle(0.0) if prop else np.array([*scene.figures[0].place(0.0), 0.85])
    pan, tilt = np.degrees(bearing(start - (0, 0, _LENS_HEIGHT))).tolist()
    head = DriverSettings.checked("driver", _HEAD | {"home_pan_deg": pan, "home_tilt_deg": tilt})
    tracker, size = _CASES[case]
    policy = PolicySettings(controller="speed_servo", zoom_cap=18, size=size)
    loop = ClosedLoop(scene, Config(tracker=TrackerSettings(tracker=tracker), policy=policy, driver=head), _VIDEO_DELAY)
    rows, stills = [], list[Picture]()
    for frame, report, _, truth, cpu in loop.run(seconds, chosen=0):
        box = truth.exposure.people.get(0, (1e3, 1e3, 0, 0))
        length, angle = _bottle(prop, frame.stamp, truth) if isinstance(prop, Bottle) else (max(box[2:]), math.nan)
        error = (
            (report.sighting.angle - angle + math.pi / 2) % math.pi - math.pi / 2 if report.sighting else math.pi / 2
        )
        distance = math.dist(box_middle(box), (_LENS.width / 2, _LENS.height / 2))
        zoom = truth.lens.fx / _LENS.fx
        rows.append((frame.stamp, distance, length / _LENS.height / size, math.degrees(error), zoom, 1e3 * cpu))
        if frame.stamp >= (len(stills) + 0.3) * min(seconds, 22.0) / _STILLS and len(stills) < _STILLS:
            words = f"{frame.stamp:.0f} s, {report.observation.zoom:.1f}x"
            stills.append(annotate(frame, report.observation.gaze, report.sighting, None, words))
    time, distances, sizes, errors, zooms, milliseconds = np.array(rows).T
    return Record(time, distances, sizes, errors, zooms, milliseconds, stills)


def _bottle(bottle: Bottle, time: float, truth: Truth) -> tuple[float, float]:
    """Its length in pixels, and its roll."""
    ends = bottle.middle(time) + np.outer((-0.5, 0.5), _BOTTLE_LENGTH * bottle.axis(time)) - (0, 0, _LENS_HEIGHT)
    foot, cap = (end[:2] / end[2] * truth.lens.fx for end in ends @ optical_axes(truth.gaze))
    return math.dist(foot, cap), math.atan2(cap[0] - foot[0], foot[1] - cap[1])


def figures(record: Record) -> dict[str, float]:
    sizes = np.abs(record.size[record.time > _SETTLING] - 1)
    found = {"distance_px": record.distance.mean(), "worst_distance_px": record.distance.max()}
    found |= {"size_error": sizes.mean(), "size_within_20_percent": (sizes <= 0.2).mean()}
    return {name: float(value) for name, value in (found | {"cpu_ms": record.milliseconds.mean()}).items()}


def speed_servo(study: Study) -> Section:
    seconds = min(study.seconds, _LONGEST)
    records = dict(zip(_CASES, study.each(follow, [(case, seconds, study.seed) for case in _CASES]), strict=True))
    data, errors = {case: figures(record) for case, record in records.items()}, np.abs(records["bottle"].angle_error)
    forms = ".1f", ".0f", ".1%", ".1%", ".1f"
    rows = [[case, *map(format, one.values(), forms)] for case, one in data.items()]
    data["bottle"] |= {"angle_error_deg": float(errors.mean()), "worst_angle_error_deg": float(errors.max())}
    headings = ["target", "mean px from the centre", "worst", "mean size error", "size within 20%", "ms a frame"]
    parts: list[Part] = [
        f"{seconds:g} s of each at 320×240 and 25 frames a second, with 200 particles and {_VIDEO_DELAY:g} s of video "
        f"delay. A box is drawn around the target in the first frame. Distances and sizes are the true ones; "
        f"sizes count from {_SETTLING:g} s on. The bottle's angle is off by {errors.mean():.1f}° on average, and "
        f"{errors.max():.0f}° at worst.",
        Table("Particle filter, speed servo and zoom", headings, rows),
        _stills(records),
        *(
            _plot(records, field, label)
            for field, label in (
                ("distance", "px from the centre"),
                ("size", "size over the wanted one"),
                ("milliseconds", "ms a frame"),
            )
        ),
        "The paper reports a mean distance under 30 px, a worst one near 70 px, and under 25 ms a frame on a Pentium.",
    ]
    return Section("The second paper: centred and zoomed", parts, dict(data))


def _plot(records: dict[str, Record], field: str, label: str) -> Figure:
    figure, row = panels(list(records), "s", label)
    figure.set_figheight(2.4)
    for axes, record in zip(row, records.values(), strict=True):
        axes.plot(record.time, getattr(record, field), linewidth=0.8)
        if field == "size":
            axes.axhspan(0.8, 1.2, alpha=0.1)
            axes.plot(record.time, record.size / record.zoom, "k:", linewidth=0.8, label="without the zoom")
            axes.legend(frameon=False)
        axes.set_ylim(bottom=0)
    return figure


def _stills(records: dict[str, Record]) -> Figure:
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    axes = figure.subplots()
    axes.imshow(np.vstack([np.hstack(record.stills) for record in records.values()])[..., ::-1])
    axes.set(title="Every particle in white, and their weighted mean in yellow")
    axes.set_axis_off()
    return figure
