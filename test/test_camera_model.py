"""The camera model, intake, and ROS's camera_info file."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wisecam_bringup.config.loading import load
from wisecam_camera.settings import CameraSettings, lens_parameters
from wisecam_core import Lens, WiseCamError
from wisecam_tracker.features import cut, cut_from_frame
from wisecam_vision.camera_info import read_yaml, to_fields, to_yaml
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, reduced, scaled_down, shrink, take_in, upright

STORED = Path(__file__).parent / "stored"
BARREL = CameraModel.from_view((704, 576), *np.radians([100, 56]), (0.51, 0.48), (0.02, 0.0, 0.0, 0.0), "equidistant")
OST = """\
image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [ 520.5,    0.  ,  318.2,
            0.  ,  521. ,  242.9,
            0.  ,    0.  ,    1.  ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.31, 0.1, 1e-03, -5e-04, 0]
"""

small = st.floats(-0.003, 0.003)
shapes = st.one_of(
    st.tuples(st.tuples(st.floats(-0.05, 0.33), st.floats(0, 0.1), st.just(0.0), st.just(0.0)), st.just("equidistant")),
    st.tuples(st.tuples(st.floats(-0.25, 0.1), st.floats(0.05, 0.1), small, small, st.just(0.0)), st.just("plumb_bob")),
)
cameras = st.builds(
    lambda hfov, squeeze, centre, shape: CameraModel.from_view((320, 240), hfov, squeeze * hfov, centre, *shape),
    st.floats(0.3, 1.6),
    st.floats(0.55, 0.8),
    st.tuples(st.floats(0.47, 0.53), st.floats(0.47, 0.53)),
    shapes,
)
PIXELS = np.array([(0, 0), (319, 0), (319, 239), (0, 239), (160, 0), (0, 120), (200, 77)], float)


@given(cameras)
def test_pixels_and_rays_are_inverses_and_agree_with_opencv(camera):
    rays, still = camera.to_rays(PIXELS), np.zeros(3)
    library = cv2.fisheye if camera.distortion_model == "equidistant" else cv2
    theirs = library.projectPoints(rays[:, None], still, still, camera.lens.matrix, np.array(camera.distortion))[0]
    assert camera.to_pixels(rays) == pytest.approx(PIXELS, abs=0.05)
    assert theirs[:, 0] == pytest.approx(PIXELS, abs=0.05)


@given(cameras)
def test_an_upside_down_lens_sees_the_same_rays_turned(camera):
    turned = camera.upside_down().to_rays((319, 239) - PIXELS)
    assert turned * (-1, -1, 1) == pytest.approx(camera.to_rays(PIXELS), abs=1e-6)


@given(cameras)
def test_the_parameters_and_the_file_both_give_the_lens_back(tmp_path_factory, camera):
    (path := tmp_path_factory.getbasetemp() / "info.yaml").write_text(to_yaml(camera, "a: b"))
    for again in (CameraSettings(**lens_parameters(camera)).model(320, 240), read_yaml(path)):
        assert again.to_rays(PIXELS) == pytest.approx(camera.to_rays(PIXELS), abs=3e-4)


def test_intake_keeps_every_corner_and_makes_pixels_square():
    spots = np.array([(9, 9), (694, 9), (694, 566), (9, 566), (352, 9), (9, 288)])
    for spot, ray in zip(spots.tolist(), BARREL.to_rays(spots), strict=True):
        frame = take_in(RawFrame(cv2.circle(np.zeros((576, 704, 3), np.uint8), spot, 4, (255,) * 3, -1), 0.0, BARREL))
        y, x = np.argwhere(frame.picture[..., 0] > 100).mean(axis=0)
        assert (x, y) == pytest.approx((frame.lens.matrix @ ray / ray[2])[:2], abs=1.2)
        assert not frame.border[round(y), round(x)]
    assert frame.lens.fx == frame.lens.fy and frame.picture.shape[1] == 704
    assert np.degrees(frame.view) == pytest.approx((100, 56), abs=0.01)
    assert frame.border[0, 352] and frame.border[200, 0]


def test_a_squeezed_pinhole_is_only_stretched():
    frame = take_in(
        RawFrame(np.zeros((480, 640, 3), np.uint8), 0.0, CameraModel(Lens(640, 480, 450, 600, 319.5, 239.5)))
    )
    assert (frame.picture.shape, frame.lens.fy, frame.border) == ((360, 640, 3), 450, None)


def test_camera_info_describes_the_picture_that_is_sent_and_the_one_that_is_worked_in():
    sent = upright(scaled_down(RawFrame(np.zeros((576, 704, 3), np.uint8), 0.0, BARREL)))
    fields, frame = to_fields(sent.camera), take_in(sent)
    assert (fields["height"], fields["width"]) == sent.picture.shape[:2] == frame.picture.shape[:2]
    assert fields["p"].reshape(3, 4)[:, :3] == pytest.approx(frame.lens.matrix)


def test_a_polynomial_that_folds_back_shows_nothing_twice():
    camera = CameraModel(Lens.from_view(320, 240, 1.15), (-0.33, 0.0, 0.0, 0.0, 0.0))
    picture = cv2.circle(np.zeros((240, 320, 3), np.uint8), (270, 200), 3, (255,) * 3, -1)
    frame = take_in(RawFrame(picture, 0.0, camera))
    assert cv2.connectedComponents(np.uint8(frame.picture[..., 0] > 60))[0] == 2


@pytest.mark.parametrize("text", [OST.encode(), OST.replace("\n", "\r\n").encode("utf-8-sig"), OST.encode("utf-16")])
def test_the_file_of_ros_calibrator_is_the_lens(tmp_path, text):
    (tmp_path / "ost.yaml").write_bytes(text)
    (tmp_path / "my.yaml").write_text("camera: {camera_info: ost.yaml, hfov_deg: 20}")
    camera = next(node.settings for node in load("servo", config=tmp_path / "my.yaml").nodes() if node.node == "camera")
    assert camera.model() == CameraModel(Lens(640, 480, 520.5, 521, 318.2, 242.9), (-0.31, 0.1, 0.001, -0.0005, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no camera_matrix"),
        ("[", "as camera_info"),
        (OST.replace("520.5,", ""), "camera_matrix.data: List should have at least 9"),
        (OST.replace("520.5", "0"), "not calibrated"),
        (OST.replace("520.5", ".nan"), "camera_matrix.data.0"),
        (OST.replace("plumb_bob", "equidistant"), "equidistant takes 4"),
        (OST.replace("image_width", "width"), "image_width: Field required"),
    ],
)
def test_a_wrong_file_is_named_before_anything_starts(tmp_path, text, message):
    (tmp_path / "ost.yaml").write_text(text)
    with pytest.raises(WiseCamError, match=message):
        load("servo", changes=[f"camera.camera_info={tmp_path}/ost.yaml"]).nodes()


def test_a_view_that_the_distortion_cannot_reach_is_refused():
    with pytest.raises(WiseCamError, match="folds the picture back before a view of 120°"):
        load("servo", changes=["camera.hfov_deg=120", "camera.distortion=[-0.3,0,0,0,0]"]).nodes()


def stored(version):
    return vars(load("stepper", config=STORED / f"calibration_{version}/yard.yaml"))


def test_a_calibration_of_0_2_opens_as_the_pinhole_that_it_describes():
    found = stored("0.2")
    assert found["camera"].model() == CameraModel(Lens.from_view(320, 240, math.radians(79.8)))
    assert np.degrees(found["driver"].top_speeds) == pytest.approx((60.568, 60.568))
    assert (found["driver"].moves, found["driver"].pan_step_deg) == ("relative", -164.595)
    assert cv2.imread(found["tracker"].home_view).shape == (240, 320, 3)


def test_a_calibration_with_a_lens_opens_and_agrees_with_its_camera_info():
    camera, told = stored("0.3")["camera"].model(), read_yaml(STORED / "calibration_0.3/yard.camera_info.yaml")
    assert np.degrees(camera.view) == pytest.approx((80, 60.5), abs=0.5)
    assert camera.to_rays(PIXELS) == pytest.approx(told.to_rays(PIXELS), abs=3e-4)


SCENERY = cv2.resize(np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8), (320, 240))
windows = st.tuples(st.floats(-150, 400), st.floats(-150, 300), st.floats(2, 200), st.floats(2, 200))


@given(cameras, windows)
def test_a_part_or_a_small_copy_of_a_frame_shows_what_the_whole_does(camera, window):
    frame = take_in(RawFrame(SCENERY, 0.0, camera))
    part, small = cut_from_frame(frame, window, (24, 40)), reduced(frame, 128)
    assert cv2.absdiff(part, cut(frame.picture, window, (24, 40))).max() <= 1
    assert cv2.absdiff(small, shrink(frame.picture, max(small.shape))).mean() < 2
    assert frame.pixels[500:600, 0:10].size == 0
