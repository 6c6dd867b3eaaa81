import os
from urllib.parse import quote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ros_helpers import WISECAM
from scenarios import write_video, yard
from wisecam_bringup.config.loading import load
from wisecam_camera.settings import CameraSettings
from wisecam_core import WiseCamError
from wisecam_core.secrets import put_password_in, redact, take_password_out
from wisecam_onvif.login import Login


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {key: value for key, value in os.environ.items() if "PASSWORD" not in key})


@given(
    st.text(st.characters(codec="utf-8"), min_size=1),
    st.sampled_from(["rtsp://me:{}@cam:554/a", "rtsp://cam/a?user=me&pwd={}&b=1"]),
)
def test_a_password_survives_the_trip_out_of_a_url_and_back(password, form):
    password = password if "@cam" in form else quote(password, safe="@!")
    url = form.format(quote(password, safe="") if "@cam" in form else password)
    assert take_password_out(url) == (form.format("{password}"), password)
    assert put_password_in(form.format("{password}"), password) == url


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://me:hunter2@cam/a",
        "rtsp://me:a@b/#? hunter2@cam/a",
        "rtsp://:hunter2@cam/a",
        "rtsp://me@example.org:hunter2@cam/a",
        "driver.host=me:hunter2@cam:2020",
        "not 'http://me:hunter2@cam'",
        "rtsp://cam:554/user=admin_password=hunter2_channel=1_stream=0.sdp",
    ],
)
def test_passwords_as_people_type_them_are_hidden(text):
    assert "hunter2" not in redact(text) and "cam" in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        *("rtsp://cam:554/a", "rtsp://me@cam:554/a", "rtsp://10.0.0.7:554/a@b", "rtsp://[::1]:554/a@b"),
        *("camera.video=a:b.mp4", "camera.video=/v/12:30@gate.mp4", "cam 12:30@home.mp4", "--video=a:b@c.mp4"),
        "there is no video file /v/first_pass=2.mp4",
    ],
)
def test_other_text_is_left_alone(text):
    assert take_password_out(text) == (text, None)


@pytest.mark.parametrize(
    ("form", "password"),
    [
        ("rtsp://cam:554/user=me@x.org&password={}&channel=1", "p@s!s"),
        ("rtsp://me:{}@cam:554/a", "100%abc"),
        ("rtsp://me:{}@cam/a?user=me@x.org", "abc"),
        ("rtsp://my name:{}@cam/a", "abc/user=1"),
        ("rtsp://me@10.0.0.1:{}@cam/a", "abc/x_pass=1"),
        ("rtsp://cam/a?loginuse=me&loginpas={}&channel=1", "a&bc"),
    ],
)
def test_awkward_passwords_come_out_whole(form, password):
    assert take_password_out(form.format(password)) == (form.format("{password}"), password)


@given(
    st.text(st.sampled_from("12/:@?#=&[]'\" .\\abé"), min_size=1),
    st.sampled_from(["rtsp://me:{}@cam:554/a", "rtsps://j.doe:{}@10.0.0.7", "camera.url=rtsp://me:{}@[::1]/a?b=1"]),
)
@example("1234/abcd", "rtsp://me:{}@cam:554/a")
@example("1234/abcd", "driver.host=me:{}@cam")
@example("//abcd", "rtsp://me:{}@cam")
def test_any_password_that_is_typed_without_escapes_comes_out_whole(password, form):
    assert take_password_out(form.format(password)) == (form.format("{password}"), password)


def test_a_file_name_that_looks_like_a_login_is_a_file_name(start, tmp_path):
    write_video(tmp_path / "cam 12:30@home.mp4", yard(), 0.5)
    options = "--video", "cam 12:30@home.mp4", "--summary=a:b@c.json", "--set=detector.model=none"
    process = start(WISECAM, "run", "sim", *options, cwd=tmp_path)
    assert process.communicate(timeout=60)[1] == "" and (tmp_path / "a:b@c.json").exists()


def test_a_config_files_passwords_reach_nodes_only_through_the_environment(tmp_path):
    (config := tmp_path / "c.yaml").write_text(
        "camera: {url: 'rtsp://a:first%21@cam/s'}\ndriver: {host: 'http://b:second@cam:2020'}"
    )
    plans = load("stepper", config=config).nodes()
    told = str([(node.arguments(), node.settings) for node in plans])
    assert "first" not in told and "second" not in told
    assert (os.environ["WISECAM_STREAM_PASSWORD"], plans[0].settings.password()) == ("first!", "second")
    assert plans[0].settings.address() == ("cam", 2020, "b")


@pytest.mark.parametrize(
    "values",
    [
        {"url": "rtsp://me:hunter2@cam"},
        {"host": "me:hunter2@cam"},
        {"password": "hunter2"},
        {"topic": "rtsp://me:hunter2@cam"},
    ],
)
def test_a_node_refuses_a_password_without_showing_it(values):
    with pytest.raises(WiseCamError) as caught:
        CameraSettings.checked("camera", values)
    assert "hunter2" not in str(caught.value)


def test_a_password_file_is_read_as_editors_save_it(tmp_path):
    (tmp_path / "p").write_bytes("\ufeffpäss word \r\n".encode())
    assert Login(password_file=str(tmp_path / "p")).password() == "päss word "
