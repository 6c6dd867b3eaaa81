"""Calibration, and then following with what it wrote, against every quirk. Time is simulated; SOAP is real."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from home_drift import home_errors
from scenarios import walk
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import load
from wisecam_calibration.servo import ServoCalibration, unscaled
from wisecam_calibration.stepper import StepperCalibration
from wisecam_calibration.zoom import measure_zoom
from wisecam_core import Lens, WiseCamError
from wisecam_eval.closed_loop import ClosedLoop
from wisecam_pipeline.config import Config
from wisecam_policy.saved_paths import SavedPaths, saved_paths
from wisecam_ptz_driver.servo import ServoGimbal, ServoSettings
from wisecam_ptz_driver.stepper.pilot import Pilot
from wisecam_sim.heads import emulate_servos
from wisecam_sim.onvif import server
from wisecam_sim.onvif.head import emulate
from wisecam_sim.onvif.quirks import QUIRKS
from wisecam_sim.pca9685 import Pca9685Chip, Servo, ServoBracket
from wisecam_sim.rigs import STEPPER
from wisecam_sim.scene import Exposure, Scene
from wisecam_sim.sensor import Conditions
from wisecam_sim.source import SimulatedCapture
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.camera_model import CameraModel

LENS = Lens.from_view(400, 300, math.radians(80))
SMALL = ["camera.width=400", "camera.height=300", "driver.timeout=0.3"]
# Each camera: its quirks, and the kind of move that calibration should settle on.
CAMERAS = {
    "plain": ([], "absolute"),
    "reversed": (["reversed_pan", "no_position"], "relative"),
    "Tapo C260": (["runaway_relative", "lying_position"], "continuous"),
    "Tapo C210": (["freezes"], "absolute"),
    "Reolink": (["continuous_only", "ignores_speed"], "continuous"),
    "Hikvision and Axis": (["stuck_move_status", "needs_zulu", "time_needs_login", "no_move_status"], "absolute"),
    "Dahua": (["no_fov_moves", "no_position", "narrow_timeout", "no_get_services"], "relative"),
    "Imou": (["fov_only", "no_position", "clock_skew"], "fov"),
    "Foscam": (["no_relative", "status_hangs"], "continuous"),
    "Uniview and INSTAR": (["fov_only", "ignores_fov_moves", "digest_only", "empty_xaddr"], "continuous"),
    "dome": (["endless", "even_motors"], "relative"),
    "recorder": (["recorder", "h265", "slow_by_default", "degrees", "bare_ampersand"], "absolute"),
    "dual lens": (
        ["dual_lens", "head_on_main", "no_media2", "wrong_paths", "sloppy_values", "rejects_speed"],
        "absolute",
    ),
    "hardened": (["media2_only", "https_only", "digest_only", "sha256_digest", "undeclared_degrees"], "relative"),
    "no-name": (["continuous_only", "no_position", "ignores_timeout", "ignores_stop", "wrong_xaddr"], "continuous"),
}
HOPELESS = {
    "jammed_tilt": "the tilt does not move",
    "onvif_off": "ONVIF is switched on",
    "separate_account": "separate ONVIF account",
}


def calibrate(tmp_path, profile, *changes, options=()):
    sets = [word for change in changes for word in ("--set", change)]
    return main(["calibrate", profile, "--sim", "--out", str(tmp_path / "c.yaml"), *sets, *options])


def calibrated(tmp_path, profile):
    return vars(load(profile, config=tmp_path / "c.yaml"))


def test_every_quirk_is_tried():
    assert {quirk for quirks, _ in CAMERAS.values() for quirk in quirks} | HOPELESS.keys() == QUIRKS.keys()


@pytest.mark.parametrize("name", CAMERAS)
def test_calibrate_then_follow(tmp_path, monkeypatch, name):
    quirks, moves = CAMERAS[name]
    monkeypatch.setattr(server, "FROZEN_FOR", 12.0)  # each try in it costs a real time-out
    assert calibrate(tmp_path, "stepper", *SMALL, f"driver.quirks=[{','.join(quirks)}]") == 0
    found = calibrated(tmp_path, "stepper")
    camera, driver = found["camera"], found["driver"]
    assert driver.moves == moves
    assert camera.hfov_deg == pytest.approx(80, rel=0.03)
    assert camera.video_delay + driver.command_delay == pytest.approx(0.7, abs=0.1)
    assert driver.home_tilt_deg == pytest.approx(-14, abs=2)
    assert driver.speed_deg == pytest.approx(60, rel=0.2)

    monkeypatch.setattr(server, "FREEZES_EVERY", 2.0)
    monkeypatch.setattr(server, "FROZEN_FOR", 1.0)
    route = walk((0, 7, -1), (9, 5.5, 7), (11, 5.5, 7), (24, 5.5, -6.5), (40, 5.5, -6.5))
    barrel = next(
        node.settings.model() for node in load("stepper", sim=True, changes=SMALL).nodes() if node.node == "camera"
    )
    scene = Scene(barrel, people=[route], conditions=Conditions(overlay=True))
    loop = ClosedLoop(
        scene, Config(tracker=found["tracker"], driver=driver.model_copy(update={"command_delay": 0.2})), 0.5
    )
    loop.believed_lens, loop.believed_delay = camera.model(), camera.video_delay + driver.command_delay - 0.2
    seen = [moment.report.sighting is not None for moment in loop.run(27)]
    believed, truth = loop.driver.poll(loop.now), loop.driver.gimbal.true_pose(loop.now)
    loop.driver.close(loop.now)
    assert np.mean(seen) > 0.85
    assert math.degrees(truth[0]) == pytest.approx(math.degrees(math.atan2(-6.5, 5.5)), abs=36)
    assert believed == pytest.approx(truth, abs=math.radians(3))


@pytest.mark.parametrize("quirk", HOPELESS)
def test_a_hopeless_camera_is_named(tmp_path, capsys, quirk):
    assert calibrate(tmp_path, "stepper", *SMALL, f"driver.quirks=[{quirk}]") == 2
    assert HOPELESS[quirk] in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_it_turns_at_most_half_a_view_and_only_moves_the_camera():
    driver = load("stepper", sim=True).driver
    capture, poses = SimulatedCapture(Scene(LENS), 0.5), []
    emulated, onvif = emulate(driver, capture.now)
    capture.true_pose = lambda: poses.append(emulated.mechanics.true_pose()) or poses[-1]
    onvif.connect()
    StepperCalibration(onvif, capture, print).run(driver)
    emulated.power_off()
    assert (np.abs(np.subtract(poses, driver.home)).max(axis=0) < np.divide(LENS.view, 2)).all()
    assert poses[-1] == pytest.approx(driver.home, abs=math.radians(2))
    assert not [
        call for call in emulated.services.calls if not call.startswith("Get") and "Move" not in call and call != "Stop"
    ]


def test_it_overwrites_nothing_unasked(tmp_path, capsys):
    (tmp_path / "c.yaml").write_text("mine")
    assert calibrate(tmp_path, "servo", options=["--no-jog"]) == 2
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "c.yaml").read_text() == "mine"
    SavedPaths(load("servo", sim=True).saved_as()).save(np.ones((1, 48, 6), int), [])
    assert [paths for _, paths, _ in saved_paths("")] == [1]
    assert calibrate(tmp_path, "servo", *SMALL[:2], options=["--no-jog", "--force"]) == 0
    assert not list(saved_paths(""))
    assert calibrated(tmp_path, "servo")["camera"].hfov_deg == pytest.approx(62, rel=0.03)


def test_a_blank_picture_is_named():
    class Dark(Scene):
        def expose(self, time, gaze, zoom):
            return super().expose(time, gaze)._replace(picture=np.zeros((300, 400, 3), np.uint8))

    capture, settings = SimulatedCapture(Dark(LENS), 0.1), ServoSettings()
    with pytest.raises(WiseCamError, match="too little detail"):
        ServoCalibration(ServoGimbal(unscaled(settings), Pca9685Chip()), capture, print, None).run(settings)


def test_servos_are_measured_and_jogged_to_their_limits():
    """A bracket that pans the other way, at 8 µs a degree, and looks 15° down at the centre pulse."""
    chip, capture = Pca9685Chip(), SimulatedCapture(Scene(LENS), 0.1)
    bracket = ServoBracket(chip, Servo(0, math.degrees(-8e-6)), Servo(1, math.degrees(10e-6), centre=1650e-6))
    capture.true_pose = lambda: bracket.true_pose(capture.now())
    answers = iter(
        ["", *["10"] * 6, "99", "left", "", "", *["-10"] * 10, "", "10", "", "10", "", *["-10"] * 4, "", "5,0", ""]
    )
    said, given = [], ServoSettings()
    measured, found = ServoCalibration(
        ServoGimbal(unscaled(given), chip), capture, said.append, lambda _: next(answers)
    ).run(given)
    assert (found["pan_inverted"], found["tilt_inverted"]) == (True, False)
    assert (found["pan_us_per_deg"], found["tilt_us_per_deg"]) == pytest.approx((8, 10), rel=0.05)
    limits = [found[f"{name}_deg"] for name in ("pan_max", "pan_min", "home_pan", "tilt_max", "tilt_min", "home_tilt")]
    assert limits == pytest.approx([60, -40, -30, -5, -45, -40], abs=2)
    assert measured.delay == pytest.approx(0.12, abs=0.1)
    assert sum("Type a number" in line for line in said) == 2 and any("other limit" in line for line in said)

    gimbal = ServoGimbal(ServoSettings.checked("driver", found), chip)
    capture.on_tick = lambda: gimbal.poll(capture.now())
    gimbal.turn_to((0.5, -0.3), capture.now())
    capture.wait(2)
    assert capture.true_pose() == pytest.approx((0.5, -0.3), abs=math.radians(2))


@pytest.mark.parametrize("kind", ["relative", "continuous"])
def test_home_does_not_drift_without_position_reports(kind):
    assert max(home_errors(60, kind)) < 2


def test_a_head_that_starts_facing_elsewhere_finds_home(tmp_path):
    driver = load("stepper", sim=True, changes=["driver.moves=relative"]).driver
    cv2.imwrite(str(tmp_path / "home.png"), (scene := Scene(LENS, people=0)).expose(0, driver.home).picture)
    loop = ClosedLoop(scene, Config(tracker=TrackerSettings(home_view=str(tmp_path / "home.png")), driver=driver), 0.5)
    motors = loop.driver.gimbal.emulated.mechanics
    motors._axes[0].place((math.radians(-90.75), 0.0))
    list(loop.run(25))
    assert motors.true_pose() == pytest.approx(driver.home, abs=math.radians(2))
    loop.driver.close(loop.now)


def test_measuring_servos_keeps_to_the_given_travel():
    given = ServoSettings(pan_min_deg=-10, pan_max_deg=10, tilt_min_deg=-10, tilt_max_deg=10)
    (chip, bracket), capture, poses = emulate_servos(given), SimulatedCapture(Scene(LENS), 0.1), []
    capture.true_pose = lambda: poses.append(bracket.true_pose(capture.now())) or poses[-1]
    ServoCalibration(ServoGimbal(unscaled(given), chip), capture, print, None).run(given)
    assert np.degrees(np.abs(poses).max()) < 10.7


class Bench:
    """An emulated camera, filmed through a lens of another family than the one that is fitted."""

    def __init__(self, *changes, lens=LENS, scene=Scene):
        self.driver = load("stepper", sim=True, changes=["driver.timeout=0.3", *changes]).driver
        self.capture, self.poses = SimulatedCapture(scene(lens, people=0, conditions=Conditions(overlay=True)), 0.5), []
        self.emulated, self.onvif = emulate(self.driver, self.capture.now)
        self.capture.true_pose, self.said = self._gaze, []

    def _gaze(self):
        """Home faces the yard, whatever its pan."""
        self.poses.append(pose := self.emulated.mechanics.true_pose())
        return pose[0] - self.driver.home[0], pose[1]

    def run(self, given=None):
        self.onvif.connect()
        try:
            return StepperCalibration(self.onvif, self.capture, self.said.append).run(given or self.driver)
        finally:
            self.capture.wait(2)
            self.emulated.power_off()

    @property
    def is_back(self):
        return self.poses[-1] == pytest.approx(self.poses[0], abs=math.radians(2))


def test_a_squeezed_barrel_lens_uneven_motors_and_the_errors_are_measured():
    view = np.radians([100, 58])
    truth = CameraModel.from_view((400, 328), *view, (0.51, 0.49), (-0.27, 0.085, 0.0005, 0.0, -0.011), "plumb_bob")
    measured, found = (bench := Bench(lens=truth)).run()
    assert measured.camera.view == pytest.approx(view, rel=0.02)
    pixels = np.array([(40.0, 40.0), (360.0, 290.0)])
    assert np.dot(*measured.camera.to_rays(pixels)) == pytest.approx(np.dot(*truth.to_rays(pixels)), abs=0.03)
    assert (found["speed_deg"], found["tilt_speed_deg"]) == pytest.approx((60, 36), rel=0.08)
    assert 0 < math.degrees(measured.lens_error) < 0.2 and 0.1 < math.degrees(measured.aim_error) < 1.5
    assert sum(line.startswith("Step") for line in bench.said) == 4 and bench.is_back


@pytest.mark.parametrize(("quirks", "left"), [("", 12), ("continuous_only,no_position", 12), ("continuous_only", 30)])
def test_it_keeps_to_narrow_travel_limits(quirks, left):
    limits = "pan_min_deg=-30", f"pan_max_deg={left}", "tilt_min_deg=-34", "tilt_max_deg=-8"
    bench = Bench(f"driver.quirks=[{quirks}]", *(f"driver.{limit}" for limit in limits))
    assert bench.run()[0].camera.view == pytest.approx(LENS.view, rel=0.03)
    assert (np.degrees(bench.poses) > (-30, -34)).all() and (np.degrees(bench.poses) < (left, -8)).all()


@pytest.mark.parametrize(("quirks", "when"), [("", 19.3), ("continuous_only,no_position", 16.9)])
def test_ctrl_c_puts_the_aim_back(quirks, when):
    bench = Bench(f"driver.quirks=[{quirks}]")

    def interrupt():
        if bench.capture.now() > when and abs(bench.poses[-1][0]) > 0.15 and bench.emulated.mechanics.moving:
            bench.capture.on_tick = lambda: None
            raise KeyboardInterrupt

    bench.capture.on_tick = interrupt
    with pytest.raises(KeyboardInterrupt):
        bench.run()
    assert bench.is_back


def test_the_aim_is_put_back_blind_when_the_video_ends():
    class Ending(Scene):
        ended = False

        def expose(self, time, gaze, zoom):
            self.ended |= gaze[0] > 0.25
            return None if self.ended else super().expose(time, gaze)

    with pytest.raises(WiseCamError, match="no video"):
        (bench := Bench(scene=Ending)).run()
    assert bench.is_back


def test_a_blank_wall_is_named_although_its_clock_has_detail():
    class Wall(Scene):
        def expose(self, time, gaze, zoom):
            return Exposure(self._sensor.develop(np.full((300, 400, 3), 170, np.uint8), time, np.zeros(2)), {})

    with pytest.raises(WiseCamError, match="too little detail"):
        Bench(scene=Wall).run()


def test_a_head_that_slips_is_refused_with_its_error():
    bench, rng = Bench("driver.quirks=[no_position,no_fov_moves]"), np.random.default_rng(1)
    relative = bench.emulated.mechanics.relative
    bench.emulated.mechanics.relative = lambda x, y: relative(*rng.choice([0.35, 1.3]) * np.array([x, y]))
    bench.onvif.offered_moves = lambda: ["relative"]
    with pytest.raises(WiseCamError, match=r"lands \d+\.\d° from where it is sent"):
        bench.run()


def test_pictures_that_no_lens_explains_are_refused():
    class Warped(Scene):
        def expose(self, time, gaze, zoom):
            y, x = np.indices((300, 400), np.float32)
            picture = super().expose(time, gaze).picture
            return Exposure(cv2.remap(picture, x + 3 * np.sin(x / 25), y + 3 * np.sin(y / 20), cv2.INTER_LINEAR), {})

    with pytest.raises(WiseCamError, match=r"no lens explains the pictures: points are \d\.\d+° off"):
        (bench := Bench(scene=Warped)).run()
    assert bench.is_back


def test_a_given_lens_with_the_wrong_focal_length_is_refused():
    (bench := Bench()).capture.known_lens = CameraModel(LENS.zoomed(1.2))
    with pytest.raises(WiseCamError, match="the given camera_info does not explain the pictures"):
        bench.run()


def test_ends_that_an_earlier_calibration_got_wrong_are_not_kept_as_limits(tmp_path):
    old = "moves: absolute, reports_position: true, pan_position_deg: -23.6, pan_min_deg: -23.6, pan_max_deg: 23.6"
    (tmp_path / "old.yaml").write_text(f"driver: {{{old}, tilt_max_deg: 11}}")
    assert calibrate(tmp_path, "stepper", *SMALL, options=["--config", str(tmp_path / "old.yaml")]) == 0
    driver = calibrated(tmp_path, "stepper")["driver"]
    assert (driver.pan_min_deg, driver.pan_max_deg, driver.tilt_max_deg) == (-150, 150, 11)


def test_a_zoom_that_is_broken_off_goes_wide_again():
    capture, positions = SimulatedCapture(Scene(LENS, people=0), 0.1), []

    def zoom_to(position):
        positions.append(position)
        if position:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure_zoom(capture, zoom_to, 4.0, 0.1)
    assert positions[-1] == 0 < positions[0]


def test_on_a_dome_the_limits_count_from_home_and_the_seam_is_crossed():
    bench = Bench("driver.quirks=[endless]", "driver.home_pan_deg=170", "driver.pan_max_deg=200")
    found = bench.run(given := load("stepper", sim=True).driver)[1]
    assert [found[name] for name in ("pan_min_deg", "home_pan_deg", "pan_max_deg")] == pytest.approx(
        [20, 170, 320], abs=1
    )

    for moves in ("relative", "absolute"):
        driver, now = given.model_copy(update=found | {"moves": moves, "quirks": ["endless"]}), [0.0]
        emulated, onvif = emulate(driver, lambda now=now: now[0])
        pilot, pans = Pilot(driver, onvif, lambda now=now: now[0]), []
        pilot.step()
        for goal in (210, 30, 310):
            pilot.turn_to((math.radians(goal), -0.2))
            for _ in range(450):
                pilot.step()
                now[0] += 0.02
                pans.append(math.degrees(emulated.mechanics.true_pose()[0]))
            assert (pans[-1], math.degrees(pilot.pose()[0])) == pytest.approx((goal, goal), abs=3)
        emulated.power_off()
        assert 20 < min(pans) < max(pans) < 320


def test_a_head_that_stops_just_short_of_a_whole_turn_is_not_taken_for_a_dome(monkeypatch):
    reach = math.radians(178)
    monkeypatch.setattr("wisecam_sim.onvif.head.STEPPER", replace(STEPPER, pan_range=(-reach, reach)))
    found = (bench := Bench("driver.home_pan_deg=100")).run(load("stepper", sim=True).driver)[1]
    assert not found["endless"] and found["pan_max_deg"] < 181 and bench.is_back
