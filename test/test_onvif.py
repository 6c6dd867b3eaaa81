"""The ONVIF client and the pilot, against our emulated camera and against ipycam."""

import logging
import math
import socket
import threading
from datetime import timedelta
from http.server import ThreadingHTTPServer
from importlib.metadata import files

import pytest
import zeep
from hypothesis import given
from hypothesis import strategies as st

from wisecam_core import WiseCamError
from wisecam_onvif import connection, wsdl
from wisecam_onvif.camera import OnvifCamera
from wisecam_onvif.discovery import Found, discover, parse_match
from wisecam_onvif.login import Login
from wisecam_ptz_driver.stepper.pilot import Pilot
from wisecam_ptz_driver.stepper.settings import StepperSettings
from wisecam_sim.onvif.head import emulate

MOTORS = {"speed_deg": 60, "acceleration_deg": 200, "command_delay": 0.2, "timeout": 0.3}
CONTINUOUS = {"moves": "continuous", "pan_step_deg": -60, "tilt_step_deg": 60}
CLOSE = math.radians(1.5)


class Bench:
    def __init__(self, **settings):
        """The pilot's arithmetic is judged on even motors; test_calibration.py has it cope with uneven ones."""
        settings["quirks"] = ["even_motors", *settings.get("quirks", [])]
        self.now, self.settings = 0.0, StepperSettings(emulate=True, **MOTORS | settings)
        self.emulated, self.camera = emulate(self.settings, lambda: self.now)
        self.pilot, self.calls = Pilot(self.settings, self.camera, lambda: self.now), self.emulated.services.calls

    def run(self, seconds, goal=None):
        if goal:
            self.pilot.turn_to(goal)
        for _ in range(round(seconds / 0.01)):
            self.pilot.step()
            self.now += 0.01
            pose = self.emulated.mechanics.true_pose()
        return pose


@pytest.fixture
def bench():
    made = []

    def make(**settings):
        made.append(Bench(**settings))
        made[-1].run(0.1)
        return made[-1]

    yield make
    for one in made:
        one.emulated.power_off()


@pytest.mark.parametrize(
    "settings", [{"moves": "absolute"}, {"moves": "relative"}, CONTINUOUS], ids=lambda one: one["moves"]
)
def test_every_kind_of_move_arrives(bench, settings):
    head = bench(**settings)
    for goal in ((1.2, -0.3), (-2.2, 0.2)):
        assert head.run(6, goal) == pytest.approx(goal, abs=CLOSE)
        assert head.pilot.pose() == pytest.approx(goal, abs=1e-6)


def test_a_newer_goal_replaces_a_waiting_one(bench):
    head = bench(moves="relative")
    head.run(0.2, (1.0, 0.0))
    head.run(0.2, (-1.0, 0.0))
    assert head.run(5, (0.5, 0.0)) == pytest.approx((0.5, 0), abs=CLOSE)
    assert head.calls["RelativeMove"] == 2


def test_a_relative_move_whose_reply_is_lost_is_not_sent_again(bench):
    head = bench(moves="relative")
    head.emulated.drops_next_reply = True
    assert head.run(6, (0.1, 0.0))[0] < 0.1 + CLOSE
    assert head.calls["RelativeMove"] == 1
    assert head.pilot.connected


def test_a_stop_ends_a_move_on_a_camera_that_ignores_timeout_and_stop(bench):
    head = bench(quirks=["ignores_timeout", "ignores_stop"], **CONTINUOUS)
    head.run(0.5, (2.5, 0.0))
    head.pilot.stop()
    assert head.run(9) == pytest.approx((math.radians(30), 0), abs=CLOSE)
    assert head.pilot.pose() == pytest.approx((math.radians(30), 0), abs=CLOSE)


def test_a_camera_stops_by_itself_if_we_die_in_mid_move(bench):
    head = bench(**CONTINUOUS)
    head.run(0.1, (2.8, 0.0))
    head.now += 60
    assert math.degrees(head.emulated.mechanics.true_pose()[0]) == pytest.approx(120, abs=2)


def test_a_reboot_is_named_once_and_survived_with_the_clock_reset(bench, caplog):
    head = bench(moves="absolute", reports_position=True)
    head.emulated.power_off()
    with caplog.at_level(logging.WARNING):
        head.run(20, (1.0, 0.0))
    assert caplog.text.count("does not answer") == 1
    head.emulated.clock_error = timedelta(days=-9000)
    head.emulated.power_on()
    assert head.run(3) == pytest.approx((0, 0), abs=CLOSE)  # the goal from before is stale
    assert head.pilot.pose() == pytest.approx((0, 0), abs=CLOSE)
    assert head.run(3, (0.4, 0.0)) == pytest.approx((0.4, 0), abs=CLOSE)


