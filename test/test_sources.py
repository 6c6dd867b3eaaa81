"""Frame sources. The RTSP tests need mediamtx on PATH, which .ci/run installs."""

import logging
import time
from contextlib import closing

import numpy as np
import pytest

from broadcast import PASSWORD
from wisecam_camera.opening import open_camera, prepared
from wisecam_camera.pacing import Throttle
from wisecam_camera.rtsp import Backlog
from wisecam_camera.settings import CameraSettings
from wisecam_core import Lens, WiseCamError
from wisecam_sim.onvif.server import EmulatedCamera
from wisecam_sim.rigs import STEPPER
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame


def next_frame(source, seconds=30):
    deadline = time.monotonic() + seconds
    while (frame := source.read()) is None:
        assert time.monotonic() < deadline
    return frame


def test_rtsp_gives_the_newest_frame_and_reconnects(broadcast, caplog):
    settings = CameraSettings(source="rtsp", url=f"rtsp://127.0.0.1:{broadcast.port}/sub", video_delay=0.5)
    with caplog.at_level(logging.WARNING), closing(open_camera(settings, time.time)) as source:
        assert source.read() is None
        for _ in range(2):
            with broadcast.running():
                time.sleep(0.5)
                source.read()
                next_frame(source)
                time.sleep(2)  # a queue would now be 40 frames behind
                frame = next_frame(source)
                assert frame.picture.mean() == pytest.approx(broadcast.frames % 250, abs=15)
                assert time.time() - frame.stamp >= 0.5
            time.sleep(1)
    assert caplog.text.count("waiting for it") == 3
    assert "s3cret" not in caplog.text


def test_rtsp_takes_its_address_from_onvif(broadcast):
    camera = EmulatedCamera(STEPPER, "admin", PASSWORD, ["wrong_xaddr"])
    camera.services.rtsp_port = broadcast.port
    with (
        broadcast.running(),
        closing(open_camera(CameraSettings(source="rtsp", host=camera.host), time.time)) as source,
    ):
        assert next_frame(source).picture.shape == (240, 320, 3)
    camera.power_off()


def test_rtsp_names_a_wrong_password_without_showing_it(broadcast, monkeypatch, capfd):
    monkeypatch.setenv("WISECAM_PASSWORD", "hunter2")
    settings = CameraSettings(source="rtsp", url=f"rtsp://admin:{{password}}@127.0.0.1:{broadcast.port}/sub")
    with broadcast.running(), pytest.raises(WiseCamError, match="refuses the password") as caught:
        next_frame(open_camera(settings, time.time))
    assert "hunter2" not in str(caught.value) + "".join(capfd.readouterr())


def test_a_missing_v4l2_camera_is_named(tmp_path):
    (tmp_path / "file").touch()
    for device, message in (("none", "no camera at"), ("file", "not a V4L2 camera")):
        with pytest.raises(WiseCamError, match=message):
            next_frame(open_camera(CameraSettings(source="v4l2", device=str(tmp_path / device)), time.time))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unicam-image", "Pi camera module"),
        ("rp1-cfe-csi2_ch0", "Pi camera module"),
        ("HD Webcam", "not a V4L2 camera"),
    ],
)
def test_a_pi_camera_module_that_gives_no_picture_is_named(name, message, tmp_path, monkeypatch):
    monkeypatch.setattr("wisecam_camera.local._DEVICES", tmp_path / "sys")
    (tmp_path / "sys/video0").mkdir(parents=True)
    (tmp_path / "sys/video0/name").write_text(f"{name}\n")
    (tmp_path / "video0").touch()
    with pytest.raises(WiseCamError, match=message):
        next_frame(open_camera(CameraSettings(source="v4l2", device=str(tmp_path / "video0")), time.time))


def test_an_upside_down_picture_is_turned_with_its_lens():
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[10, 20] = 255
    frame = prepared(
        RawFrame(picture, 0.0, CameraModel(Lens(64, 48, 50, 50, 20, 10))), CameraSettings(upside_down=True)
    )
    assert (frame.camera.lens.cx, frame.camera.lens.cy) == (43, 37)
    assert frame.picture[37, 43, 0] == 255


@pytest.mark.parametrize(("camera", "passed"), [(30, 100), (25, 100), (15, 100), (10, 100), (7, 70)])
def test_frames_are_thinned_to_the_wanted_rate(camera, passed):
    throttle, jitter = Throttle(10), np.random.default_rng(0).uniform(-0.008, 0.008, 10 * camera)
    assert sum(map(throttle.passes, np.arange(10 * camera) / camera + jitter)) == pytest.approx(passed, abs=2)


def test_frames_that_come_in_a_rush_after_a_stall_keep_their_age():
    backlog, sent = Backlog(), np.arange(0, 5, 0.1)
    arrived = 100 + np.where((sent > 2) & (sent < 3.5), 3.5, sent)
    assert list(map(backlog.lateness, sent, arrived)) == pytest.approx(arrived - 100 - sent, abs=0.04)
