"""Cameras lock an account after about five wrong passwords, so a refused one is not tried again for minutes."""

import os
import shutil
import socket
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from scenarios import HOME
from wisecam_camera.live import Interrupted
from wisecam_camera.rtsp import RtspStream
from wisecam_camera.settings import CameraSettings
from wisecam_core import WiseCamError
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.login import Login
from wisecam_onvif.soap import Unreachable
from wisecam_sim.onvif.server import EmulatedCamera
from wisecam_sim.rigs import STEPPER


@pytest.fixture
def wait(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


@pytest.fixture
def camera():
    camera = EmulatedCamera(STEPPER, "admin", "right", [], HOME)
    check, camera.refusals = camera._logged_in, 0

    def logged_in(*request):
        camera.refusals += not (fits := check(*request))
        return fits

    camera._logged_in = logged_in
    yield camera
    camera.power_off()


def start_afresh(camera, password):
    with pytest.raises(WiseCamError, match="refuses the password") as caught:
        OnvifCamera(Login(host=camera.host), password).connect()
    return str(caught.value)


def test_a_service_that_starts_again_and_again_tries_ever_more_seldom(camera, wait):
    counts = []
    for seconds in (3, 3, 50, 10, 100, 30, 3, -86400, 3):
        message = start_afresh(camera, "hunter2")
        counts.append(camera.refusals)
        wait(seconds)
    assert counts == [1, 1, 1, 1, 2, 2, 3, 3, 4] and "minutes" in message
    (file,) = Path(os.environ["XDG_STATE_HOME"]).rglob("*.json")
    assert "hunter2" not in file.read_text() and file.stat().st_mode & 0o077 == 0
    OnvifCamera(Login(host=camera.host), "right").connect()
    start_afresh(camera, "hunter2")
    assert camera.refusals == 4


def test_the_driver_and_the_camera_node_together_try_once(camera):
    nodes = [threading.Thread(target=start_afresh, args=(camera, "hunter2")) for _ in range(2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, nodes))
    assert camera.refusals == 1


def test_a_password_that_is_changed_during_a_run_is_read_again_from_its_file(camera, tmp_path):
    (file := tmp_path / "password").write_text("right")
    (client := OnvifCamera(Login(host=camera.host, password_file=str(file)))).connect()
    camera._password = "new"
    for call in (client.position, client.stop, client.stop, client.stop):
        with suppress(Unreachable):
            call()
    assert camera.refusals <= 2
    file.write_text("new")
    client.connect()
    assert client.position() is not None


def test_a_stop_gets_through_as_soon_as_a_turning_camera_takes_the_password_again(camera):
    (client := OnvifCamera(Login(host=camera.host), "right")).connect()
    client.move("continuous", 1.0, 0.0)
    camera._password = "for a moment"
    for _ in range(3):
        with pytest.raises(Unreachable):
            client.stop()
    camera._password = "right"
    client.stop()
    assert camera.services.calls["Stop"] == 1 and client.position() is not None


def test_a_camera_that_refuses_everyone_while_it_starts_is_waited_for(camera, wait):
    (client := OnvifCamera(Login(host=camera.host), "right")).connect()
    camera._password = "while it starts"
    for _ in range(8):
        for call in (client.stop, client.connect):
            with pytest.raises(Unreachable):
                call()
        wait(1)
    camera._password = "right"
    wait(2)
    client.connect()
    assert camera.refusals == 2


def test_a_service_that_answers_anyone_does_not_clear_a_password(camera, wait):
    check = camera._logged_in
    camera._logged_in = lambda path, *request: "ptz" not in path.lower() or check(path, *request)
    for _ in range(15):
        with suppress(Unreachable, WiseCamError):
            (client := OnvifCamera(Login(host=camera.host), "hunter2")).connect()
            client.stop()
        wait(4)
    assert camera.refusals == 3


@pytest.fixture
def locked_stream():
    """An RTSP server that refuses everyone. It lists the logins that it was given."""
    server, logins = socket.create_server(("127.0.0.1", 0)), []

    def serve():
        with suppress(OSError):
            while link := server.accept()[0]:
                with link:
                    while request := link.recv(4096).decode():
                        logins.extend(line for line in request.splitlines() if line.startswith("Authorization"))
                        number = next(line for line in request.splitlines() if line.startswith("CSeq"))
                        refusal = f'RTSP/1.0 401 Unauthorized\r\n{number}\r\nWWW-Authenticate: Basic realm="x"\r\n\r\n'
                        link.sendall(refusal.encode())

    threading.Thread(target=serve, daemon=True).start()
    with closing(server):
        yield f"rtsp://admin@127.0.0.1:{server.getsockname()[1]}/video", logins


def test_a_stream_that_has_worked_is_not_tried_every_few_seconds(locked_stream, tmp_path, wait):
    (url, logins), file = locked_stream, tmp_path / "password"
    stream = RtspStream(CameraSettings(source="rtsp", url=url, password_file=str(file)))

    def tries_within(seconds, password):
        file.write_text(password)
        logins.clear()
        for _ in range(0, seconds, 2):
            with pytest.raises(Interrupted, match="refuses the password"):
                next(stream(has_worked=True))
            wait(2)
        return len(logins)

    assert [tries_within(60, "old"), tries_within(120, "old"), tries_within(2, "new")] == [3, 1, 1]


def test_a_refusal_of_format_1_opens_whole(monkeypatch):
    from wisecam_onvif.lockout import Lockout

    shutil.copytree(Path(__file__).parent / "stored/state_0.3", Path(os.environ["XDG_STATE_HOME"], "wisecam"))
    monkeypatch.setattr(time, "time", lambda: 1_800_000_020.0)
    lockout = Lockout("http://admin@10.0.0.7:80")
    assert (lockout.wait("hunter2"), lockout.wait("other")) == (40, 0)
