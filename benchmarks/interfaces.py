"""Time and memory of each thing that users call, at its usual size and at about ten times that. Needs mosquitto.

    python benchmarks/interfaces.py [NAME...]

It takes a quarter of an hour, on a quiet machine. Memory is the most that all its processes had resident; that of a
launch counts shared libraries once.
"""

import asyncio
import itertools
import os
import struct
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import aiohttp
import av
import cv2
import psutil

from broker import broker
from wisecam_bags.definitions import typestore
from wisecam_bags.reader import Bag
from wisecam_bags.writer import BagWriter
from wisecam_bringup.config.loading import load
from wisecam_core.secrets import PASSWORD_VARIABLE
from wisecam_eval.cost import prepare, run_graph
from wisecam_eval.cost_run import PreparedVideo
from wisecam_eval.stream_cost import SIZE, WISECAM, YARDSTICK, as_changes, following, running, usage
from wisecam_ros.share import share_folder
from wisecam_sim.network_camera import FPS, NetworkCamera, scene_for, video_server

_SETTLES_IN, _MEASURED_FOR, _RECORDED_FOR = 10.0, 20.0, 30  # s
_PORT = 18642


def timed(*arguments: object, **environment: str) -> str:
    began, most = time.monotonic(), 0
    with running([*WISECAM, *arguments], **environment) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                most = max(most, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"wisecam {arguments[0]} failed")
    return f"{time.monotonic() - began:.1f} s, {most / 1e6:.0f} MB"


def steady(*processes: psutil.Popen) -> tuple[list[float], list[float]]:
    usage(processes, _SETTLES_IN)
    return usage(processes, _MEASURED_FOR)


def camera_with(people: int, size: tuple[int, int] = SIZE) -> closing[NetworkCamera]:
    return closing(NetworkCamera(scene_for(size, people, seed=2)))


@contextmanager
def looping(size: tuple[int, int], codec: str) -> Iterator[str]:
    """A walker's few seconds, encoded beforehand, since a 4K encoder would take the whole machine. Gives the URL."""
    scene, done = scene_for(SIZE, 1, seed=2), threading.Event()
    with closing(video_server(size, codec)) as server:
        pictures = (cv2.resize(scene.expose(number / FPS, (0.0, -0.25)).picture, size) for number in range(6 * FPS))
        encoded = [
            bytes(one) for each in pictures for one in server.video.encode(av.VideoFrame.from_ndarray(each, "bgr24"))
        ]

        def play() -> None:
            for number, data in enumerate(itertools.cycle(encoded)):
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.pts, packet.dts = server.video, Fraction(1, FPS), number, number
                if done.wait(-time.monotonic() % (1 / FPS)):
                    return
                server.send([packet])

        (player := threading.Thread(target=play)).start()
        try:
            yield server.url
        finally:
            done.set()
            player.join()


def on_stream(url: str) -> list[str]:
    """With a simulated head that stays put."""
    return ["run", "sim", "--set=camera.source=rtsp", f"--set=camera.url={url}", "--set=policy.paused=true"]


def start_up(folder: Path) -> Iterator[tuple[str, str]]:
    with looping(SIZE, "libx264") as url:
        for count in (1, 10):
            names = ", ".join(f"camera{number}" for number in range(count))
            (config := folder / "cameras.yaml").write_text(f"wisecam: {{ros__parameters: {{cameras: [{names}]}}}}")
            yield f"{count} cameras", timed(*on_stream(url), "--config", config, "--duration=0.01")


def launch(folder: Path) -> Iterator[tuple[str, str]]:
    """The very processes that the launch file starts."""
    with broker(folder) as mqtt:
        for more in ([], [*mqtt, f"recorder.clips={folder}/clips", "viewer.page=true", f"viewer.port={_PORT}"]):
            with camera_with(1) as camera, ExitStack() as closers:
                plans = load("stepper", changes=[*as_changes(camera.calibration), *more]).nodes()
                programs, login = share_folder().parents[1] / "lib/wisecam", {PASSWORD_VARIABLE: camera.password}
                commands = ([sys.executable, programs / plan.executable, *plan.arguments()] for plan in plans)
                cores = steady(*(nodes := [closers.enter_context(running(one, **login)) for one in commands]))[0]
                shared = sum(node.memory_full_info().pss for node in nodes) / 1e6
            yield f"{len(nodes)} nodes", f"{sum(cores):.1%} of a core, {shared:.0f} MB"


