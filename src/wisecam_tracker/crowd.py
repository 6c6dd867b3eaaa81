"""Short tracks of the target and their neighbours, which tell whose each of the network's boxes is."""

import math
from collections.abc import Iterable

import numpy as np

from wisecam_core import Box
from wisecam_core.arrays import Array
from wisecam_core.geometry import box_middle, overlap, shared_area
from wisecam_tracker.track import Seen, Track

_NEIGHBOUR_KEPT, _IN_SIGHT = 3.0, 0.5  # s unseen
_SOMEONE = 0.3  # the least score of a new neighbour
# Costs are negative logarithms of likelihoods.
_UNSEEN, _UNSEEN_ALONE = 6.7, 9.5  # with nobody else about, whoever turns up in their place is likelier them
_FILTER_MISLEADS, _FILTER_LEFT = 3.0, 1.5
_PER_UNLIKENESS, _WORST_LOOK = 38.0, 13.0
_CHANGED, _CHANGES = 2.0, 10.0  # at most, for a look that is new to all tracks; more for its unlikeness and each second
_UNDER_INFRARED = 0.25  # of the last: how bright someone is depends on where the lamp points
_USUAL_LIKENESS, _OWN_LEAD = 0.92, 0.14  # the second is what the target needs over a neighbour in the same place
_PARTLY, _COVERED_LOOK = 0.1, 0.1  # the covered share of a box, and the share of its unlikeness that then counts
AGREES = 0.45  # the overlap of two boxes on one person
_DISTINCT, _TAKEN, _PART = 0.5, 0.4, 0.8  # shares of a box within another
# To undo a mistake, a neighbour who was close must look more like the target than whoever is followed.
_CLOSE_WITHIN, _LEAST_LIKENESS, _MARGIN, _CLAIM = 3.0, 0.78, 0.04, 0.35  # s; likenesses; the sum of their leads
_CLOSE, _STROLL = 0.8, 0.25  # of their height; and the same a second, for a change of pace


class Crowd:
    def __init__(self, target: Seen, velocity: tuple[float, float]) -> None:
        self.target, self.neighbours = Track(target, velocity), list[Track]()

    @property
    def is_alone(self) -> bool:
        return not any(one.is_other for one in self.neighbours)

    @property
    def time_to_meet(self) -> float:
        """The least before a neighbour's box can touch the target's."""
        return min((_time_to_meet(self.target, one) for one in self.neighbours), default=math.inf)

    def advance(self, seconds: float, turn: Array) -> None:
        self.neighbours = [one for one in self.neighbours if one.unseen_for < _NEIGHBOUR_KEPT]
        for track in (self.target, *self.neighbours):
            track.advance(seconds, turn)

    def sort_out(self, everyone: list[Seen], followed: Seen | None) -> Seen | None:
        """Which of them is the target. `followed` is what the correlation filter has."""
        solid = [one for one in everyone if one.score > _SOMEONE]
        for one in everyone:
            one.covered = _covered(one.box, (other.box for other in solid if _is_before(other, one)))
        # Whoever was never seen beside the target may be the target come back, so they have no say against them.
        pairs = _pair(self._known(), everyone, followed, _UNSEEN_ALONE if self.is_alone else _UNSEEN)
        left = [one for one in everyone if one not in pairs.values()]
        pairs |= _pair([one for one in self.neighbours if not one.is_other], left, None, _UNSEEN)
        self._undo_a_mistake(pairs)
        own = pairs.get(self.target)
        unseen = [one.box for one in self._known() if one not in pairs]  # they may be in another's box
        for track, one in pairs.items():
            one.covered = max(one.covered, _covered(one.box, unseen))
            track.see(one)
        if own:
            self.neighbours = [one for one in self.neighbours if one.is_other or one in pairs]
        new = [one for one in solid if one not in pairs.values() and not (own and _covered(one.box, [own.box]) > _PART)]
        self.neighbours += map(Track, new)
        for track in self.neighbours:
            track.is_other |= own is not None and not track.unseen_for and _are_distinct(own.box, track.box)
        return own

    def is_taken(self, place: Seen) -> bool:
        """Whether what shows there is a neighbour."""
        least = self.target.likeness(place) - _OWN_LEAD
        near = (one for one in self.neighbours if one.is_other and one.unseen_for < _IN_SIGHT)
        return any(_covered(place.box, [one.box]) > _TAKEN and one.likeness(place) > least for one in near)

    def _known(self) -> list[Track]:
        return [self.target, *(one for one in self.neighbours if one.is_other)]

    def _undo_a_mistake(self, pairs: dict[Track, Seen]) -> None:
        target, own = self.target, pairs.get(self.target)
        needed = max(target.likeness(own, lasting=True) if own else 0.0, _LEAST_LIKENESS) + _MARGIN
        for track in self.neighbours:
            if math.dist(box_middle(track.box), box_middle(target.box)) < _CLOSE * max(target.box[2:]):
                track.apart_for = 0.0
            if (theirs := pairs.get(track)) and track.apart_for < _CLOSE_WITHIN and theirs.covered < _DISTINCT:
                track.claim = max(track.claim + target.likeness(theirs, lasting=True) - needed, 0.0)
                if track.claim > _CLAIM:
                    target.trade_places(track)
                    del pairs[track]
                    pairs |= {target: theirs} | ({track: own} if own else {})
                    return