def test_a_clock_that_jumps_between_two_calls_is_measured_again(bench):
    head = bench(moves="relative")
    head.emulated.clock_error = timedelta(hours=5)
    assert head.run(3, (0.4, 0.0)) == pytest.approx((0.4, 0), abs=CLOSE)
    assert head.calls["RelativeMove"] == 1


def test_a_move_by_the_cameras_own_app_is_noticed(bench):
    head = bench(moves="absolute", reports_position=True)
    head.run(3, (0.2, 0.0))
    dropped = head.pilot.dropped_goals
    head.emulated.mechanics.absolute(0.5, 0.0)
    assert head.run(8) == pytest.approx(head.pilot.pose(), abs=CLOSE)
    assert head.pilot.dropped_goals > dropped


@pytest.mark.parametrize("quirks", [[], ["digest_only"]])
def test_a_wrong_password_is_final_and_not_shown(bench, quirks):
    with pytest.raises(WiseCamError, match="refuses the password of 'admin'") as caught:
        OnvifCamera(Login(host=bench(quirks=quirks).emulated.host), "hunter2").connect()
    assert "hunter2" not in str(caught.value)


def test_the_port_is_found_and_the_smallest_adequate_stream_named(bench, monkeypatch):
    emulated = bench(quirks=["wrong_xaddr"]).emulated
    emulated._password = "p@ss/word"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(connection, "USUAL_PORTS", (closed.getsockname()[1], emulated.services.port))
        (camera := OnvifCamera(Login(host="127.0.0.1"), "p@ss/word")).connect()
    assert camera.stream_url(8554) == "rtsp://admin:p%40ss%2Fword@127.0.0.1:8554/sub"


@pytest.fixture
def ipycam(tmp_path, monkeypatch):
    """Only its SOAP handler, on loopback: its own start() would listen everywhere."""
    from ipycam import CameraConfig, IPCamera
    from ipycam.http import IPCameraHTTPHandler

    monkeypatch.chdir(tmp_path)
    server = ThreadingHTTPServer(("127.0.0.1", 0), IPCameraHTTPHandler)
    camera = IPCamera(
        CameraConfig(local_ip="127.0.0.1", onvif_port=server.server_port, username="me", password="secret")
    )
    monkeypatch.setattr(IPCameraHTTPHandler, "camera", camera, raising=False)
    # Its replies use prefixes that they do not declare, and placeholders that it does not fill.
    templates, ptz = camera.onvif._templates, "http://www.onvif.org/ver20/ptz/wsdl"
    templates["envelope"] = templates["envelope"].replace("xmlns:s=", f'xmlns:ptz="{ptz}" xmlns:tptz="{ptz}" xmlns:s=')
    status = templates["ptz_get_status"].replace("pan_tilt_status", "move_status").replace("zoom_status", "move_status")
    templates["ptz_get_status"] = status.replace("{{utc_time}}", "2026-01-01T00:00:00Z")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"127.0.0.1:{server.server_port}", camera.ptz
    server.shutdown()
    server.server_close()


def test_a_server_that_we_did_not_write_understands_the_driver(ipycam):
    host, ptz = ipycam
    with pytest.raises(WiseCamError, match="refuses"):
        OnvifCamera(Login(host=host, user="me"), "wrong").connect()
    settings = StepperSettings(host=host, user="me", moves="absolute", reports_position=True)
    pilot = Pilot(settings, camera := OnvifCamera(settings, "secret"), lambda: 0.0)
    pilot.step()
    pilot.turn_to((math.radians(33), math.radians(15)))
    pilot.step()
    assert (ptz.state.pan, ptz.state.tilt) == pytest.approx((-0.2, 0.2))
    camera.move("relative", 0.1, -0.1)
    assert camera.position() == pytest.approx((-0.1, 0.1))
    camera.move("continuous", 1.0, 0.0)
    assert ptz.velocity.pan_speed == 1.0
    camera.stop()
    assert ptz.velocity.pan_speed == 0.0
    assert camera.offered_moves() == ["absolute", "relative", "continuous"]
    assert camera.stream_url().startswith("rtsp://me:secret@127.0.0.1:")


MATCH = b"""<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope"
 xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery"><e:Body><d:ProbeMatches><d:ProbeMatch>
<d:Scopes>onvif://www.onvif.org/name/Back%20yard%1B[2J onvif://www.onvif.org/hardware/C210</d:Scopes>
<d:XAddrs>http://:2020/onvif/device_service http://[fe80::1]:2020/onvif/device_service</d:XAddrs>
</d:ProbeMatch></d:ProbeMatches></e:Body></e:Envelope>"""


