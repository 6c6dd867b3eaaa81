"""The default network's download, from a server on loopback."""

import hashlib
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from test_models import end_to_end, model_file
from wisecam_bringup.cli import main
from wisecam_bringup.config.loading import plan_cameras
from wisecam_core import WiseCamError
from wisecam_detector import weights


class Makers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def makers(tmp_path, monkeypatch):
    genuine = model_file(tmp_path / "made.onnx", end_to_end([]), filler="x" * 200_000).read_bytes()
    with ThreadingHTTPServer(("127.0.0.1", 0), Makers) as server:
        server.content, server.status, server.asked = genuine, 200, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(weights, "URL", f"http://127.0.0.1:{server.server_port}/yolox_nano.onnx")
        monkeypatch.setattr(weights, "SIZE", len(genuine))
        monkeypatch.setattr(weights, "SHA256", hashlib.sha256(genuine).hexdigest())
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("WISECAM_MODELS")
        yield server
        server.shutdown()


def test_it_is_fetched_once_into_the_cache(makers, tmp_path):
    shares = []
    assert weights.fetch(shares.append) == weights.fetch(shares.append) == tmp_path / "cache/wisecam/yolox_nano.onnx"
    assert weights.at_hand().read_bytes() == makers.content
    assert makers.asked == 1 and len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize("spoil", [lambda good: good[:-9], lambda good: good[:-1] + b"?", lambda good: 9 * good])
def test_anything_else_is_not_kept(makers, tmp_path, spoil):
    makers.content = spoil(makers.content)
    with pytest.raises(WiseCamError, match="SHA-256"):
        weights.fetch(lambda share: None)
    assert not list((tmp_path / "cache/wisecam").iterdir())


def test_a_copy_that_has_gone_bad_is_fetched_again(makers):
    weights.fetch_with_bar().write_bytes(b"rot")
    assert weights.at_hand() is None and weights.fetch_with_bar().read_bytes() == makers.content


def test_with_a_folder_of_models_nothing_is_fetched(makers, tmp_path, monkeypatch):
    monkeypatch.setenv("WISECAM_MODELS", str(tmp_path))
    with pytest.raises(WiseCamError, match=f"no yolox_nano.onnx in {tmp_path}"):
        weights.fetch_with_bar()
    (own := tmp_path / "yolox_nano.onnx").write_bytes(b"another export")
    assert weights.fetch_with_bar() == own and not makers.asked


def test_nothing_is_fetched_that_cannot_be_kept(makers, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(WiseCamError, match="cannot keep"):
        weights.fetch_with_bar()
    assert not makers.asked


def test_the_command_says_where_it_is_or_why_not(makers, capsys):
    makers.status = 404
    assert main(["fetch"]) == 2 and "answers 404" in capsys.readouterr().err
    makers.status = 200
    assert main(["fetch"]) == 0 and str(weights.at_hand()) in capsys.readouterr().out


def run_until(plans, *conditions):
    """Each of the monitor's status line, in turn."""
    from wisecam_bringup.runtime.camera_run import CameraRun
    from wisecam_ros.spinning import spinning

    with ExitStack() as stack:
        host = stack.enter_context(spinning([]))
        (run := CameraRun(host, plans, "", True, None)).start()
        for condition in conditions:
            deadline = time.monotonic() + 30
            while not condition(run.monitor.status()):
                assert host.goes_on(0.05) and time.monotonic() < deadline, run.monitor.status()


def test_offline_it_follows_motion_says_so_and_tries_again(makers, tmp_path, monkeypatch):
    from scenarios import walk, write_video, yard

    write_video(video := tmp_path / "yard.mp4", yard(walk((0, 8, -2), (6, 8, 2), (12, 8, -2))), 12)
    monkeypatch.setattr("wisecam_detector.node._FIRST_WAIT", 0.1)
    makers.status = 503

    def follows_motion(line):
        if seen := "person 1" in line and line.endswith("motion alone: the person network is missing"):
            makers.status = 200
        return seen

    # The made-up network sees nobody.
    run_until(plan_cameras("sim", False, str(video), None, [])[""], follows_motion, lambda line: "alone" not in line)
    assert makers.asked > 1 and weights.at_hand()


def test_the_drawn_demo_fetches_nothing_and_misses_nothing(makers):
    run_until(plan_cameras("sim", False, "", None, [])[""], lambda line: "person 1" in line and "alone" not in line)
    assert not makers.asked
