"""The tracker's stage: measures the gaze, has the target followed, and turns sightings into critical points."""

import math
from dataclasses import dataclass

import numpy as np

from wisecam_core import EVERY_FRAME, Angles, Frame, Lens, Observation, Pace
from wisecam_core.arrays import Array
from wisecam_core.controls import Select, SetZones
from wisecam_detector.detection import DOZES_AFTER, DOZING_PERIOD, Crop, Detections
from wisecam_tracker import Sighting
from wisecam_tracker.anchor import Anchor, read_view
from wisecam_tracker.chooser import Chooser
from wisecam_tracker.freeze import FreezeGuard
from wisecam_tracker.gaze import GazeFilter
from wisecam_tracker.history import History
from wisecam_tracker.settings import TrackerSettings
from wisecam_tracker.visit import VisitClock
from wisecam_vision.background import BackgroundModel
from wisecam_vision.camera_motion import CameraMotion

_QUIET_AFTER = 2.5  # s with nobody seen and no turn


@dataclass(frozen=True)
class Report:
    observation: Observation
    gaze_offset: Angles  # from the reported gaze
    target: int  # counts up with each new target; 0 while there is none
    visit: int  # 0 while there is none
    sighting: Sighting | None
    wants_detections: bool
    home_misses: int
    wanted_crop: Crop | None = None
    pace: Pace = EVERY_FRAME


class Follower:
    def __init__(self, settings: TrackerSettings, motion: CameraMotion | None = None) -> None:
        self.scene, self._history, self._gaze = BackgroundModel(motion=motion), History(), GazeFilter()
        self.freeze, self.visits = FreezeGuard(), VisitClock()
        self._chooser, self._busy_at = Chooser(settings, self.scene, self._history), 0.0
        self._selection: Select | None = None
        self._stirred_at = -math.inf
        self._home_view = read_view(settings.home_view) if settings.home_view else None

    def describe_head(self, dead_reckoned: bool, home: Angles) -> None:
        if dead_reckoned != (self._gaze.anchor is not None):
            self._gaze.anchor = Anchor(self._home_view, home) if dead_reckoned else None

    def offer(self, detections: Detections) -> None:
        """They may be a few frames old by the next `step`."""
        self._chooser.offer(detections)

    def select(self, selection: Select) -> None:
        """Follow whoever is there, from the next `step` on."""
        self._selection = selection

    def set_zones(self, zones: SetZones) -> None:
        settings = self._chooser.settings
        self._chooser.settings = settings.checked("tracker", settings.model_dump() | zones.parameters)

    def dismiss(self) -> None:
        """Let the target go. They are still watched while in view, or they would be taken up again at once."""
        self._chooser.dismiss()
        self.visits.visit = 0

    def step(self, frame: Frame, reported: Angles, zoom: float = 1.0) -> Report:
        """The frame's lens already includes the `zoom`."""
        views, selection, self._selection = self._history.views, self._selection, None
        if self._chooser.is_busy or selection or not views or frame.lens != views[-1][1]:
            self._busy_at = frame.stamp
        dozes = frame.stamp - self._busy_at > DOZES_AFTER and math.dist(reported, self.scene.gaze or reported) < 1e-4
        if dozes and (frame.stamp - self.scene.frame.stamp < DOZING_PERIOD or frame.repeats(self.scene.frame)):
            views.append((frame.stamp, frame.lens, gaze := views[-1][2]))
            return self._report(frame, gaze, reported, None, zoom)
        self.scene.see(frame, reported)
        gaze = self._gaze.update(reported, self.scene)
        views.append((frame.stamp, frame.lens, gaze))
        sighting = self._chooser.step(gaze, selection)
        self.scene.learn(self._chooser.whereabouts)
        return self._report(frame, gaze, reported, sighting, zoom)

    def _report(self, frame: Frame, gaze: Angles, reported: Angles, sighting: Sighting | None, zoom: float) -> Report:
        target, points = self._chooser.target, critical_points(sighting, frame.lens, gaze) if sighting else None
        size, confidence = (max(sighting.sides) / frame.lens.height, sighting.confidence) if sighting else (None, 1.0)
        return Report(
            Observation(frame.stamp, gaze, points, frame.view, zoom=zoom, size=size, confidence=confidence),
            gaze_offset=(gaze[0] - reported[0], gaze[1] - reported[1]),
            target=target.number if target else 0,
            visit=self.visits.update(frame.stamp, target.number if target and sighting else 0),
            sighting=sighting,
            home_misses=self._gaze.anchor.misses if self._gaze.anchor else 0,
            wants_detections=self._chooser.wants_detections,
            wanted_crop=self._chooser.wanted_crop(),
            pace=self._pace(frame.stamp, sighting),
        )

    def _pace(self, stamp: float, sighting: Sighting | None) -> Pace:
        if sighting or self.scene.is_being_turned or self._stirred_at == -math.inf:
            self._stirred_at = stamp
        if sighting and (target := self._chooser.target):
            return Pace(target.tracker.patience)
        is_quiet = stamp - self._stirred_at > _QUIET_AFTER and not self._chooser.is_expectant
        return Pace(math.inf, until_change=True) if is_quiet else EVERY_FRAME


def critical_points(sighting: Sighting, lens: Lens, gaze: Angles) -> tuple[float, float, float, float]:
    """The paper's centroid and virtual boundary point, as pan and tilt each."""
    contour: Array = np.clip(sighting.contour, 0, (lens.width, lens.height)) - 0.5
    farthest = np.abs(contour - (lens.cx, lens.cy)).argmax(axis=0)
    centroid = lens.to_angles(gaze, sighting.centroid[0] - 0.5, sighting.centroid[1] - 0.5)
    return *centroid, *lens.to_angles(gaze, contour[farthest[0], 0], contour[farthest[1], 1])
