"""How far from home a head without position reports ends up: python benchmarks/home_drift.py [MOVES] [KIND]"""

import sys

import cv2

from wisecam_eval.drift import home_errors

if __name__ == "__main__":
    cv2.setNumThreads(1)
    moves = int(sys.argv[1]) if sys.argv[1:] else 5000
    errors = list(home_errors(moves, *sys.argv[2:]))
    print(f"after {moves} moves: {errors[-1]:.2f}° from home; worst of {len(errors)} visits {max(errors):.2f}°")
