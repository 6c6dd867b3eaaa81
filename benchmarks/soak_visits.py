"""`wisecam run` on a simulated network camera, in real time, with the person network, clips and MQTT. Needs mosquitto.

python benchmarks/soak_visits.py [MINUTES]
"""

import itertools
import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from broker import broker
from memory import own_megabytes
from wisecam_eval.stream_cost import SIZE, following, usage
from wisecam_sim.box_world import FRAMED_SHARE
from wisecam_sim.network_camera import NetworkCamera, scene_for
from wisecam_sim.places import PLACES
from wisecam_sim.scene import random_walks

_VISIT, _GAP = 40.0, 30.0  # s

cv2.setNumThreads(1)
seconds, empty = 60 * float(sys.argv[1] if sys.argv[1:] else 30), scene_for(SIZE, 0, 1)
with tempfile.TemporaryDirectory() as folder, broker(Path(folder)) as mqtt, closing(NetworkCamera(empty)) as camera:
    with following(camera, *(f"--set={change}" for change in (*mqtt, f"recorder.clips={folder}/clips"))) as run:
        began, framed, memory, cores = time.monotonic(), [], [], []
        for number in itertools.takewhile(lambda _: time.monotonic() - began < seconds, itertools.count()):
            visited = scene_for(
                SIZE, random_walks(rng := np.random.default_rng(number), PLACES["yard"](rng), 1), seed=1
            )
            camera.show(empty)
            cores += usage([run], _GAP)[0]
            memory.append(sum(own_megabytes(one.pid) for one in (run, *run.children())))
            camera.show(visited)
            cores += usage([run], _VISIT)[0]
            framed.append(float(np.mean(np.array(camera.in_picture.copy()) >= FRAMED_SHARE)))
        camera.show(empty)
        usage([run], _GAP)
    clips = len(list(Path(folder).rglob("*.mp4")))
warm = len(memory) // 3
found = {"visitors": len(framed), "clips": clips, "framed": np.mean(framed), "framed_least": min(framed)}
found |= {
    "cores": np.mean(cores),
    "megabytes": memory,
    "memory_growth": np.mean(memory[-3:]) / np.mean(memory[warm:][:3]) - 1,
}
print(json.dumps(found))
