import math

import numpy as np
import pytest

from scenarios import HOME, LENS, Onlooker, follows_the_red_walker, walk, yard
from wisecam_core.geometry import box_corners, overlap
from wisecam_detector.detection import Crop, Detections, NetworkState
from wisecam_eval.pixel_runs import in_room, in_yard
from wisecam_pipeline.config import Config
from wisecam_sim.sensor import ROUGH, Conditions
from wisecam_tracker import Sighting
from wisecam_tracker.follower import critical_points


def reports(scene, seconds, gaze=lambda time: HOME, reported=None, each_frame=None, **settings):
    onlooker = Onlooker(**settings)
    for time in np.arange(0, seconds, 0.1).tolist():
        picture, people = scene.expose(time, gaze(time))
        report = onlooker.see(picture, time, (reported or gaze)(time))
        if each_frame:
            each_frame(onlooker.follower, time)
        yield report, people


def test_the_boundary_point_takes_each_axis_from_its_own_extreme():
    sighting = Sighting((300, 100, 40, 120), 1.0, (320.0, 160.0), box_corners((300, 100, 40, 120)))
    expected = *LENS.to_angles(HOME, 319.5, 159.5), *LENS.to_angles(HOME, 339.5, 99.5)
    assert critical_points(sighting, LENS, HOME) == pytest.approx(expected)


def test_the_centroid_is_panoramic_even_when_the_reports_are_late():
    def gaze(time):
        return 0.3 * min(max(time - 2, 0), 1), HOME[1]

    scene = yard(walk((0, 8, -1), (5, 8, 4)))
    seen = [report.observation for report, _ in reports(scene, 4.5, gaze, lambda time: gaze(time - 0.25))][12:]
    errors = [one.target[0] - math.atan2(one.time - 1, 8) for one in seen]
    assert np.abs(errors).max() < math.radians(1.5)  # the reports are up to 4.3° out


def test_detection_resumes_after_three_misses():
    vanishes = walk((0, 8, -2), (2.5, 8, 0.5), (2.6, 8, 40), (9, 8, 40))
    found = [report for report, _ in reports(yard(vanishes), 3.3)]
    last = max(index for index, report in enumerate(found) if report.sighting)
    assert [report.wants_detections for report in found[last : last + 4]] == [False, False, False, True]


@pytest.mark.parametrize(("give_up_after", "person"), [(120, 0), (3, 1)])
def test_a_still_target_is_held_until_it_is_time_to_give_up(give_up_after, person):
    stands, passes = walk((0, 8, -1), (2, 8, 1.5), (12, 8, 1.5)), walk((0, 9.5, 8), (4, 9.5, 8), (12, 9.5, -3))
    *_, (report, people) = reports(yard(stands, passes), 11.5, give_up_after=give_up_after)
    assert overlap(report.sighting.box, people[person]) > 0.3


def test_a_target_that_the_users_model_keeps_denying_is_dropped():
    def deny(follower, time):
        if time > 1.85:
            follower.offer(Detections(time, [], NetworkState.ON, Crop.whole(LENS) if time > 1.95 else None))

    targets = [report.target for report, _ in reports(yard(walk((0, 8, -2), (4, 8, 2))), 3, each_frame=deny)]
    assert targets[20:26] == [1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("conditions", "seed"),
    [(Conditions(), 1), (ROUGH, 1), (ROUGH, 2), (ROUGH, 3)],
    ids=["calm", "rough 1", "rough 2", "rough 3"],
)
def test_the_whole_loop_follows_a_walker(conditions, seed):
    outcome = in_yard(Config(), "wisecam", "wisecam", 1, conditions, seed, seconds=40)
    assert outcome.lost_at is None and 1 <= outcome.moves < 15
    # Each walk counts by itself: a box that takes in a swaying bush spoils one walk, and leaves the others whole.
    assert outcome.on_first > 0.9 * outcome.frames


def test_a_servo_follows_a_walker_under_the_camera_and_a_stepper_is_too_slow():
    servo, stepper = (
        in_room(Config(), camera, "wisecam", ("wisecam", {}), seed=2, seconds=40) for camera in ("servo", "stepper")
    )
    assert servo.lost_at is None and servo.on_first > 0.9 * servo.frames
    # The walker circles a metre from the spot below the lens, and enters the stepper's dead sector after 1.5 s.
    # The long way round takes it over 5 s. It has them in its box until then, and loses them before it arrives.
    assert stepper.on_first >= 30 and stepper.moves >= 1
    assert 4 < stepper.lost_at < 7


def test_an_empty_yard_in_bad_weather_causes_no_move():
    outcome = in_yard(Config(), "wisecam", "wisecam", 0, ROUGH, seed=2, seconds=40)
    assert (outcome.boxes, outcome.moves) == (0, 0)


@pytest.mark.parametrize(
    ("zones", "person"),
    [
        ({"ignore_zones_deg": [[5, 90, -90, 0]]}, 1),
        ({"start_zones_deg": [5, 90, -90, 0]}, 0),
        ({"start_zones_deg": [170, 200, -90, 0]}, None),
    ],
)
@pytest.mark.parametrize("pan", [0.0, 0.15])
def test_zones_stay_put_wherever_the_camera_points(zones, person, pan):
    scene = yard(walk((0, 7, 1.5), (3, 7, 3.5)), walk((0, 7, 0), (3, 7, -2)))
    *_, (report, people) = reports(scene, 2.5, lambda time: (pan, HOME[1]), **zones)
    assert report.sighting is None if person is None else overlap(report.sighting.box, people[person]) > 0.3


@pytest.mark.parametrize("chosen_at", [14, 15, 15.8])
def test_the_demos_red_walker_is_kept_through_a_long_crossing(chosen_at):
    assert follows_the_red_walker(chosen_at)
