"""The state machine around a controller: follow, look for someone lost, go home."""

import logging
import math
from dataclasses import replace
from enum import StrEnum

from wisecam_core import HOLD, Angles, Command, ControlState, Observation
from wisecam_core.geometry import angle_between, nearest_turn
from wisecam_policy.alpha_beta import AlphaBetaFilter
from wisecam_policy.controller import Controller
from wisecam_policy.path_memory import LONGEST_GAP
from wisecam_policy.travel import near_edges, time_to_edge

PATIENCE = 1.0  # s without a sighting that are still the controller's business
_LOOK = 1.5  # s of steady picture at each stop of a search, for the detector
_AT_THE_EDGE = 0.9  # of the half-view: whoever cannot have got there is hidden, and turning will not help
_WIDE, _BACKS_OUT_WITHIN = 1.01, 4.0  # magnification, and s after which a stuck lens is not waited for
_CLOSE_ENOUGH = math.radians(1.0)
_OF_THE_DELAY, _OF_THE_VIEW, _SLOWEST = 0.42, 1 / 5, 0.34  # shares between two frames when it matters, and s at most
_log = logging.getLogger(__name__)


class State(StrEnum):
    WAITING = "waiting"
    TRACKING = "tracking"
    SEARCHING = "searching"
    PAUSED = "paused"


