"""What real cameras add to the scene, and targets that are nobody."""

import logging
import math

import cv2
import numpy as np
import pytest

from scenarios import HOME, Onlooker, walk
from wisecam_core import Lens
from wisecam_core.controls import Select
from wisecam_core.geometry import box_middle, overlap
from wisecam_detector.detector import Detector
from wisecam_detector.settings import DetectorSettings
from wisecam_eval.pixel_runs import closed_loop
from wisecam_eval.scoring import score_loop
from wisecam_pipeline.config import Config
from wisecam_sim.rigs import STEPPER
from wisecam_sim.scene import Scene
from wisecam_sim.sensor import Conditions
from wisecam_tracker.runaway import RunawayGuard
from wisecam_vision.alignment import Aligner, gaze_after
from wisecam_vision.camera_model import CameraModel
from wisecam_vision.intake import RawFrame, take_in

BARREL = CameraModel.from_view((480, 270), math.radians(84), distortion=(0.05, 0, 0, 0), distortion_model="equidistant")
DAY = Conditions(overlay=True, compression=True)
NIGHT = Conditions(overlay=True, compression=True, night_from=0.0)
BY_DAY_AND_NIGHT = pytest.mark.parametrize("conditions", [DAY, NIGHT], ids=["day", "night"])


def watch(walks, seconds, conditions=DAY, gaze=lambda time: HOME, choose=None, **settings):
    """Each frame's time, report and true boxes. `choose` gives a box in pixels from the true ones, at 1 s."""
    scene, eyes = Scene(BARREL, "yard", walks, 0, conditions), Onlooker(**settings)
    for time in (np.arange(round(10 * seconds)) / 10).tolist():
        picture, people = scene.expose(time, gaze(time))
        selection = Select(time, tuple(np.divide(choose(people), (480, 270) * 2))) if choose and time == 1 else None
        yield time, eyes.see(picture, time, gaze(time), BARREL, selection), people


def turns(*stations):
    """The gaze through (time, degrees to the left) stations."""
    times, pans = np.array(stations, float).T
    return lambda time: (math.radians(np.interp(time, times, pans)), HOME[1])


def test_the_overlay_is_found_within_one_turn_and_the_scene_is_left_alone():
    clean, marked = (Scene(BARREL, people=0, conditions=Conditions(noise=0, overlay=on)) for on in (False, True))
    aligner, gaze = Aligner(), HOME
    for time in np.arange(8) / 10:
        frames = [
            take_in(RawFrame(one.expose(time, (0.7 * time, HOME[1])).picture, time, BARREL)) for one in (clean, marked)
        ]
        turn = aligner.turn(cv2.GaussianBlur(frames[1].picture, (5, 5), 0), frames[1].lens, border=frames[1].border)
        gaze = gaze if turn is None else gaze_after(gaze, turn, frames[1].lens)
    overlay = cv2.absdiff(frames[0].picture, frames[1].picture).max(axis=2) > 60
    near = cv2.dilate(np.uint8(overlay) | frames[1].border, None, iterations=10) > 0
    assert (aligner.fixed[overlay] > 0).mean() > 0.9
    assert (aligner.fixed[~near] > 0).mean() < 0.002
    assert gaze == pytest.approx((0.49, HOME[1]), abs=math.radians(1))


@BY_DAY_AND_NIGHT
def test_turning_in_an_empty_yard_raises_no_visitor(conditions):
    gaze = turns((0, 50), (2, 50), (3, 0), (6, 0), (7.5, -70), (10, -70), (11.5, 0), (13, 0), (19, 30))
    assert not any(report.target for _, report, _ in watch([], 21, conditions, gaze))


def test_moths_are_nobody():
    assert not any(report.target for _, report, _ in watch([], 70, NIGHT))


# By night, the second walker's clothes are the very grey of the paving, and motion alone loses them.
@pytest.mark.parametrize(("conditions", "walkers", "losses"), [(DAY, 2, 0), (NIGHT, 5, 1)], ids=["day", "night"])
def test_a_slow_head_follows_walkers_through_a_barrel_lens(conditions, walkers, losses):
    route, outcomes = walk((0, 6, -1), (7, 4.5, 7), (9, 4.5, 7), (21, 4.5, -7)), []
    for seed in range(walkers):
        scene = Scene(BARREL, "yard", [route], seed, conditions)
        outcomes.append(score_loop(closed_loop(Config(), scene, STEPPER, HOME, ("wisecam", {})), 21.5))
    assert sum(one.lost_at is not None for one in outcomes) <= losses and all(one.moves < 15 for one in outcomes)
    assert np.median([one.on_first / one.frames for one in outcomes]) > 0.85


