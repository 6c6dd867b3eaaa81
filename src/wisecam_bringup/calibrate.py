"""`wisecam calibrate`: opens the camera and its head, measures them, and writes a config file."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import cv2
import yaml

from wisecam_bringup.config_file import FILES, FORMAT
from wisecam_bringup.graph import DERIVED
from wisecam_bringup.programs import NodePlan
from wisecam_calibration.film import Film, RealFilm, SimulatedFilm
from wisecam_calibration.probe import Measured
from wisecam_calibration.servo import ServoCalibration, unscaled
from wisecam_calibration.stepper import StepperCalibration
from wisecam_calibration.trial import latest_frame
from wisecam_calibration.wire import WireCalibration
from wisecam_camera.opening import open_camera
from wisecam_camera.settings import CameraSettings
from wisecam_camera.source import FrameSource
from wisecam_camera.virtual import open_scene
from wisecam_core import WiseCamError
from wisecam_core.files import check_writable, write_whole
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.login import Login
from wisecam_onvif.soap import Rejected, Unreachable
from wisecam_ptz_driver.pca9685 import open_bus
from wisecam_ptz_driver.servo import ServoGimbal, ServoSettings, emulate_servos
from wisecam_ptz_driver.stepper.gimbal import emulate
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ptz_driver.wire.opening import open_line
from wisecam_ptz_driver.wire.settings import WireSettings


def calibrate(plans: list[NodePlan], out: Path, force: bool, ask: Callable[[str], str] | None) -> None:
    settings: dict[str, Any] = {node.node: node.settings for node in plans}
    home_view = out.with_name(f"{out.stem}.home.png")
    check_writable(out, home_view)
    for path in (out, home_view):
        if path.exists() and not force:
            raise WiseCamError(f"{path} exists; choose another --out, or add --force to replace it")
    camera, driver = settings["camera"], settings["driver"]
    with ExitStack() as closers:
        is_stepper = isinstance(driver, StepperSettings)
        if is_stepper:
            film, measured, found = _stepper(camera, driver, closers, settings["policy"].zoom_cap)
        elif isinstance(driver, WireSettings):
            film, measured, found = _wire(camera, driver, closers, settings["policy"].zoom_cap)
        elif isinstance(driver, ServoSettings):
            film, measured, found = _servo(camera, driver, closers, ask)
        else:
            raise WiseCamError("the simulated head needs no calibration")
        picture = latest_frame(film).picture
    found = {name: round(value, 3) if isinstance(value, float) else value for name, value in found.items()}
    lens = {
        "hfov_deg": round(math.degrees(measured.hfov), 2),
        "video_delay": round(measured.delay - found["command_delay"], 3),
    }
    sections = {node: one.model_dump(exclude_unset=True) for node, one in settings.items()}
    sections["driver"] |= found
    sections["camera"] |= lens | {"video_delay": max(lens["video_delay"], 0.0)}
    sections["tracker"].pop("home_view", None)
    for node, names in DERIVED.items():
        for name in names:
            sections.get(node, {}).pop(name, None)
    for name in Login.model_fields if is_stepper else ():  # one place to change when the camera's address does
        if getattr(camera, name) == getattr(driver, name):
            sections["camera"].pop(name, None)
    for values in sections.values():
        values |= {
            name: str(Path(values[name]).expanduser().absolute()) for name in FILES & values.keys() if values[name]
        }
    for node, values in sections.items():
        settings[node].checked(node, settings[node].model_dump() | values)
    if not found.get("reports_position", True):
        write_whole(home_view, cv2.imencode(".png", picture)[1].tobytes())
        sections["tracker"]["home_view"] = home_view.name
    tree = {
        node: {"ros__parameters": values}
        for node, values in ({"wisecam": {"format": FORMAT}} | sections).items()
        if values
    }
    write_whole(out, b"# Written by `wisecam calibrate`.\n" + yaml.safe_dump(tree, sort_keys=False).encode())
    speed, zoom = found.get("speed_deg", math.degrees(measured.speed)), found.get("zooms", [1.0])[-1]
    print(f"View {lens['hfov_deg']:.1f}°, delay {measured.delay:.2f} s, speed {speed:.0f}°/s, zoom {zoom:.1f}×.")
    print(f"Wrote {out}. Use it with --config, or params_file:= in a launch.")


def _stepper(
    camera: CameraSettings, driver: StepperSettings, closers: ExitStack, zoom_cap: float
) -> tuple[Film, Measured, dict[str, Any]]:
    if driver.emulate:
        film: Film = (simulated := SimulatedFilm(open_scene(camera), camera.video_delay))
        emulated, onvif = emulate(driver, film.now)
        closers.callback(emulated.power_off)
        simulated.true_pose, simulated.true_zoom = emulated.mechanics.true_pose, emulated.mechanics.true_zoom
    else:
        onvif = OnvifCamera(driver)
    try:
        onvif.connect()
        onvif.stop()
    except (Unreachable, Rejected) as error:
        raise WiseCamError(
            f"no ONVIF camera answers at {onvif.host} ({error}). Check the address, and that ONVIF is switched on in "
            "the camera's own settings."
        ) from None
    closers.callback(_stop_at_last, onvif)
    if not driver.emulate:
        film = _real_film(camera, closers)
    measured, found = StepperCalibration(onvif, film, print).run(driver, zoom_cap)
    return (
        film,
        measured,
        found if driver.emulate else found | {"host": f"{onvif.host}:{onvif.port}", "user": driver.address()[2]},
    )


def _stop_at_last(onvif: OnvifCamera) -> None:
    with suppress(Unreachable, Rejected, WiseCamError):
        onvif.stop()


def _wire(
    camera: CameraSettings, driver: WireSettings, closers: ExitStack, zoom_cap: float
) -> tuple[Film, Measured, dict[str, Any]]:
    codec, line, head = open_line(driver)
    if head:
        closers.callback(head.close)
        film: Film = (simulated := SimulatedFilm(open_scene(camera), camera.video_delay))
        simulated.true_pose = lambda: head.mechanics.pose(simulated.now())
        simulated.true_zoom = lambda: head.mechanics.zoom(simulated.now())
    closers.callback(line.close, codec.drive((0, 0)) * 2)
    if not head:
        film = _real_film(camera, closers)
    return film, *WireCalibration(codec, line, film, print, head.serve if head else lambda now: None).run(
        driver, zoom_cap
    )


def _servo(
    camera: CameraSettings, driver: ServoSettings, closers: ExitStack, ask: Callable[[str], str] | None
) -> tuple[Film, Measured, dict[str, Any]]:
    if driver.emulate:
        chip, bracket = emulate_servos(driver)
        film: Film = (simulated := SimulatedFilm(open_scene(camera), camera.video_delay))
        simulated.true_pose = lambda: bracket.true_pose(simulated.now())
    gimbal = closers.enter_context(
        closing(ServoGimbal(unscaled(driver), chip if driver.emulate else open_bus(driver.i2c_bus)))
    )
    if not driver.emulate:
        film = _real_film(camera, closers)
    return film, *ServoCalibration(gimbal, film, print, ask).run(driver)


def _real_film(camera: CameraSettings, closers: ExitStack) -> Film:
    camera = camera.model_copy(update={"video_delay": 0.0})
    source = _topic_source(camera, closers) if camera.source == "topic" else open_camera(camera, time.time)
    return closers.enter_context(closing(RealFilm(source, camera)))


def _topic_source(camera: CameraSettings, closers: ExitStack) -> FrameSource:
    from wisecam_bringup.spinning import spinning
    from wisecam_camera.node import TopicSource
    from wisecam_core.settings import Settings
    from wisecam_ros.stage import Stage

    host = closers.enter_context(spinning([], catch_signals=False))
    source = TopicSource(host.spinner().start(lambda: Stage("calibration", Settings)), camera)
    host.spin()
    return source