def calibration(folder: Path) -> Iterator[tuple[str, str]]:
    for size in (SIZE, (1920, 1080)):
        with camera_with(0, size) as camera:
            options = f"--set=driver.host={camera.host}", "--force", "--out", folder / "camera.yaml"
            yield (
                f"{size[0]}×{size[1]}",
                timed("calibrate", "stepper", *options, **{PASSWORD_VARIABLE: camera.password}),
            )


def h265(folder: Path) -> Iterator[tuple[str, str]]:
    for size in ((1280, 720), (3840, 2160)):
        with looping(size, "libx265") as url, running([*WISECAM, *on_stream(url)]) as run:
            with running([*YARDSTICK, url]) as decoding:
                cores, megabytes = steady(run, decoding)
            yield f"{size[0]}×{size[1]}", f"{cores[0]:.1%} of a core (decoding {cores[1]:.1%}), {megabytes[0]:.0f} MB"


def page(folder: Path) -> Iterator[tuple[str, str]]:
    async def view(session: aiohttp.ClientSession, seen: list[int]) -> None:
        async with session.ws_connect(f"http://127.0.0.1:{_PORT}/live") as link:
            async for message in link:
                seen[0] += message.type is aiohttp.WSMsgType.BINARY

    async def watched(run: psutil.Popen, viewers: int) -> str:
        async with aiohttp.ClientSession() as session:
            seen = [0]
            views = [asyncio.create_task(view(session, seen)) for _ in range(viewers)]
            (cores,), (megabytes,) = await asyncio.to_thread(usage, [run], _MEASURED_FOR)
            for one in views:
                one.cancel()
        return (
            f"{cores:.1%} of a core, {megabytes:.0f} MB, {seen[0] / viewers / _MEASURED_FOR:.1f} frames a second each"
        )

    for viewers in (3, 30):
        with camera_with(1) as camera, following(camera, "--set=viewer.page=true", f"--set=viewer.port={_PORT}") as run:
            usage([run], _SETTLES_IN)
            yield f"{viewers} viewers", asyncio.run(watched(run, viewers))


def cameras(folder: Path) -> Iterator[tuple[str, str]]:
    prepare(video := PreparedVideo(folder), 1, _SETTLES_IN + _MEASURED_FOR)
    for count in (1, 8, 10):
        found = run_graph(video, count)
        cost = f"{found['cpu_ms'] / 100:.1%} of a core, {found['rss_mb']:.0f} MB"
        yield f"{count} cameras", f"{cost}, 99% of decisions within {found['latency_ms_p99']:.0f} ms"


def replay(folder: Path) -> Iterator[tuple[str, str]]:
    """Of one recording, repeated with later stamps."""
    with camera_with(1) as camera, following(camera, "--record", folder / "once", f"--duration={_RECORDED_FOR}") as run:
        run.wait()
    records = list(Bag(folder / "once"))
    for times in (2, 20):
        bag = BagWriter(
            folder / f"{times}", {one.topic: one.type for one in records}, typestore(share_folder()), 10**9, 0
        )
        for later, (topic, kind, at, data) in itertools.product(
            range(0, times * _RECORDED_FOR, _RECORDED_FOR), records
        ):
            if not kind.endswith(("String", "Paths", "Actor")):  # the others begin with a header
                data = data[:4] + struct.pack("<i", struct.unpack_from("<i", data, 4)[0] + later) + data[8:]
            bag.write(topic, data, round(1e9 * (at + later)))
        bag.close()
        yield f"{times * _RECORDED_FOR / 60:g} minutes", timed("replay", bag.bag)


def experiment(folder: Path) -> Iterator[tuple[str, str]]:
    for walkers in (5, 50):
        yield f"{walkers} walkers", timed("eval", "outdoor", f"--walkers={walkers}", "--html", folder / "report.html")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    os.environ["ROS_DOMAIN_ID"] = "91"  # apart from any camera on this host
    for interface in (start_up, launch, calibration, h265, page, cameras, replay, experiment):
        if interface.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                for size, figures in interface(Path(scratch)):
                    print(f"{interface.__name__:12} {size:12} {figures}", flush=True)