@BY_DAY_AND_NIGHT
@pytest.mark.parametrize("gaze", [turns((0, 0)), turns((3.5, 0), (4.3, 35))], ids=["at rest", "after a turn"])
def test_someone_who_stands_is_held_and_their_place_is_let_go_when_they_vanish(conditions, gaze):
    stands = walk((0, 6, -1), (3, 6, 2.5), (20, 6, 2.5), (20.1, 6, 60), (40, 6, 60))
    frames = list(watch([stands], 26, conditions, gaze))
    held = [
        one.sighting and overlap(one.sighting.box, people[0]) > 0.3 for time, one, people in frames if 5 < time < 20
    ]
    assert np.mean([bool(one) for one in held]) > 0.97
    assert not any(report.sighting for time, report, _ in frames if time > 22)


@pytest.mark.parametrize("tracker", ["correlation", "particle"])
@pytest.mark.parametrize("point", [(240, 200), (120, 170), (330, 150), (60, 215)])
def test_a_click_on_the_background_is_dropped(point, tracker):
    frames = list(watch([], 7, choose=lambda people: (*point, 0, 0), tracker=tracker))
    assert frames[10][1].target == 1
    assert not any(report.sighting for time, report, _ in frames if time > 3)
    assert tracker == "particle" or not any(report.target for time, report, _ in frames if time > 6)


@pytest.mark.parametrize("choose", [lambda people: people[0], lambda people: (*box_middle(people[0]), 0, 0)])
def test_someone_who_is_chosen_and_never_moves_is_held(choose):
    *_, (_, report, people) = watch([walk((0, 6, 1), (30, 6, 1))], 15, choose=choose)
    assert report.target == 1 and overlap(report.sighting.box, people[0]) > 0.3


def test_a_target_that_turns_with_the_camera_is_dropped_and_logged(caplog):
    """A drop on the glass, which the tracker was told to follow."""
    lens, gaze = Lens.from_view(320, 240, math.radians(50)), turns((1.5, -30), (6, 60))
    scene, eyes, targets = Scene(lens, people=0), Onlooker(tracker="particle_circle"), []
    with caplog.at_level(logging.WARNING):
        for time in (np.arange(50) / 10).tolist():
            picture = cv2.circle(scene.expose(time, gaze(time)).picture, (60, 140), 16, (200, 40, 200), -1)
            selection = Select(time, (44 / 320, 124 / 240, 0.1, 32 / 240)) if time == 1 else None
            targets.append(eyes.see(picture, time, gaze(time), lens, selection).target)
    assert targets[25] == 1 and not any(targets[35:])
    assert "dropping target 1: it stayed put in the picture while the head turned" in caplog.text


def objections(seconds, pan, x):
    guard, lens = RunawayGuard(), Lens.from_view(320, 240, 1.0)
    times = np.arange(10 * seconds) / 10
    return [(time, why) for time in times if (why := guard.objection(time, (pan(time), 0.0), lens, (x(time), 120)))]


def test_turning_without_end_is_objected_to_but_not_following_a_walker():
    time, why = objections(90, lambda time: math.sin(0.8 * time), lambda time: 160 + 90 * math.cos(0.8 * time))[0]
    assert time == pytest.approx(31, abs=2) and "900°" in why

    def lag(time):
        return 40 * min(time, 1.5) + 3 * math.sin(11 * time)  # their steps

    # A servo that lags steadily behind someone who circles the camera.
    assert not objections(90, lambda time: 0.2 * max(time - 1, 0), lambda time: 160 - lag(time))


def test_a_box_that_slides_onto_something_fixed_in_mid_turn_is_objected_to():
    time, why = objections(20, lambda time: 0.2 * time, lambda time: 40 if time > 2 else 200 - 20 * time)[0]
    assert time == pytest.approx(8.1, abs=0.3) and "stayed put" in why


def test_none_asks_for_motion_alone(caplog):
    scene, detector = Scene(BARREL, "yard", [walk((0, 6, -1), (3, 6, 2))]), Detector(DetectorSettings(model="None"))
    found = [detector.detect(take_in(RawFrame(scene.expose(n / 10, HOME).picture, n / 10, BARREL))) for n in range(15)]
    assert found[-1].found and not found[-1].crop and not caplog.text