class Supervisor:
    def __init__(self, controller: Controller, home: Angles, home_after: float) -> None:
        self.controller, self.home, self._home_after = controller, home, home_after
        self.state = State.WAITING
        self._target = 0
        self._filter: AlphaBetaFilter | None = None
        self._goal: Angles | None = None
        self._boundary = home  # of the last sighting
        self._stops: list[Angles] = []
        self._looks = False  # in this search
        self._tour: list[Angles] = []  # where to look for home
        self._home_misses, self._tour_waits_until = 0, -math.inf
        self._settled_at = self._steered_at = -math.inf
        self._backing_out_since: float | None = None
        self.dismissed: int | None = None  # the target at a call home, until the tracker has let them go

    @property
    def goal(self) -> Angles | None:
        return self._goal

    def obey(self, observation: Observation, target: int, home_misses: int, controls: ControlState) -> Command:
        """A decision, with people's controls before it. A pause stops every move but theirs."""
        self.controller.economy = controls.economy
        self.dismissed = self.dismissed if target and target == self.dismissed else None
        if controls.goal_dropped:
            self._goal_dropped()
        pausing = controls.paused and self.state is not State.PAUSED
        self._goal = None if pausing else self._goal
        if controls.paused or self.state is State.PAUSED or controls.go_home:
            self._end_path(left=False if self.state is State.TRACKING else None)
            self.state, self._filter, self._tour = State.PAUSED if controls.paused else State.WAITING, None, []
        if controls.go_home:
            self.dismissed, goal = target, self.home
            if any(controls.nudge):  # it was called over, to that far from home
                goal, self._steered_at = self._nudged(self.home, controls.nudge), observation.time
            return replace(self._send(goal, observation), zoom=1.0 if self.controller.zoom.cap > 1 else None)
        if any(controls.nudge):
            goal = self._nudged(self._goal or observation.gaze, controls.nudge)
            self.controller.reset(goal)
            self._steered_at, self._stops, self._tour = observation.time, [], []
            return self._send(goal, observation)
        if controls.paused:
            return Command(stop=pausing)
        if target == self.dismissed:
            observation = replace(observation, target=None)
        return self.decide(observation, target, home_misses)

    def patience(self, observation: Observation) -> float:
        """After a decision: for how many seconds the next can wait."""
        rig, controller = self.controller.rig, self.controller
        view, delay = observation.view or (rig.hfov, rig.vfov), rig.delay_at(observation.age)
        if self.state is State.TRACKING and (not controller.moves_at_the_edge or controller.zoom.cap > 1):
            return 0.0
        least = min(_OF_THE_DELAY * delay, _SLOWEST)
        if observation.time < self._settled_at:
            return min(least, _OF_THE_VIEW * view[0] / rig.speed)
        if self.state is not State.TRACKING or self._filter is None:
            return least if self._tour else math.inf
        way = self._filter.place, self._boundary, self._filter.rate
        return max((time_to_edge(observation.gaze, *way, view) - delay) / 2, least)

    def follows_someone_near(self, direction: Angles) -> bool:
        """Near enough to be in the picture from there."""
        if self._filter is None or self.state is not State.TRACKING:
            return False
        return angle_between(self._filter.place, direction) < self.controller.rig.hfov / 2

    def _nudged(self, pose: Angles, nudge: Angles) -> Angles:
        return self.controller.rig.clamp((pose[0] + nudge[0], pose[1] + nudge[1]))

    def _goal_dropped(self) -> None:
        """The driver stopped the head or started afresh, so the last goal is no longer in force."""
        self._goal, self._tour = None, []  # on a tour, it means that home was found and the pose corrected
        self.controller.reset()

    def decide(self, observation: Observation, target: int, home_misses: int = 0) -> Command:
        """`target` is the tracker's number for the person; `home_misses` grows when it does not recognise home."""
        if home_misses > self._home_misses:
            _log.warning("the view at home is not the known one; looking around for that")
            self._tour = self._all_around(observation)
        self._home_misses = home_misses
        if observation.target is not None and not self._is_in_the_picture(observation.target, observation):
            observation = replace(observation, target=None)
        if observation.target is not None:
            self._sighted(observation.time, observation.target[:2], target)
            self._boundary = observation.target[2:]
        unseen_for = observation.time - self._filter.time if self._filter else math.inf
        if unseen_for <= PATIENCE or (observation.time < self._settled_at and self.state is State.TRACKING):
            command = self.controller.command(observation)
            self._send(command.angles, observation)
            self._goal, self._backing_out_since = None if command.speeds else self._goal, None
            return command
        if self.state is State.TRACKING:
            self.state, self._stops = State.SEARCHING, self._search_stops(observation)
            self._looks = bool(self._stops)
        if self._backs_out(observation):
            return Command(zoom=1.0)
        if self.state is State.SEARCHING:
            if self._stops and observation.time >= self._settled_at:
                command = self._send(self._stops.pop(0), observation)
                self._settled_at += _LOOK
                return command
            if self._stops or observation.time < self._settled_at:
                return HOLD
            if unseen_for >= min(LONGEST_GAP, self._home_after):
                self._end_path(left=self._looks or None)
            if unseen_for < self._home_after:
                return HOLD
            self.state = State.WAITING
        left_by_hand = observation.time - self._steered_at < self._home_after
        if left_by_hand or observation.time < self._tour_waits_until:
            return HOLD
        if self._tour:
            command = self._send(self._tour.pop(0), observation)
            self._tour_waits_until = self._settled_at + _LOOK
            return command
        far_from_home = math.dist(self._goal or observation.gaze, self.home) > _CLOSE_ENOUGH
        return self._send(self.home if far_from_home else None, observation)

    def _end_path(self, left: bool | None) -> None:
        if self.controller.memory is not None:
            self.controller.memory.end(left)

    def _is_in_the_picture(self, target: tuple[float, float, float, float], observation: Observation) -> bool:
        """Whatever is not cannot have been seen, and following it would fling the head to a stop."""
        if not math.isfinite(sum(target)) or max(abs(target[1]), abs(target[3])) > math.pi / 2:
            return False
        reach = max(observation.view or (self.controller.rig.hfov, self.controller.rig.vfov))
        return all(angle_between(point, observation.gaze) < reach for point in (target[:2], target[2:]))

    def _backs_out(self, observation: Observation) -> bool:
        """Before any search: whoever was lost is most likely just outside the narrow view."""
        if self.controller.zoom.cap <= 1 or observation.zoom < _WIDE:
            self._backing_out_since = None
            return False
        if self._backing_out_since is None:
            self._backing_out_since = observation.time
        return observation.time - self._backing_out_since < _BACKS_OUT_WITHIN

    def _sighted(self, time: float, centroid: Angles, target: int) -> None:
        if self._filter is None or target != self._target or self.state is not State.TRACKING:
            self._filter, self._settled_at = AlphaBetaFilter(time, centroid, memory=0.4), -math.inf
            self.controller.reset(self._goal)
        self._filter.update(time, (nearest_turn(centroid[0], self._filter.place[0]), centroid[1]))
        self.state, self._target = State.TRACKING, target

    def _search_stops(self, observation: Observation) -> list[Angles]:
        """The last centroid, as in the paper; then one look farther along the person's way.

        An axis turns only if they were at its edge or would soon be: each start is paid for again on the way home.
        """
        assert self._filter is not None
        rig, memory, last, rate = self.controller.rig, self.controller.memory, self._filter.place, self._filter.rate[0]
        view, goal = observation.view or (rig.hfov, rig.vfov), self._goal or observation.gaze
        (pan, tilt), way = self._boundary, [pace * (PATIENCE + _LOOK) for pace in self._filter.rate]
        then, soon = (
            near_edges(goal, place, view, _AT_THE_EDGE) for place in ((pan, tilt), (pan + way[0], tilt + way[1]))
        )
        across, upward = then[0] or soon[0], then[1] or soon[1]
        if not (across or upward) or (memory is not None and memory.is_at_a_way_out):
            return []
        farther = last[0] + min(max(rate * (PATIENCE + _LOOK + 1), -0.8 * view[0]), 0.8 * view[0])
        last = last[0] if across else goal[0], last[1] if upward else goal[1]
        stops = [rig.clamp(last), rig.clamp((farther, last[1]))]
        return stops if math.dist(*stops) > view[0] / 4 else stops[:1]

    def _all_around(self, observation: Observation) -> list[Angles]:
        rig = self.controller.rig
        step = 0.6 * (observation.view or (rig.hfov,))[0]
        turns = [way * count * step for way in (1, -1) for count in range(1, math.ceil(math.pi / step) + 1)]
        return list(dict.fromkeys(rig.clamp((self.home[0] + turn, self.home[1])) for turn in turns))

    def _send(self, goal: Angles | None, observation: Observation) -> Command:
        if goal is None:
            return HOLD
        rig, self._goal = self.controller.rig, goal
        self._settled_at = observation.time + rig.delay_at(observation.age) + rig.move_time(observation.gaze, goal)
        return Command(goal)
