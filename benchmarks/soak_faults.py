"""The graph on two hosts, over real DDS, with one fault after another.

    unshare -n python benchmarks/soak_faults.py [MINUTES] [--json FILE]

The camera and the driver are on one host; the others are on a second, whose clock is an hour ahead. The cable between
them always loses 2% of its packets. Each node is a process, started again as a launch would. With 0 minutes, each
fault comes once. The person network, clips and MQTT are on. It needs root, iproute2, libfaketime and mosquitto.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from sensor_msgs.msg import CompressedImage

from broker import broker
from memory import own_megabytes
from two_hosts import Cable
from wisecam_bringup.config.loading import load
from wisecam_bringup.runtime.stuck import STUCK
from wisecam_core import Lens
from wisecam_core.geometry import angle_between
from wisecam_core.messages import pair, to_command, to_pose
from wisecam_policy.model_file import actor_path
from wisecam_ros import topics
from wisecam_ros.conversions import compressed
from wisecam_ros.network import NETWORK_VARIABLE, expect_lost_packets
from wisecam_sim.box_world import bearing
from wisecam_sim.scene import Scene

NEAR = ("camera", "driver")
USUAL_LOSS, FAULT_LASTS, GIVE_UP_AFTER, RESPAWN_DELAY = 0.02, 3.0, 40.0, 1.0
_WALK = np.column_stack([np.full(80, 8.0), np.linspace(-4.5, 4.5, 80)])  # to and fro, past both edges of the view


class Bench:
    def __init__(self, folder: Path) -> None:
        self._folder, self.cable, self.model = folder, Cable(), folder / "actor.onnx"
        self.cable.loss = USUAL_LOSS
        shutil.copy(actor_path("wisecam"), self.model)
        changes = ["camera.source=topic", "camera.topic=/bench/image/compressed", "camera.compressed=true"]
        changes += ["camera.video_delay=0.05", f"policy.model={self.model}"]
        self._closers = ExitStack()
        changes += [*self._closers.enter_context(broker(folder, self.cable.far_side)), f"recorder.clips={folder}/clips"]
        self.plans = {node.node: node for node in load("sim", changes=changes).nodes()}
        self._leads = {True: 0, False: 3600}  # of the near and the far host's clocks
        self.jump_clock(near=True, seconds=0)
        self.jump_clock(near=False, seconds=0)
        os.environ |= {NETWORK_VARIABLE: "1", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
        os.environ["XDG_STATE_HOME"] = str(folder)
        os.environ.pop("FASTRTPS_DEFAULT_PROFILES_FILE", None)
        expect_lost_packets()
        rclpy.init()
        self._node = rclpy.create_node("bench")
        self._send = self._node.create_publisher(CompressedImage, "/bench/image/compressed", 1).publish
        self._node.create_timer(0.1, self._capture)
        heard = topics.TRUE_POSE, topics.CRITICAL_POINTS, topics.ROTATION_COMMAND
        for topic, callback in zip(heard, (self._on_pose, self._on_points, self._on_command), strict=True):
            self._node.create_subscription(topic.type, topic.name, callback, topic.qos)
        self._scenes = [
            Scene(Lens.from_view(*size, math.radians(50)), "yard", [_WALK]) for size in ((480, 360), (400, 226))
        ]
        self._began, self.pose, self._image, self.video = time.monotonic(), (0.0, 0.0), None, "live"
        self._good: deque[bool] = deque(maxlen=5)
        self.beyond_limits, self._decided, self.processes = 0, False, {name: self._start(name) for name in self.plans}
        self.crashes = self.hangs = 0
        self._due: dict[str, float] = {}  # when each dead node is started again

    def run(self, seconds: float, until: Callable[[], bool] = lambda: False) -> float:
        began = time.monotonic()
        while time.monotonic() - began < seconds and not until():
            rclpy.spin_once(self._node, timeout_sec=0.05)
            self._respawn()
        return time.monotonic() - began

    def await_tracking(self, patience: float = GIVE_UP_AFTER) -> float:
        """Seconds until five frames in a row have the person's true place, with policy and driver at work."""
        self._good.clear()
        self._decided = self._posed = False
        return self.run(patience, lambda: self._decided and self._posed and sum(self._good) == self._good.maxlen)

    def kill(self, name: str) -> None:
        self.processes[name].kill()
        self.processes[name].wait()
        self._due[name] = time.monotonic() + RESPAWN_DELAY
        self.run(math.inf, until=lambda: name not in self._due)

    def damage_model(self) -> None:
        self.model.write_bytes(self.model.read_bytes()[:5000])
        self.kill("policy")

    def spoil_video(self, how: str) -> None:
        self.video = how
        self.run(FAULT_LASTS)
        self.video = "live"

    def resize_frames(self) -> None:
        self._scenes.reverse()

    def lose_packets(self, share: float, seconds: float) -> None:
        self.cable.loss = share
        self.run(seconds)
        self.cable.loss = USUAL_LOSS

    def jump_clock(self, near: bool, seconds: int) -> None:
        self._leads[near] += seconds
        (draft := self._folder / "draft").write_text(f"{self._leads[near]:+d}")
        draft.replace(self._folder / f"clock_{near}")
        if seconds:
            self.run(1.5)  # libfaketime reads the file once a second

    def megabytes(self) -> dict[str, float]:
        return {name: own_megabytes(process.pid) for name, process in self.processes.items()}

    def close(self) -> None:
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            process.wait()
        self._closers.close()

    def clips(self) -> int:
        return len(list(self._folder.rglob("*.mp4")))

    def _respawn(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None and name not in self._due:  # it died by itself
                self.hangs += process.returncode == -STUCK
                self.crashes += process.returncode != -STUCK
                self._due[name] = time.monotonic() + RESPAWN_DELAY
            if time.monotonic() < self._due.get(name, math.inf):
                continue
            for left in Path("/dev/shm").glob(f"*faketime_*_{process.pid}"):
                left.unlink()
            del self._due[name]
            self.processes[name] = self._start(name)

    def _start(self, name: str) -> subprocess.Popen[bytes]:
        node, near = self.plans[name], name in NEAR
        clock = {"LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")))}
        clock |= {"FAKETIME_TIMESTAMP_FILE": str(self._folder / f"clock_{near}"), "FAKETIME_CACHE_DURATION": "1"}
        clock |= {"FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0", "NO_FAKE_STAT": "1"}
        command = [sys.executable, str(Path(sys.prefix, "lib/wisecam", node.executable)), *node.arguments()]
        faked = ["env", *(f"{key}={value}" for key, value in clock.items()), f"WISECAM_PARENT={os.getpid()}", *command]
        return subprocess.Popen(faked if near else [*self.cable.far_side, *faked])

    def _capture(self) -> None:
        if self.video == "live" or self._image is None:
            self._image = compressed(self._scenes[0].expose(time.monotonic() - self._began, self.pose).picture, 0.0)
        if self.video == "corrupt":
            data = self._image.data[: np.random.default_rng().integers(len(self._image.data))]
            self._send(CompressedImage(format="jpeg", data=data if len(data) % 2 else data[9:]))
        elif self.video != "silent":
            self._send(self._image)

    def _within_limits(self, angles: Any) -> bool:
        return math.dist(self.plans["driver"].settings.clamp(angles), angles) < 1e-6

    def _on_pose(self, message: Any) -> None:
        self.pose, self._posed = to_pose(message) or self.pose, True
        self.beyond_limits += not self._within_limits(self.pose)

    def _on_command(self, message: Any) -> None:
        self._decided, angles = message.state == "tracking", to_command(message).angles
        self.beyond_limits += angles is not None and not self._within_limits(angles)

    def _on_points(self, points: Any) -> None:
        place = self._scenes[0].figures[0].place(time.monotonic() - self._began - points.age)
        truth = pair(bearing(np.array([*place, -1.95])))
        self._good.append(points.seen and abs(points.age) < 1 and angle_between(pair(points.centroid), truth) < 0.08)


