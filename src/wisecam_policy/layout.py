"""What the actors' ONNX files take, and how it is built. Training and the running camera share this."""

import math
from typing import Any

import numpy as np

from wisecam_core.arrays import Array
from wisecam_core.geometry import in_camera_axes, wrap

FORMATS = {"wisecam": 2, "paper": 1}

# Seconds before the latest sighting: dense where the pace shows, and longer than any delay.
AGES = np.array([0.0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 1.8, 2.6])
SIGHTING = ("time", "pan", "tilt", "half_width", "half_height", "reach_across", "reach_up")
# In the history, time is the age and pan is counted from the goal.
HISTORY = ("age", *SIGHTING[1:])
STATE = (
    *("lag_pan", "lag_tilt"),  # the gaze at exposure, from the goal
    *("since_pan", "since_tilt"),  # seconds since each axis was last given a goal
    *("step_pan", "step_tilt"),  # by how much that goal changed
    *("room_right", "room_down", "room_left", "room_up"),  # from the goal to the travel limits
    *("hfov", "vfov"),
    "goal_tilt",
    "off_centre",  # the goal's pan from the middle of the travel
    "unseen_for",
    *("speed", "acceleration", "delay"),
    "start_seconds",  # of turning that cost as much energy as a start
    "frame_period",
    "economy",
)
# How the paths in memory that are most like this person's went on, at each of the QUANTILES.
OUTCOMES = (
    *("left", "right", "up", "down"),  # how much farther they went that way, at most
    "seconds",  # until they were gone
    *("bend_pan", "bend_tilt"),  # from a steady pace, after 2 s
    *("later_pan", "later_tilt"),  # their change in 5 s
)
QUANTILES = np.array([0.15, 0.5, 0.85])
TRUST = ("votes", "likeness", "alike")  # how many paths had a say, how like the best is, and all summed; 0 with none
HINT_SIZE = len(QUANTILES) * len(OUTCOMES) + len(TRUST) + 1
LIKENESS, ALIKE, ASKED_AT = -3, -2, -1  # a hint's last columns; the very last is the pan that it was looked up for
NO_HINT = np.zeros((1, HINT_SIZE), np.float32)
BLIND_FOR = 1.2  # s without a sighting, beyond which the actor is not asked
LONG_AGO = 10.0  # s; stands for "never" and for anything longer
FAR = 6.0  # rad; stands for "no limit" and for anything farther

HORIZONS = np.array([0.0, 0.2, 0.5, 0.9, 1.4, 2.0, 3.0, 4.2, 5.8, 8.0])  # s that the critic sees ahead
FORESIGHT_SIZE = 4 * len(HORIZONS) + 48

PAPER_FRAMES = 10
PAPER_HISTORY = ("centroid_pan", "centroid_tilt", "boundary_pan", "boundary_tilt")  # each from its gaze
PAPER_MISSES = 3  # frames without the person, after which it turns to their last centroid
PAPER_LARGEST_TURN = np.radians(30.0)
# Every pair of -2 to 2 units of 15°.
PAPER_TURNS = np.mgrid[-2:3, -2:3].reshape(2, -1).T * PAPER_LARGEST_TURN / 2

_PAPER_LAYOUT = f"history[{PAPER_FRAMES}][{','.join(PAPER_HISTORY)}]"
# The whole layout of a `wisecam` actor of format 1.
HINTLESS_LAYOUT = f"history[{','.join(map(str, AGES))}][{','.join(HISTORY)}] state[{','.join(STATE)}]"
_HINT_LAYOUT = f"[{','.join(map(str, QUANTILES))}][{','.join(OUTCOMES)}],{','.join(TRUST)},pan"
LAYOUTS = {
    "wisecam": {
        "actor": f"{HINTLESS_LAYOUT} hint[{_HINT_LAYOUT}]",
        "critic": f"foresight[{','.join(map(str, HORIZONS))}][{FORESIGHT_SIZE}]",
    },
    "paper": {"actor": _PAPER_LAYOUT, "critic": _PAPER_LAYOUT},
}
SHAPES: dict[str, dict[str, tuple[int, ...]]] = {
    "wisecam": {
        "history": (len(AGES), len(HISTORY)),
        "state": (len(STATE),),
        "hint": (HINT_SIZE,),
        "foresight": (FORESIGHT_SIZE,),
    },
    "paper": {"history": (PAPER_FRAMES, len(PAPER_HISTORY))},
}


def sighting(time: Any, gaze: Any, target: Any, view: Any) -> tuple[Any, ...]:
    """The SIGHTING of one observation, or of many when every number in it is an array."""
    maths: Any = np if isinstance(time, np.ndarray) else math
    atan2: Any = np.arctan2 if maths is np else math.atan2
    rays = (in_camera_axes(pan - gaze[0], tilt, gaze[1], maths) for pan, tilt in (target[:2], target[2:]))
    (across, above), (outer_across, outer_above) = ((atan2(left, ahead), atan2(up, ahead)) for ahead, left, up in rays)
    sizes = abs(outer_across - across), abs(outer_above - above)
    return time, target[0], target[1], *sizes, 2 * abs(outer_across) / view[0], 2 * abs(outer_above) / view[1]


def median(outcome: str) -> int:
    """Its column in a hint."""
    return len(OUTCOMES) + OUTCOMES.index(outcome)


def hint_from(hints: Array, goal_pan: Any) -> Array:
    """Rows of hints, with their pan counted from the goal, as the history's is."""
    hints = hints.copy()
    hints[:, ASKED_AT] = wrap(hints[:, ASKED_AT] - goal_pan) * (hints[:, ALIKE] > 0)
    return hints


def start_seconds(start_energy: Any, move_power: Any) -> Any:
    return np.minimum(start_energy / np.maximum(move_power, 1e-6), 1.0)


class History:
    """The recent sightings of one or many cameras, read at fixed AGES whatever the frame times were."""

    def __init__(self, cameras: int, kept: int) -> None:
        self._kept = np.zeros((cameras, kept, len(SIGHTING)))
        # Laying the cameras' times end to end lets one interpolation serve them all.
        self._spacing = 1e4 * np.arange(cameras)[:, None]
        self._index = np.arange(cameras * kept, dtype=float)

    @property
    def latest(self) -> Array:
        return self._kept[:, -1]

    def restart(self, cameras: Any, first: Any) -> None:
        self._kept[cameras] = np.asarray(first)[..., None, :]

    def add(self, cameras: Any, rows: Any) -> None:
        self._kept[cameras, :-1] = self._kept[cameras, 1:]
        self._kept[cameras, -1] = rows
        # Someone who passes under the camera may come out on either side of ±180°.
        pans = self._kept[cameras, -2:, 1]
        self._kept[cameras, -1, 1] = pans[..., 0] + wrap(pans[..., 1] - pans[..., 0])

    def history(self, goal_pan: Any) -> Array:
        """(cameras, AGES, HISTORY). Before the first sighting the first is repeated, with its true age."""
        times = self._kept[:, :, 0] - self._kept[:, -1:, 0]
        wanted = np.maximum(-AGES, times[:, :1])
        place = np.interp(wanted + self._spacing, (times + self._spacing).ravel(), self._index)
        after = np.ceil(place).astype(int)
        rows = self._kept.reshape(-1, len(SIGHTING))
        history = rows.take(after, axis=0)
        history += (rows.take(after - 1, axis=0) - history) * (after - place)[..., None]
        history[:, :, 0] = -wanted
        latest = history[:, :1, 1]
        history[:, :, 1] += wrap(latest - goal_pan) - latest
        return history.astype(np.float32)
