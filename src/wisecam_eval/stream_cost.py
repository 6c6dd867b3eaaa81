"""What `wisecam run` costs from outside, beside two yardsticks that read the same stream at the same time."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import numpy as np
import psutil

from wisecam_core import WiseCamError
from wisecam_core.secrets import PASSWORD_VARIABLE
from wisecam_detector import weights
from wisecam_ros.share import share_folder
from wisecam_sim.box_world import FRAMED_SHARE
from wisecam_sim.network_camera import NetworkCamera, scene_for

SIZE = 640, 360
WISECAM = sys.executable, str(share_folder().parents[1] / "bin" / "wisecam")
YARDSTICK = sys.executable, "-m", "wisecam_eval.yardstick"
_SETTLES_IN, _FOUND_IN, _SAMPLES_EVERY = 12.0, 3.0, 0.5  # s


@contextmanager
def running(command: Sequence[Any], **environment: str) -> Iterator[psutil.Popen]:
    """What it remembers goes to a temporary folder."""
    with tempfile.TemporaryDirectory() as state:
        environment = os.environ | {"XDG_STATE_HOME": state} | environment
        process = psutil.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()
            process.wait()


def as_changes(parameters: dict[str, Any]) -> list[str]:
    return [f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in parameters.items()]


def following(camera: NetworkCamera, *options: Any) -> Any:
    """`wisecam run` on it, apart from any other on this host."""
    changes = [f"--set={change}" for change in as_changes(camera.calibration)]
    command = [*WISECAM, "run", "stepper", f"--namespace=cost_{os.getpid()}", *changes, *options]
    return running(command, **{PASSWORD_VARIABLE: camera.password})


def usage(processes: Sequence[psutil.Popen], seconds: float) -> tuple[list[float], list[float]]:
    """Over that time: each one's share of a core, and its most resident megabytes. Its children count too."""

    def sample() -> Any:
        if any(one.poll() is not None for one in processes):
            raise WiseCamError("what was being measured has ended; its message is above")
        families = ([one, *one.children(recursive=True)] for one in processes)
        return np.array([np.sum([(sum(p.cpu_times()[:2]), p.memory_info().rss) for p in ps], 0) for ps in families])

    began, samples = time.monotonic(), [sample()]
    while (left := began + seconds - time.monotonic()) > 0:
        time.sleep(min(left, _SAMPLES_EVERY))
        samples.append(sample())
    cores = (samples[-1] - samples[0])[:, 0] / (time.monotonic() - began)
    return cores.tolist(), (np.max(samples, axis=0)[:, 1] / 1e6).tolist()


def stream_cost(seconds: float, seed: int) -> dict[str, Any]:
    """That long with nobody there, and as long with one walker. Without the person network, one ratio is None."""
    network, walker = weights.at_hand(), scene_for(SIZE, 1, seed)
    with ExitStack() as closers:
        camera = closers.enter_context(closing(NetworkCamera(scene_for(SIZE, 0, seed))))
        models = [[], [network]] if network else [[]]
        processes = [closers.enter_context(following(camera, *["--set=detector.model=none"] * (not network)))]
        processes += [closers.enter_context(running([*YARDSTICK, camera.server.url, *model])) for model in models]
        usage(processes, _SETTLES_IN)
        idle, idle_megabytes = usage(processes, seconds)
        camera.show(walker)
        usage(processes, _FOUND_IN)
        camera.in_picture.clear()
        busy, megabytes = usage(processes, seconds)
        framed = float(np.mean(np.array(camera.in_picture.copy()) >= FRAMED_SHARE))
    return {
        **{"busy_cores": busy[0], "busy_vs_network": busy[0] / busy[2] if network else None},
        **{"idle_cores": idle[0], "idle_vs_decode": idle[0] / idle[1]},
        **{"megabytes": max(megabytes[0], idle_megabytes[0]), "framed": framed},
    }
