"""`wisecam eval cost`: what WiseCam takes of CPU, memory and time, on a stream and node by node."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from statistics import fmean
from typing import Any

import av
import cv2
import numpy as np

from wisecam_core import WiseCamError
from wisecam_core.arrays import Picture
from wisecam_detector import weights
from wisecam_eval.closed_loop import ClosedLoop
from wisecam_eval.cost_run import CAMERA, CONFIG, FPS, WARM_UP, PreparedVideo
from wisecam_eval.report import Part, Section, Table
from wisecam_eval.stream_cost import SIZE, stream_cost
from wisecam_eval.study import Study
from wisecam_eval.yardstick import LOOKS
from wisecam_ros.conversions import JPEG_QUALITY
from wisecam_sim.source import open_scene

_LONGEST = 40.0  # s of each run
_APART = {
    "csrt_cpu_ms": "OpenCV's CSRT alone, CPU ms a frame",
    "h264_decode_ms": "Decoding H.264, CPU ms a frame",
    "h264_mbit_s": "H.264 from a network camera, Mbit/s",
    "compressed_mbit_s": "JPEG between hosts, Mbit/s",
    "raw_mbit_s": "Raw frames between processes, Mbit/s",
}


def prepare(video: PreparedVideo, people: int, seconds: float) -> list[Any]:
    """Records the simulator in closed loop, so that the camera turns. Returns the tracker's boxes."""
    loop, poses, boxes = ClosedLoop(open_scene(CAMERA.model_copy(update={"people": people})), CONFIG, 0.1), [], []
    with video.pictures.open("wb") as file:
        for moment in loop.run(seconds):
            file.write(moment.frame.picture.tobytes())
            poses.append(moment.truth.gaze)
            boxes.append(moment.report.sighting and moment.report.sighting.box)
    np.save(video.poses, poses)
    return boxes


def run_graph(video: PreparedVideo, cameras: int) -> dict[str, Any]:
    """In a fresh process, whose memory holds nothing else."""
    command = [sys.executable, "-m", "wisecam_eval.cost_run", str(video.folder), str(cameras)]
    if subprocess.run(command, check=False).returncode:
        raise WiseCamError("the graph could not be measured; its message is above")
    return dict(json.loads(video.result.read_text()))


def _paced(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """At the graph's own pace: a core that has just slept is slower."""
    for picture in pictures:
        due = time.monotonic() + 1 / FPS
        yield picture
        time.sleep(max(due - time.monotonic(), 0))


def csrt_ms(video: PreparedVideo, boxes: list[Any]) -> float | None:
    """None without OpenCV's contributed modules. It is set on the person afresh every 2 s, at no cost to it."""
    if not hasattr(cv2, "TrackerCSRT_create"):
        return None
    tracker, spent = None, []
    for number, (picture, box) in enumerate(zip(_paced(video.read_all()), boxes, strict=True)):
        if box and (tracker is None or number % (2 * FPS) == 0):
            (tracker := cv2.TrackerCSRT_create()).init(picture, tuple(max(round(side), 4) for side in box))
        elif tracker:
            began = time.process_time()
            tracker.update(picture)
            spent.append(time.process_time() - began)
    return 1e3 * fmean(spent)


def video_costs(video: PreparedVideo) -> dict[str, float]:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 640, 480, "yuv420p", Fraction(1, FPS)
    encoder.options, decoder.thread_count = {"preset": "veryfast", "tune": "zerolatency", "g": "20"}, 1
    packets, jpegs = [], []
    for picture in video.read_all():
        packets += encoder.encode(av.VideoFrame.from_ndarray(picture, "bgr24"))
        jpegs.append(len(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]))
    began = time.process_time()
    decoded = sum(frame.to_ndarray(format="bgr24").size > 0 for packet in packets for frame in decoder.decode(packet))
    sizes = {"h264": fmean(packet.size for packet in packets), "compressed": fmean(jpegs), "raw": 640 * 480 * 3}
    rates = {f"{name}_mbit_s": size * 8 * FPS / 1e6 for name, size in sizes.items()}
    return {"h264_decode_ms": 1e3 * (time.process_time() - began) / decoded} | rates