def _time_to_meet(one: Track, other: Track) -> float:
    apart = np.abs(np.subtract(box_middle(one.box), box_middle(other.box))) - np.add(one.box[2:], other.box[2:]) / 2
    closing = math.dist(one.velocity, other.velocity) + _STROLL * max(one.box[3], other.box[3])
    return max(float(apart.max()), 0.0) / closing


def _pair(tracks: list[Track], everyone: list[Seen], followed: Seen | None, most: float) -> dict[Track, Seen]:
    """The cheapest pairs first, up to that cost. `followed` belongs to the first track."""
    if not (tracks and everyone):
        return {}
    costs, pairs = _costs(tracks, everyone, followed), {}
    while costs.min() < most:
        row, column = divmod(int(costs.argmin()), len(everyone))
        pairs[tracks[row]], costs[row], costs[:, column] = everyone[column], np.inf, np.inf
    return pairs


def _costs(tracks: list[Track], everyone: list[Seen], followed: Seen | None) -> Array:
    """Light and pose change a look, so it counts mostly against how well it suits the other tracks."""
    costs = np.array([[track.cost(one) for one in everyone] for track in tracks])
    likeness = np.array([[track.likeness(one) for one in everyone] for track in tracks])
    best = np.tile(likeness.max(axis=0), (len(tracks), 1))
    if followed:  # the target may be there though the network has not found them
        elsewhere = np.array([overlap(one.box, followed.box) < AGREES for one in everyone])
        costs[0] = np.minimum(costs[0], [tracks[0].cost(one, followed.box) + _FILTER_MISLEADS for one in everyone])
        costs[0, elsewhere] += _FILTER_LEFT * followed.score * (overlap(followed.box, tracks[0].box) > AGREES)
        best[0, elsewhere] = np.maximum(best[0, elsewhere], tracks[0].likeness(followed))
    novelty, seconds = _USUAL_LIKENESS - best, np.array([[track.unplaced_for] for track in tracks])
    trust = _UNDER_INFRARED if everyone[0].is_grey else 1.0
    unlike = _PER_UNLIKENESS * (best - likeness)
    unlike += np.minimum(_PER_UNLIKENESS * novelty, _CHANGED + _CHANGES * seconds * np.maximum(novelty, 0) * trust)
    # A box that is partly someone else's, and just where a track should be, is not held to its look.
    is_expected = np.array([[overlap(track.box, one.box) > AGREES for one in everyone] for track in tracks])
    is_covered = is_expected & [one.covered > _PARTLY for one in everyone]
    unlike[is_covered & (unlike > 0) & (unlike < _WORST_LOOK)] *= _COVERED_LOOK
    return costs + np.minimum(unlike, _WORST_LOOK) - np.log([one.score for one in everyone])


def _is_before(one: Seen, other: Seen) -> bool:
    """Their feet are nearer, or about as near."""
    return one is not other and one.box[1] + one.box[3] > other.box[1] + 0.95 * other.box[3]


def _are_distinct(a: Box, b: Box) -> bool:
    """And not two boxes on one person."""
    return max(_covered(a, [b]), _covered(b, [a])) < _DISTINCT


def _covered(box: Box, others: Iterable[Box]) -> float:
    return max((shared_area(box, other) for other in others), default=0.0) / (box[2] * box[3])
