"""The time of one whole decision over that of a bare onnxruntime call of the same model."""

import math
import statistics
import time

import numpy as np

from wisecam_core import Observation
from wisecam_policy import make_controller
from wisecam_policy.model_file import SHIPPED, open_actor
from wisecam_sim.rigs import STEPPER

ROUNDS, CALLS = 30, 200


def main() -> None:
    controller, actor = make_controller("wisecam", STEPPER), open_actor("wisecam")
    inputs = {entry.name: np.full(entry.shape, 0.3, np.float32) for entry in actor.get_inputs()}
    decisions, calls = [], []
    for number in range(ROUNDS):
        times = (0.1 * (number * CALLS + frame) for frame in range(CALLS))
        seen = [Observation(t, (0.0, 0.0), (0.3 * math.sin(t), 0.0, 0.35 * math.sin(t), 0.1)) for t in times]
        began = time.process_time()
        for observation in seen:
            controller.step(observation)
        decided = time.process_time()
        for _ in seen:
            actor.run(None, inputs)
        decisions.append((decided - began) / CALLS)
        calls.append((time.process_time() - decided) / CALLS)
    decision, call = statistics.median(decisions), statistics.median(calls)
    print(f"decision {decision * 1e6:.0f} µs, bare call {call * 1e6:.0f} µs, ratio {decision / call:.2f}")
    print(f"model {(SHIPPED / 'wisecam_actor.onnx').stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
