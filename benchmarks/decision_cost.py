"""The time of a whole decision over that of a bare onnxruntime call, and what a full path memory adds to it."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from wisecam_core import Observation
from wisecam_policy import PathMemory, make_controller
from wisecam_policy.model_file import SHIPPED, open_actor
from wisecam_policy.path_memory import MOST_PATHS
from wisecam_sim.rigs import STEPPER

ROUNDS, CALLS = 30, 200


def full_memory() -> PathMemory:
    memory, rng = PathMemory(), np.random.default_rng(0)
    while len(memory) < MOST_PATHS:
        start, rate = rng.uniform(-1, 1), rng.uniform(-0.15, 0.15)
        for t in np.arange(0, 12, 0.1):
            memory.see((t, start + rate * t, -0.2, 0.03, 0.1, 0.5, 0.5))
        memory.end()
    return memory


def seconds_each(function: Callable[[Any], object], arguments: list[Any]) -> float:
    began = time.process_time()
    for argument in arguments:
        function(argument)
    return (time.process_time() - began) / len(arguments)


def main() -> None:
    empty, full = (make_controller("wisecam", STEPPER, memory=memory) for memory in (PathMemory(), full_memory()))
    actor, rounds = open_actor("wisecam"), []
    inputs = {entry.name: np.full(entry.shape, 0.3, np.float32) for entry in actor.get_inputs()}
    for number in range(ROUNDS):
        times = (0.1 * (number * CALLS + frame) for frame in range(CALLS))
        seen = [Observation(t, (0.0, 0.0), (0.3 * math.sin(t), 0.0, 0.35 * math.sin(t), 0.1)) for t in times]
        calls = seconds_each(partial(actor.run, None), [inputs] * CALLS)
        rounds.append((seconds_each(empty.step, seen), seconds_each(full.step, seen), calls))
    decision, remembering, call = np.median(rounds, axis=0) * 1e6
    print(f"decision {decision:.0f} µs, bare call {call:.0f} µs, ratio {decision / call:.2f}")
    print(f"with a full memory {remembering:.0f} µs, ratio {remembering / decision:.2f}")
    print(f"model {(SHIPPED / 'wisecam_actor.onnx').stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
