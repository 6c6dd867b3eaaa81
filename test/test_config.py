import math
import re
from pathlib import Path

import pytest

from scenarios import write_video, yard
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import load, plan_cameras
from wisecam_bringup.config.programs import PROGRAMS
from wisecam_core import WiseCamError

ROOT = Path(__file__).parents[1]


def settings(tmp_path, text, profile="sim", **options):
    (tmp_path / "my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return vars(load(profile, config=tmp_path / "my.yaml", **options))


@pytest.mark.parametrize(
    "text",
    [
        "camera:\n  ros__parameters:\n    hfov_deg: 70.0\n",
        "\ufeffCamera:\r\n  ros__parameters:\r\n    HFOV_deg: 70\r\n",
        "/**:\n  ros__parameters: {hfov_deg: '70'}\n",
        "/yard/camera: {hfov_deg: 070}\ndriver:\n",
        "wisecam: {ros__parameters: {format: 1}}\ncamera: {hfov_deg: 7e1}",
        "camera: {hfov_deg: 70}".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert settings(tmp_path, text)["camera"].hfov_deg == 70.0


def test_the_command_line_outranks_the_file_which_outranks_the_profile(tmp_path):
    text = "driver: {home_pan_deg: 5, speed_deg: 50, i2c_address: 0x41}"
    driver = settings(tmp_path, text, "servo", changes=["driver.speed_deg=60"])["driver"]
    assert (driver.home_tilt_deg, driver.home_pan_deg, driver.speed_deg, driver.i2c_address) == (-10, 5, 60, 0x41)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera: {hfov: 70}", "camera.hfov is not a parameter; did you mean hfov_deg"),
        ("camra: {fps: 5}", "no node camra; did you mean camera"),
        ("/**: {econmy: 1}", "no node has the parameter econmy"),
        ("policy: {economy: 7}", "policy.economy should be less than or equal to 1, not '7'"),
        ("policy: {economy: yes}", "policy.economy should not be true or false"),
        ("policy: {economy: .nan}", "policy.economy"),
        ("policy: {controller: smart}", "policy.controller .*wisecam, paper"),
        ("policy: {model: /none.onnx}", "cannot load the model /none.onnx"),
        ("driver: {home_pan_deg: 170}", r"home_pan_deg \(170\) must lie between"),
        ("driver: {watchdog: 0.1}", "driver.watchdog"),
        ("camera: {fps: 5}\ncamera: {seed: 1}", "camera is given twice"),
        ("camera:\n\tfps: 5", "not valid YAML"),
        ("", "is empty"),
        ("- fps", "should hold `name: value` lines"),
        ("wisecam: {format: 2}", "reads only format: 1"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(WiseCamError, match=message):
        settings(tmp_path, text)


def test_a_video_gets_a_camera_that_stays_inside_it(tmp_path):
    write_video(tmp_path / "v.mp4", yard(), 0.2)
    found = settings(tmp_path, "camera:", "servo", video=str(tmp_path / "v.mp4"))
    assert found["driver"].emulate
    assert math.isclose(found["driver"].pan_max_deg + found["camera"].hfov_deg / 2, 35)


def test_outputs_cannot_destroy_inputs(tmp_path, capsys):
    (config := tmp_path / "my.yaml").write_text("camera: {seed: 1}")
    assert main(["run", "sim", "--config", str(config), "--summary", str(config)]) == 2
    assert "named twice" in capsys.readouterr().err
    assert config.read_text() == "camera: {seed: 1}"


def test_none_is_no_file_wherever_the_config_lies(tmp_path):
    assert settings(tmp_path, "detector: {model: none}")["detector"].model == "none"
    assert settings(tmp_path, "detector: {model: ./none}")["detector"].model == str(tmp_path / "none")


def test_the_manual_lists_every_parameter_with_its_default():
    manual = (ROOT / "docs/parameters.md").read_text()
    for program in PROGRAMS.values():
        for name, field in program.settings.model_fields.items():
            default = f"{field.default:g}" if isinstance(field.default, float) else str(field.default)
            default = default.lower() if isinstance(field.default, bool) else default
            assert re.search(rf"\| `{name}` \| {re.escape(default)} *\|.*{re.escape(field.description)}", manual), name


def several(tmp_path, text, *changes, profile="sim", nodes=""):
    (tmp_path / "all.yaml").write_text(text)
    cameras = plan_cameras(profile, False, "", tmp_path / "all.yaml", changes, nodes)
    return {name: {node.node: node.settings for node in plans} for name, plans in cameras.items()}


def test_several_cameras_share_what_is_general_and_keep_what_is_their_own(tmp_path):
    (tmp_path / "door.yaml").write_text("driver: {kind: servo, pan_trim_deg: 0}\ncamera: {fps: 5, seed: 8}")
    text = "wisecam: {cameras: {yard: , Door: door.yaml}}\ncamera: {fps: 8}\n"
    text += "/door/camera: {seed: 9}\nrecorder: {bag: bags}"
    yard, door = several(tmp_path, text, "policy.economy=0.2", "door/policy.economy=0.9").values()
    assert [(one["camera"].fps, one["camera"].seed, one["policy"].economy) for one in (yard, door)] == [
        (8, 3, 0.2),
        (5, 9, 0.9),
    ]
    assert [(one["driver"].kind, one["viewer"].port) for one in (yard, door)] == [("sim", 8642), ("servo", 8643)]
    assert door["recorder"].bag == str(tmp_path / "bags/door")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wisecam: {cameras: [a, b]}", "a and b both use channel 0 of the chip 0x40"),
        ("wisecam: {cameras: [a, A]}", "a name of its own"),
        ("wisecam: {cameras: [a]}\n/b/camera: {fps: 5}", "lists no camera b"),
        ("wisecam: {cameras: [a]}\n/a/camera: {fps: 0}", "a: camera.fps"),
        ("wisecam: {cameras: {a: all.yaml}}", "cannot list cameras"),
        ("wisecam: {cameras: [a]}\ncamera: {url: 'rtsp://me:secret@127.0.0.1/'}", "password_file"),
        ("wisecam: {cameras: [a]}\ncamera: {host: 'me:{password}@127.0.0.1'}", "password_file"),
        ("/a/camera: {fps: 5}\n/b/camera: {fps: 6}", "camera in several namespaces"),
    ],
)
def test_faults_among_several_cameras_are_named(tmp_path, text, message):
    with pytest.raises(WiseCamError, match=message):
        several(tmp_path, text, profile="servo")


def test_a_host_runs_only_its_own_nodes_and_sends_compressed_frames(tmp_path):
    (here,) = several(tmp_path, "camera:", nodes="camera, driver").values()
    assert list(here) == ["driver", "camera"] and here["camera"].compressed
    with pytest.raises(WiseCamError, match="must run on one host"):
        several(tmp_path, "camera:", nodes="camera")


BOMB = "".join(f"a{level}: &a{level} [{f'*a{level - 1},' * 9 if level else 'x'}]\n" for level in range(8))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("policy: {economy: " + "[" * 5000 + "]" * 5000 + "}", "more than 20 levels deep", id="deep"),
        pytest.param(BOMB, "aliases make it larger than 1 MB", id="aliases"),
        pytest.param("tracker: {ignore_zones_deg: &a [*a]}", "more than 20 levels deep", id="loop"),
        pytest.param("".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}' * (n > 0)}]\n" for n in range(2000)), "deep", id="chain"),
        pytest.param("tracker: {ignore_zones_deg: [" + "x," * 3000 + "]}", "ignore_zones_deg should", id="many faults"),
        pytest.param("policy: {economy: " + "x" * 9000 + "}", "economy should", id="long value"),
    ],
)
def test_yaml_that_explodes_gets_a_short_refusal(tmp_path, text, message):
    with pytest.raises(WiseCamError, match=message) as caught:
        settings(tmp_path, text)
    assert len(str(caught.value)) < 1000


def test_camera_info_has_the_same_limits(tmp_path):
    (tmp_path / "lens.yaml").write_text(BOMB + "camera_matrix: {data: *a7}")
    with pytest.raises(WiseCamError, match="aliases make it larger"):
        settings(tmp_path, "camera: {camera_info: lens.yaml}")


def test_ordinary_aliases_work(tmp_path):
    found = settings(tmp_path, "tracker: {ignore_zones_deg: [&z [1, 2, 3, 4], *z]}\npolicy: {<<: {economy: 0.2}}")
    assert (len(found["tracker"].ignore_zones_deg), found["policy"].economy) == (8, 0.2)