def soak(bench: Bench, minutes: float) -> dict[str, Any]:
    deadly = {f"{name} killed": partial(bench.kill, name) for name in bench.plans} | {
        "damaged model": bench.damage_model
    }
    faults = {f"{how} video": partial(bench.spoil_video, how) for how in ("silent", "frozen", "corrupt")}
    faults |= {"another frame size": bench.resize_frames, "30% loss": partial(bench.lose_packets, 0.3, FAULT_LASTS)}
    faults |= {"partition": partial(bench.lose_packets, 1.0, 25.0 if minutes else FAULT_LASTS)}  # DDS forgets after 20
    for (host, near), (way, seconds) in itertools.product(
        {"near": True, "far": False}.items(), {"forward": 86400, "back": -86400}.items()
    ):
        faults[f"{host} clock {way}"] = partial(bench.jump_clock, near, seconds)
    recoveries: dict[str, list[float]] = {name: [] for name in deadly | faults}

    def inflict(round_of: dict[str, Any]) -> None:
        for name, fault in round_of.items():
            fault()
            recoveries[name].append(round(bench.await_tracking(), 1))
            print(f"{time.monotonic() - began:6.0f} s  {name:20} back in {recoveries[name][-1]} s", flush=True)
            bench.run(4.0 * bool(minutes))

    began = time.monotonic()
    bench.await_tracking(120.0)
    # A new process has new memory, so the kills come first, and the rest of the first third is the warm-up.
    inflict(deadly | faults)
    while time.monotonic() - began < 60 * minutes / 5:
        inflict(deadly | faults)
    while time.monotonic() - began < 60 * minutes / 3:
        inflict(faults)
    warm = bench.megabytes()
    while time.monotonic() - began < 60 * minutes:
        inflict(faults)
    return {
        **{"minutes": (time.monotonic() - began) / 60, "recoveries": recoveries, "crashes": bench.crashes},
        **{"beyond_limits": bench.beyond_limits, "megabytes_over_the_cable": bench.cable.carried / 1e6},
        **{"hangs": bench.hangs, "clips": bench.clips()},
        "memory_growth": {name: now / warm[name] - 1 for name, now in bench.megabytes().items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("minutes", nargs="?", type=float, default=30.0)
    parser.add_argument("--json", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        running = Bench(Path(scratch))
        try:
            found = soak(running, given.minutes)
        finally:
            running.close()
    print(json.dumps(found))
    if given.json:
        given.json.write_text(json.dumps(found))