def test_discovery_lists_each_camera_once_by_where_it_answered_from():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as camera:
        camera.bind(("127.0.0.1", 0))

        def answer():
            for _ in range(4):
                probe, asker = camera.recvfrom(9999)
                camera.sendto(MATCH if b"NetworkVideoTransmitter<" in probe else b"<junk", asker)

        (thread := threading.Thread(target=answer)).start()
        assert discover(0.5, camera.getsockname(), "127.0.0.1") == [Found("127.0.0.1:2020", "Back yard[2J", "C210")]
        thread.join()


@given(st.integers(0, len(MATCH)), st.binary(max_size=6))
def test_no_packet_breaks_discovery(place, junk):
    found = parse_match(MATCH[:place] + junk + MATCH[place + 2 :], "127.0.0.1")
    assert found is None or (found.host.startswith("127.0.0.1:") and (found.name + found.hardware).isprintable())


def test_a_stop_goes_out_at_once_when_a_pulses_reply_is_lost(bench, monkeypatch):
    head = bench(quirks=["ignores_timeout"], **CONTINUOUS)
    head.emulated.drops_next_reply = True
    monkeypatch.delattr(type(head.emulated.services), "GetProfiles")  # so that connecting again fails
    assert head.run(6, (2.0, 0.0))[0] < math.radians(3)


def test_a_head_that_tells_no_position_takes_up_its_first_pose_only_once_it_may():
    head = Bench(moves="absolute", home_pan_deg=20)
    head.pilot.may_settle = False
    head.run(2)
    assert head.pilot.connected and not head.calls["AbsoluteMove"]
    head.pilot.may_settle = True
    head.run(2)
    head.emulated.power_off()
    assert head.calls["AbsoluteMove"] == 1


def test_an_impossible_position_is_ignored(bench):
    head = bench(moves="relative", reports_position=True)
    head.emulated.mechanics.position = lambda: (57.0, 12.0)
    head.run(6, head.settings.home)
    assert (head.calls["RelativeMove"], head.pilot.pose()) == (0, (0, 0))


def test_a_camera_that_answers_slowly_gets_no_pulse_that_must_overshoot(bench, monkeypatch):
    head, send = Bench(**CONTINUOUS), OnvifCamera._ptz
    monkeypatch.setattr(OnvifCamera, "_ptz", lambda *a, **k: (send(*a, **k), setattr(head, "now", head.now + 0.4))[0])
    head.run(0.1)
    assert head.run(3, (math.radians(5), 0.0)) == pytest.approx((0, 0), abs=CLOSE)
    assert head.run(3, (math.radians(18), 0.0)) == pytest.approx(head.pilot.pose(), abs=CLOSE)
    head.emulated.power_off()


def test_moves_that_the_camera_rejects_end_the_run(bench):
    with pytest.raises(WiseCamError, match=r"rejects its orders .*SpaceNotSupported"):
        bench(moves="absolute", quirks=["continuous_only"]).run(15)


def test_a_camera_that_is_still_starting_is_excused_but_a_changed_password_is_not(bench, monkeypatch):
    head = bench(moves="absolute", reports_position=True)
    head.emulated.power_off()
    head.run(3)
    head.emulated.power_on()
    with monkeypatch.context() as starting:
        starting.setattr(head.emulated.services, "GetProfiles", lambda request: "", raising=False)
        head.run(3)
    head.run(3)
    assert head.pilot.connected
    head.emulated._password = "another"
    with pytest.raises(WiseCamError, match="refuses the password"):
        head.run(15)


def test_the_requests_are_those_that_the_whole_wsdl_describes():
    places = {file.name: str(file.locate()) for file in files("onvif_zeep")}
    wholes = [zeep.Client(places[f"{name}.wsdl"]).wsdl for name in ("devicemgmt", "media", "ptz")]
    bindings, compared = {name: one for whole in wholes for name, one in whole.bindings.items()}, set()

    def shape(kind, depth=5):
        fields = getattr(kind, "elements", []) + getattr(kind, "attributes", []) if depth else []
        return [str(kind.qname), *((name, shape(one.type, depth - 1)) for name, one in fields if hasattr(one, "type"))]

    for name, ours in wsdl.description().bindings.items():
        for operation, one in ours.all().items():
            theirs = bindings[name].get(operation)
            assert (one.soapaction, shape(one.input.body.type)) == (theirs.soapaction, shape(theirs.input.body.type))
            compared.add(operation)
    assert compared == wsdl.OPERATIONS
