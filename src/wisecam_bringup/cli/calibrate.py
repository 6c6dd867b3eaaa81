"""`wisecam calibrate`: opens the camera and its head, measures them, and writes a config file."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import cv2
import yaml

from wisecam_bringup.config.file import FORMAT, Sections, files_among
from wisecam_bringup.config.graph import GraphConfig
from wisecam_bringup.config.loading import load
from wisecam_calibration.capture import Capture, HeldUp, LiveCapture
from wisecam_calibration.joints import calibrate_joints
from wisecam_calibration.servo import ServoCalibration, unscaled
from wisecam_calibration.stepper import StepperCalibration
from wisecam_calibration.survey import Measured
from wisecam_calibration.wire import WireCalibration
from wisecam_camera.live import LiveSource
from wisecam_camera.opening import open_camera
from wisecam_camera.rtsp import RtspStream
from wisecam_camera.settings import LENS, CameraSettings, lens_parameters
from wisecam_camera.source import FrameSource
from wisecam_core import WiseCamError
from wisecam_core.claims import claim_devices
from wisecam_core.files import check_writable, user_path, write_whole
from wisecam_core.settings import Settings
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.login import Login
from wisecam_onvif.soap import Rejected, Unreachable
from wisecam_policy.saved_paths import SavedPaths
from wisecam_ptz_driver.joints.settings import JointSettings
from wisecam_ptz_driver.pca9685 import open_bus
from wisecam_ptz_driver.servo import ServoGimbal, ServoSettings
from wisecam_ptz_driver.stepper.guarded import GuardedCamera
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_ptz_driver.wire.opening import open_line
from wisecam_ptz_driver.wire.settings import WireSettings
from wisecam_sim.heads import emulate_servos, emulate_wire
from wisecam_sim.joints import EmulatedJoints
from wisecam_sim.onvif.head import emulate
from wisecam_sim.source import SimulatedCapture, open_scene
from wisecam_vision.camera_info import to_yaml
from wisecam_vision.intake import RawFrame, take_in


class _Bench(ExitStack):
    """What is open while calibration runs."""

    stream: RtspStream | None = None

    @cached_property
    def stage(self) -> Any:
        """A node, for a camera or a head that is another node's."""
        from wisecam_ros.spinning import spinning
        from wisecam_ros.stage import Stage

        host = self.enter_context(spinning([], catch_signals=False))
        stage = host.spinner().start(lambda: Stage("calibration", Settings))
        host.spin()
        return stage


def _say(line: str) -> None:
    with suppress(OSError):  # the aim must go back even if the terminal is gone
        print(line, flush=True)


def calibrate(config: GraphConfig, out: Path, force: bool, ask: Callable[[str], str] | None) -> None:
    if isinstance(config.driver, StepperSettings):
        config = replace(config, driver=_without_measured_ends(config.driver))
    camera, driver = config.camera, config.driver
    home_view, camera_info = (out.with_name(f"{out.stem}.{ending}") for ending in ("home.png", "camera_info.yaml"))
    outputs = [out, home_view] + ([] if camera.camera_info else [camera_info])
    check_writable(*outputs)
    for path in outputs:
        if path.exists() and not force:
            raise WiseCamError(f"{path} exists; choose another --out, or add --force to replace it")
    with _Bench() as closers:
        if isinstance(driver, StepperSettings):
            capture, measured, found = _stepper(camera, driver, closers, config.policy.zoom_cap)
        elif isinstance(driver, WireSettings):
            capture, measured, found = _wire(camera, driver, closers, config.policy.zoom_cap)
        elif isinstance(driver, ServoSettings):
            capture, measured, found = _servo(camera, driver, closers, ask)
        elif isinstance(driver, JointSettings):
            capture, measured, found = _joints(camera, driver, closers)
        else:
            raise WiseCamError("the simulated head needs no calibration")
    lens = (measured.camera.upside_down() if camera.upside_down else measured.camera).resized(*capture.size)
    found = {name: round(float(value), 3) if isinstance(value, float) else value for name, value in found.items()}
    seen: dict[str, Any] = {"video_delay": max(round(measured.delay - found["command_delay"], 3), 0.0)}
    seen |= closers.stream.found() if closers.stream else {}
    sections = _sections(config, found, seen if camera.camera_info else seen | lens_parameters(lens))
    if not found.get("reports_position", True):
        picture = take_in(RawFrame(measured.picture, 0.0, measured.camera)).picture
        write_whole(home_view, cv2.imencode(".png", picture)[1].tobytes())
        sections["tracker"]["home_view"] = home_view.name
    if not camera.camera_info:
        write_whole(camera_info, to_yaml(lens, out.stem).encode())
    tree = {
        node: {"ros__parameters": values}
        for node, values in ({"wisecam": {"format": FORMAT}} | sections).items()
        if values
    }
    write_whole(out, b"# Written by `wisecam calibrate`.\n" + yaml.safe_dump(tree, sort_keys=False).encode())
    _report(measured, found)
    print(f"Wrote {out}. Use it with --config, or params_file:= in a launch.")
    # Their angles were taken under the old calibration. The head's name may hold a port that was only now found.
    SavedPaths(replace(config, driver=driver.model_copy(update=found)).saved_as()).forget()


