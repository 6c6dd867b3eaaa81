import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wisecam_core import Lens, WiseCamError
from wisecam_core.geometry import carry_box, overlap, wrap
from wisecam_core.head import PoseHistory
from wisecam_vision.alignment import gaze_after
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, take_in

gazes = st.tuples(st.floats(-3, 3), st.floats(-1.4, 1.4))
lenses = st.builds(Lens.from_view, st.just(640), st.just(480), st.floats(0.3, 2.1))
pixels = st.tuples(st.floats(0, 639), st.floats(0, 479))


@given(lenses, gazes, pixels)
def test_pixels_survive_the_trip_through_angles(lens, gaze, pixel):
    assert lens.to_pixel(gaze, lens.to_angles(gaze, *pixel)) == pytest.approx(pixel, abs=1e-6)


@given(lenses, gazes, st.tuples(st.floats(-0.2, 0.2), st.floats(-0.15, 0.15)), pixels)
def test_the_homography_agrees_with_the_angles(lens, gaze, turn, pixel):
    other = gaze[0] + turn[0], gaze[1] + turn[1]
    x, y, depth = lens.homography(gaze, lens, other) @ (*pixel, 1)
    assert (x / depth, y / depth) == pytest.approx(lens.to_pixel(other, lens.to_angles(gaze, *pixel)), abs=1e-5)


@given(lenses, gazes, pixels)
def test_resizing_keeps_directions(lens, gaze, pixel):
    x, y = ((side + 0.5) / 2 - 0.5 for side in pixel)
    assert lens.resized(320, 240).to_angles(gaze, x, y) == pytest.approx(lens.to_angles(gaze, *pixel))


@given(st.floats(-100, 100))
def test_wrap_keeps_the_direction(angle):
    assert abs(wrap(angle)) <= math.pi
    assert (math.cos(wrap(angle)), math.sin(wrap(angle))) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-9)


def test_left_and_up_are_positive_and_the_map_is_a_pinhole():
    lens = Lens.from_view(640, 480, math.radians(90))
    assert lens.to_angles((0, 0), -0.5, lens.cy) == pytest.approx((math.pi / 4, 0))
    assert lens.to_angles((0, 0), lens.cx, lens.cy - 160) == pytest.approx((0, math.atan(0.5)))


def test_boxes():
    assert overlap((0, 0, 2, 2), (1, 0, 2, 2)) == pytest.approx(1 / 3)
    assert carry_box((10, 20, 30, 40), np.array([[1, 0, 5], [0, 1, -5], [0, 0, 1.0]])) == pytest.approx(
        (15, 15, 30, 40)
    )


def test_poses_are_interpolated_the_short_way_and_survive_a_clock_set_back():
    poses = PoseHistory()
    assert poses.at(0) is None
    poses.add(10, (3.1, 0.0))
    poses.add(11, (-3.1, 0.2))
    assert poses.at(10.5) == pytest.approx((math.pi, 0.1))
    assert poses.at(12) == (-3.1, 0.2)
    poses.add(5, (1.0, 1.0))
    assert poses.at(10.5) == (1.0, 1.0)


@given(st.floats(-3, 3), st.floats(-1.2, 1.2), st.floats(-3, 3), st.floats(-1.2, 1.2))
def test_a_turn_of_any_size_gives_the_gaze_back(pan, tilt, turn, new_tilt):
    lens = Lens.from_view(320, 240, 2.0)
    homography = lens.homography((pan, tilt), lens, (pan + turn, new_tilt))
    assert gaze_after((pan, tilt), homography, lens) == pytest.approx((pan + turn, new_tilt), abs=1e-6)


def test_a_4k_frame_is_scaled_down_with_its_lens():
    frame = take_in(RawFrame(np.zeros((2160, 3840, 3), np.uint8), 0.0, CameraModel.from_view((3840, 2160), 1.2)))
    assert frame.picture.shape == (450, 800, 3)
    assert frame.lens.view[0] == pytest.approx(1.2)


@pytest.mark.parametrize(("model", "d"), [("plumb_bob", (-0.3, 0.1, 0, 0, 0)), ("equidistant", (0.0, 0.0, 0.0, 0.0))])
def test_distortion_is_taken_out(model, d):
    lens, ray = Lens.from_view(1280, 960, 1.4), np.array([[[0.6, -0.4, 1.0]]])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    distorted = project(ray, np.zeros(3), np.zeros(3), lens.matrix, np.array(d))[0].ravel()
    picture = cv2.circle(
        np.zeros((960, 1280, 3), np.uint8), np.round(distorted).astype(int).tolist(), 6, (255,) * 3, -1
    )
    frame = take_in(RawFrame(picture, 0.0, CameraModel(lens, d, model)))
    y, x = np.argwhere(frame.picture[..., 0] > 127).mean(axis=0)
    assert (x, y) == pytest.approx((frame.lens.matrix @ ray.ravel())[:2], abs=1)


def test_an_unknown_distortion_model_is_named():
    with pytest.raises(WiseCamError, match="double_sphere"):
        CameraModel(Lens.from_view(64, 48, 1), (0.1,), "double_sphere")


@given(st.floats(0.02, 0.4), st.floats(-0.6, 0.2), st.floats(2, 200))
def test_a_box_that_is_carried_behind_the_camera_keeps_a_size_and_a_place(step, tilt, side):
    lens, box = Lens.from_view(640, 360, 1.5), (400.0, 100.0, side, 2 * side)
    for _ in range(60):
        box = carry_box(box, lens.homography((0.0, tilt), lens, (step, tilt)))
        assert min(box[2:]) >= 1 and max(map(abs, box)) < 1e6
