"""The 99th percentile from frame to decision, with the learner flat out and without it, in turns.

python benchmarks/learner_latency.py [SECONDS] [ROUNDS]
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

seconds, rounds = [*sys.argv[1:], *["60", "3"][len(sys.argv) - 1 :]]
latencies: dict[bool, list[float]] = {False: [], True: []}
with tempfile.TemporaryDirectory() as folder:
    summary = Path(folder, "summary.json")
    for learns in [False, True] * int(rounds):
        changes = [f"learn={learns}", f"learner.store={folder}", "learner.cpu_share=1", "learner.steps=10000000"]
        command = [Path(sys.prefix, "bin/wisecam"), "run", "sim", "--duration", seconds, "--summary", summary]
        subprocess.run([*command, *(f"--set={change}" for change in changes)], check=True, stdout=subprocess.DEVNULL)
        latencies[learns].append(json.loads(summary.read_text())["latency_ms_p99"])
    people = len(list(Path(folder).glob("person_*.npz")))
print(f"ms without: {latencies[False]}; with: {latencies[True]}; it learned of {people} people")
print(f"ratio of the medians: {statistics.median(latencies[True]) / statistics.median(latencies[False]):.2f}")