def _without_measured_ends(driver: StepperSettings) -> StepperSettings:
    """An earlier calibration cut the travel to the camera's ends as it found them. Those are measured afresh."""
    if not driver.reports_position or driver.endless:
        return driver
    usual, pan, tilt = load("stepper", sim=True).driver, abs(driver.pan_position_deg), abs(driver.tilt_position_deg)
    ends = {"pan_min_deg": -pan, "pan_max_deg": pan}
    ends |= {"tilt_min_deg": driver.tilt_zero_deg - tilt, "tilt_max_deg": driver.tilt_zero_deg + tilt}
    cut = [name for name, end in ends.items() if abs(getattr(driver, name) - end) < 0.01]
    widest = {name: (min if "min" in name else max)(getattr(usual, name), ends[name]) for name in cut}
    return driver.model_copy(update=widest)


def _report(measured: Measured, found: dict[str, Any]) -> None:
    hfov, vfov, lens_error, aim_error = map(
        math.degrees, (*measured.camera.view, measured.lens_error, measured.aim_error)
    )
    speed, zoom = found.get("speed_deg", math.degrees(measured.speeds[0])), found.get("zooms", [1.0])[-1]
    print(f"View {hfov:.1f}° by {vfov:.1f}°, delay {measured.delay:.2f} s, speed {speed:.0f}°/s, zoom {zoom:.1f}×.")
    print(f"On moves that were not fitted, the lens's error is {lens_error:.2f}° and the aim's is {aim_error:.1f}°.")
    travel = (found[f"{axis}_{end}_deg"] for axis in ("pan", "tilt") for end in ("min", "max"))
    print("Travel: pan {:+.0f}° to {:+.0f}°, tilt {:+.0f}° to {:+.0f}°.".format(*travel))


def _sections(config: GraphConfig, driver: dict[str, Any], camera: dict[str, Any]) -> Sections:
    """What the user gave, with what was found in its place."""
    sections = {node: one.model_dump(exclude_unset=True) for node, one in vars(config).items()}
    sections["driver"] |= driver
    given = {name: value for name, value in sections["camera"].items() if name not in LENS}
    sections["tracker"].pop("home_view", None)
    if isinstance(config.driver, StepperSettings):  # one place to change when the camera's address does
        sections["driver"].pop("url", None)
        for name in Login.model_fields.keys() - {"url"}:
            if getattr(config.camera, name) == getattr(config.driver, name):
                given.pop(name, None)
            if camera.get(name) == sections["driver"].get(name):
                camera.pop(name, None)
    sections["camera"] = given | camera
    for values in sections.values():
        values |= {name: str(user_path(file).absolute()) for name, file in files_among(values).items()}
    for node, values in sections.items():
        (settings := getattr(config, node)).checked(node, settings.model_dump() | values)
    return sections


