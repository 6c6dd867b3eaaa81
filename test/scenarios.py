"""Walks and closed loops that several test files use."""

import math
from collections import deque

import cv2
import numpy as np

from wisecam_bringup.config.loading import load
from wisecam_camera.settings import CameraSettings
from wisecam_core import Lens, Observation
from wisecam_core.geometry import nearest_turn, overlap, to_plane, wrap
from wisecam_core.head import ModelledHead
from wisecam_detector.settings import DetectorSettings
from wisecam_eval.closed_loop import ClosedLoop
from wisecam_pipeline.config import Config
from wisecam_pipeline.pipeline import Pipeline
from wisecam_policy.settings import PolicySettings
from wisecam_sim.scene import Scene
from wisecam_sim.sensor import Conditions
from wisecam_sim.source import open_scene
from wisecam_tracker.settings import TrackerSettings
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame

LENS = Lens.from_view(480, 360, math.radians(62))
HOME = 0.0, math.radians(-14)


def walk(*stations):
    """Through (time, x, y) stations, in straight lines."""
    times, *axes = np.array(stations, float).T
    samples = np.arange(0, times[-1] + 0.05, 0.1)
    return np.column_stack([np.interp(samples, times, axis) for axis in axes])


def yard(*walks, seed=0, **conditions):
    return Scene(LENS, "yard", list(walks), seed, Conditions(**conditions))


class Onlooker(Pipeline):
    """The pipeline with no motor, on a camera that the test turns."""

    def __init__(self, detector=None, **tracker):
        stages = DetectorSettings(**{"model": "none"} | (detector or {})), TrackerSettings(**tracker)
        super().__init__(Config(CameraSettings(), *stages, PolicySettings(controller="lazy")))

    def see(self, picture, stamp, gaze=HOME, lens=LENS, selection=None):
        self.poses.add(stamp, gaze)
        if selection:
            self.control(selection, stamp)
        return self.step(RawFrame(picture, stamp, CameraModel(lens) if isinstance(lens, Lens) else lens), stamp).report


def follows_the_red_walker(chosen_at, *changes):
    """In the demo he walks behind the other from 62 to 66 s."""
    config = load("sim", changes=changes)
    loop = ClosedLoop(open_scene(config.camera), config, config.camera.video_delay)
    deque(loop.run(chosen_at), maxlen=0)
    moments = [(one.report, one.truth.exposure.people) for one in loop.run(72 - chosen_at, chosen=1)]
    on_him = [bool(report.sighting) and overlap(report.sighting.box, people[1]) > 0.3 for report, people in moments]
    return all(on_him[-30:]) and len({report.target for report, _ in moments}) == 1


def write_video(path, scene, seconds, gaze=HOME):
    """Returns the lines of its MOT labels."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (scene.lens.width, scene.lens.height))
    labels = []
    for number in range(round(10 * seconds)):
        picture, people = scene.expose(number / 10, gaze)
        writer.write(picture)
        labels += [
            f"{number + 1},{person + 1},{','.join(f'{side:.1f}' for side in box)},1" for person, box in people.items()
        ]
    writer.release()
    return labels


def chase(controller, direction, times, report=wrap):
    """Follow a person of 4° by 12° at `direction(time)`. Returns the share of frames in view, and the goals."""
    rig = controller.rig
    head = ModelledHead(rig.speed, rig.acceleration, rig.delay, rig.clamp(direction(times[0])))
    goals, in_view = [], []
    for time in times:
        gaze, (pan, tilt) = head.pose(time), direction(time)
        left, up = to_plane(gaze, (pan, tilt))
        in_view.append(abs(left) < math.tan(rig.hfov / 2) and abs(up) < math.tan(rig.vfov / 2))
        outer = report(pan + math.copysign(0.035, left)), tilt + math.copysign(0.1, up)
        target = (report(pan), tilt, *outer) if in_view[-1] else None
        if goal := controller.step(Observation(time, (report(gaze[0]), gaze[1]), target)):
            goals.append(goal)
            head.turn_to((nearest_turn(goal[0], gaze[0]) if rig.endless else goal[0], goal[1]), time)
    return np.mean(in_view), goals
