"""`wisecam eval cost`, and the network camera that it serves."""

import json
import math
import os
import threading
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from ros_helpers import WISECAM
from test_sources import next_frame
from wisecam_camera.live import LiveSource
from wisecam_camera.rtsp import RtspStream
from wisecam_camera.settings import CameraSettings
from wisecam_sim.network_camera import video_server

NETWORK = Path(os.environ.get("WISECAM_MODELS", ""), "yolox_nano.onnx").resolve()


def test_the_cost_report_has_its_figures(start, tmp_path, monkeypatch):
    if has_network := NETWORK.is_file():
        monkeypatch.setenv("WISECAM_MODELS", str(NETWORK.parent))
    process = start(WISECAM, "eval", "cost", "--seconds=10", "--cameras=1", "--json=c.json", cwd=tmp_path)
    complaints = process.communicate(timeout=300)[1].splitlines()
    assert ["Going on with motion alone" in line for line in complaints] == [True] * (not has_network)
    found = json.loads((tmp_path / "c.json").read_text())
    assert all(0 < found[key] < math.inf for key in ("tracking_cpu_ms", "idle_cpu_ms", "rss_mb", "idle_vs_decode"))
    assert 0 < found["busy_vs_network"] < math.inf if has_network else found["busy_vs_network"] is None
    assert found["cost"]["stream"]["framed"] > 0.8
    assert found["cost"]["tracking"]["tracked_share"] > 0.8 and found["cost"]["idle"]["tracked_share"] == 0
    assert {"camera", "tracker", "policy", "driver"} < found["cost"]["tracking"]["nodes"].keys()


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_large_stream_comes_at_its_own_size_or_straight_at_the_working_one(codec):
    picture, done = np.full((600, 1600, 3), (200, 120, 40), np.uint8), threading.Event()
    picture[:, 1200:] = 20

    def film():
        while not done.wait(0.07):
            server.send(server.video.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))

    with closing(video_server((1600, 600), codec)) as server:
        (filming := threading.Thread(target=film)).start()
        settings = CameraSettings(source="rtsp", url=server.url)
        with closing(LiveSource(RtspStream(settings), settings, lambda: 0.0)) as source:
            try:
                whole, source.longest_side = next_frame(source), 800
                small = next_frame(source)
            finally:
                done.set()
                filming.join()
    assert (whole.picture.shape, small.picture.shape) == ((600, 1600, 3), (300, 800, 3))
    assert small.camera.view == pytest.approx(whole.camera.view)
    assert small.picture[150, [590, 610]] == pytest.approx(np.array([(200, 120, 40), (20, 20, 20)]), abs=12)
