"""The walks that the actor is trained on, beside recorded ones: python benchmarks/walk_realism.py WALKS.csv..."""

import sys
from pathlib import Path

import numpy as np

from wisecam_core.arrays import Array
from wisecam_eval.walk_file import read_walks
from wisecam_sim.walks import generate_walks

HALF_SECOND, TWO_SECONDS = 5, 20  # samples


def line(name: str, walks: list[Array]) -> str:
    walks = [walk for walk in walks if len(walk) >= 80]
    velocities = [2 * (walk[HALF_SECOND:] - walk[:-HALF_SECOND]) for walk in walks]
    speeds = np.hypot(*np.concatenate(velocities).T)
    misses = [
        walk[HALF_SECOND + TWO_SECONDS :] - walk[HALF_SECOND:-TWO_SECONDS] - 2 * velocity[:-TWO_SECONDS]
        for walk, velocity in zip(walks, velocities, strict=True)
    ]
    figures = (
        *np.percentile(speeds, (50, 90)),
        (speeds < 0.2).mean(),
        *np.percentile(np.hypot(*np.concatenate(misses).T), (50, 90)),
    )
    return f"{name:16}" + "".join(f"{figure:10.2f}" for figure in figures)


def main() -> None:
    print("Speeds in m/s. A miss is how far, in metres, a person is from a straight line drawn 2 s earlier.")
    print(" " * 16 + "".join(f"{title:>10}" for title in ("speed", "90%", "standing", "miss", "90%")))
    print(
        line(
            "generated", list(generate_walks(np.random.default_rng(0), np.tile((5.0, 8.0), (1000, 1)), 15, passing=0.7))
        )
    )
    for path in map(Path, sys.argv[1:]):
        print(line(path.stem, read_walks(path)))


if __name__ == "__main__":
    main()