def _stepper(
    camera: CameraSettings, driver: StepperSettings, closers: _Bench, zoom_cap: float
) -> tuple[Capture, Measured, dict[str, Any]]:
    if driver.emulate:
        capture: Capture = (simulated := _simulated_capture(camera))
        emulated, onvif = emulate(driver, capture.now)
        closers.callback(emulated.power_off)
        simulated.true_pose, simulated.true_zoom = emulated.mechanics.true_pose, emulated.mechanics.true_zoom
    else:
        onvif = guarded = closers.enter_context(closing(GuardedCamera(driver, first_meeting=True, exclusive=True)))
    try:
        onvif.connect()
        onvif.stop()
    except (Unreachable, Rejected) as error:
        raise WiseCamError(
            f"no ONVIF camera answers at {onvif.host} ({error}). Check the address, and that ONVIF is switched on in "
            "the camera's own settings."
        ) from None
    closers.callback(_stop_at_last, onvif)
    way_in = {} if driver.emulate else onvif.found()
    if "certificate" in way_in and not driver.certificate:
        _say(f"The camera speaks HTTPS. From now on only this certificate is trusted: SHA-256 {way_in['certificate']}")
    if not driver.emulate:
        capture = _live_capture(camera.model_copy(update=way_in) if camera.host == driver.host else camera, closers)
        capture.on_tick = partial(_tend, guarded)
    measured, found = StepperCalibration(onvif, capture, _say).run(driver, zoom_cap)
    return capture, measured, found | way_in


def _tend(camera: GuardedCamera) -> None:
    camera.tend()
    if camera.was_cut_short():
        raise HeldUp


def _stop_at_last(onvif: OnvifCamera) -> None:
    with suppress(Unreachable, Rejected, WiseCamError):
        onvif.stop()


def _wire(
    camera: CameraSettings, driver: WireSettings, closers: _Bench, zoom_cap: float
) -> tuple[Capture, Measured, dict[str, Any]]:
    closers.enter_context(claim_devices(driver.devices))
    head, codec, line = emulate_wire(driver) if driver.emulate else (None, *open_line(driver))
    if head:
        closers.callback(head.close)
        capture: Capture = (simulated := _simulated_capture(camera))
        simulated.true_pose = lambda: head.mechanics.pose(simulated.now())
        simulated.true_zoom = lambda: head.mechanics.zoom(simulated.now())
    closers.callback(line.close, codec.drive((0, 0)) * 2)
    if not head:
        capture = _live_capture(camera, closers)
    return capture, *WireCalibration(codec, line, capture, _say, head.serve if head else lambda now: None).run(
        driver, zoom_cap
    )


def _servo(
    camera: CameraSettings, driver: ServoSettings, closers: _Bench, ask: Callable[[str], str] | None
) -> tuple[Capture, Measured, dict[str, Any]]:
    closers.enter_context(claim_devices(driver.devices))
    if driver.emulate:
        chip, bracket = emulate_servos(driver)
        capture: Capture = (simulated := _simulated_capture(camera))
        simulated.true_pose = lambda: bracket.true_pose(simulated.now())
    gimbal = closers.enter_context(
        closing(ServoGimbal(unscaled(driver), chip if driver.emulate else open_bus(driver.i2c_bus)))
    )
    if not driver.emulate:
        capture = _live_capture(camera, closers)
    return capture, *ServoCalibration(gimbal, capture, _say, ask).run(driver)


def _joints(camera: CameraSettings, driver: JointSettings, closers: _Bench) -> tuple[Capture, Measured, dict[str, Any]]:
    if driver.emulate:
        emulated, simulated = EmulatedJoints(driver), _simulated_capture(camera)
        simulated.true_pose = lambda: emulated.true_pose(simulated.now())
        return simulated, *calibrate_joints(emulated, driver, simulated, _say)
    from wisecam_bringup.runtime.devices import robot_joints

    closers.enter_context(claim_devices(driver.devices))
    joints, capture = robot_joints(closers.stage, driver), _live_capture(camera, closers)
    return capture, *calibrate_joints(joints, driver, capture, _say)


def _simulated_capture(camera: CameraSettings) -> SimulatedCapture:
    capture = SimulatedCapture(open_scene(camera), camera.video_delay)
    capture.guessed_hfov, capture.known_lens = (
        math.radians(camera.hfov_deg),
        camera.model() if camera.camera_info else None,
    )
    return capture


def _live_capture(camera: CameraSettings, closers: _Bench) -> Capture:
    camera = camera.model_copy(update={"video_delay": 0.0})
    if camera.source == "rtsp":
        closers.stream = RtspStream(camera, first_meeting=True)
        source: FrameSource = LiveSource(closers.stream, camera, time.time)
    else:
        source = _topic_source(camera, closers) if camera.source == "topic" else open_camera(camera, time.time)
    return closers.enter_context(closing(LiveCapture(source, camera)))


def _topic_source(camera: CameraSettings, closers: _Bench) -> FrameSource:
    from wisecam_camera.node import TopicSource

    return TopicSource(closers.stage, camera)