def _on_a_stream(found: dict[str, Any], seconds: float) -> list[Part]:
    busy = f"{found['busy_vs_network']:.2f} times that" if found["busy_vs_network"] else "no person network at hand"
    rows = [
        ["one walker", f"{found['busy_cores']:.1%}", f"decoding, and YOLOX-nano {LOOKS} times a second", busy],
        ["empty scene", f"{found['idle_cores']:.1%}", "decoding", f"{found['idle_vs_decode']:.2f} times that"],
    ]
    return [
        f"`wisecam run stepper` for {seconds:g} s each, on a simulated camera that it reaches by ONVIF and RTSP: "
        f"H.264 of a drawn yard at {SIZE[0]}×{SIZE[1]}, through a barrel lens. The yardsticks read the same stream at "
        f"the same time. It took at most {found['megabytes']:.0f} MB, and framed the walker {found['framed']:.1%} of "
        "the time.",
        Table("On a network camera", ["scene", "of one core", "yardstick", "WiseCam's CPU"], rows),
    ]


def cost(study: Study) -> Section:
    cv2.setNumThreads(1)
    weights.try_to_fetch()
    stream = stream_cost(study.seconds, study.seed)
    seconds = min(study.seconds, _LONGEST) + WARM_UP
    with tempfile.TemporaryDirectory() as folder:
        prepare(video := PreparedVideo(Path(folder)), 0, seconds)
        idle = run_graph(video, 1)
        boxes = prepare(video, 1, seconds)
        tracking = run_graph(video, 1)
        several = run_graph(video, study.cameras) if study.cameras > 1 else tracking
        csrt, coding = csrt_ms(video, boxes), video_costs(video)
    headline = {"tracking_cpu_ms": tracking["cpu_ms"], "idle_cpu_ms": idle["cpu_ms"], "csrt_cpu_ms": csrt}
    headline |= {"rss_mb": max(tracking["rss_mb"], idle["rss_mb"]), "latency_ms_p99": tracking["latency_ms_p99"]}
    headline |= {name: stream[name] for name in ("busy_vs_network", "idle_vs_decode")}
    runs = {"tracking": tracking, "empty scene": idle, f"{study.cameras} cameras, tracking": several}
    rows = [
        [
            name,
            f"{run['cpu_ms']:.1f}",
            f"{run['cpu_ms'] / csrt:.2f}" if csrt else "",
            f"{run['rss_mb']:.0f}",
            f"{run['latency_ms_p99']:.1f}",
            f"{run['frames']}",
            f"{run['tracked_share']:.0%}",
        ]
        for name, run in runs.items()
    ]
    nodes = [
        [
            name,
            f"{one['cpu_ms']:.2f}",
            f"{idle['nodes'][name]['cpu_ms']:.2f}",
            f"{one['start_mb']:.0f}",
            f"{one['call_ms_p99']:.1f}",
        ]
        for name, one in tracking["nodes"].items()
    ]
    parts: list[Part] = [
        *_on_a_stream(stream, study.seconds),
        f"Then {seconds - WARM_UP:g} s of prepared 640×480 frames at {FPS} a second, none of them skipped, on motion "
        "alone, through the nodes in one process. CPU is of all threads, for each frame period. A node's memory is "
        "what its start adds.",
        Table(
            "The whole graph", ["scene", "CPU ms", "of CSRT", "peak MB", "p99 ms to decision", "frames", "seen"], rows
        ),
        Table("Each node", ["node", "CPU ms, tracking", "empty scene", "MB", "p99 ms for a message"], nodes),
        Table(
            "Apart from that",
            ["what", "cost"],
            [
                [_APART[name], f"{value:.2f}"]
                for name, value in (coding | ({"csrt_cpu_ms": csrt} if csrt else {})).items()
            ],
        ),
    ]
    if not csrt:
        parts.append("CSRT was not run: it needs opencv-contrib-python-headless in place of opencv-python-headless.")
    data = headline | coding | {"tracking": tracking, "idle": idle, "several": several | {"cameras": study.cameras}}
    return Section("What it costs", parts, data | {"stream": stream}, headline)
