import numpy as np
import pytest

from scenarios import HOME, LENS, walk, yard
from wisecam_core import Frame
from wisecam_core.geometry import overlap
from wisecam_detector.detector import Detector
from wisecam_detector.regional_flow import region_side
from wisecam_detector.settings import DetectorSettings

ACROSS = walk((0, 8, -2), (4, 8, 2.5))


def detect(scene, seconds, gaze=lambda time: HOME, **settings):
    detector = Detector(DetectorSettings(**settings))
    for time in np.arange(0, seconds, 0.1):
        picture, people = scene.expose(time, gaze(time))
        detector.looks_at(time, wanted=True)
        yield time, detector.detect(Frame(picture, time, LENS)).found, people


@pytest.mark.parametrize("conditions", [{}, {"night_from": 0}], ids=["day", "night"])
def test_it_gives_the_whole_walker_and_their_way(conditions):
    frames = [(found, people[0]) for time, found, people in detect(yard(ACROSS, **conditions), 3) if time > 0.75]
    assert np.mean([bool(found) and overlap(found[0].box, truth) > 0.45 for found, truth in frames]) > 0.8
    assert np.median([found[0].velocity[0] for found, _ in frames if found]) == pytest.approx(-54, rel=0.3)


def test_two_walkers_are_two_detections():
    *_, (_, found, people) = detect(yard(walk((0, 7, -2), (3, 7, 1)), walk((0, 9, -0.7), (3, 9, 2.3))), 1.5)
    assert [max(overlap(one.box, truth) for one in found) > 0.4 for truth in people.values()] == [True, True]


@pytest.mark.parametrize("speed", [0.05, 0.5])
def test_the_cameras_own_turning_is_no_object(speed):
    turning = detect(yard(), 3, lambda time: (speed * time - 0.6, HOME[1] + 0.1 * speed * time))
    assert not any(found for _, found, _ in turning)


def test_it_works_again_soon_after_a_jump():
    frames = detect(yard(ACROSS), 2.5, lambda time: (0.3 * (time > 1.45), HOME[1]))
    assert any(overlap(one.box, people[0]) > 0.4 for time, found, people in frames if 1.5 < time < 2.3 for one in found)


@pytest.mark.parametrize("disturbance", ["exposure_steps", "compression", "overlay", "rain", "wind"])
def test_disturbances_are_no_object(disturbance):
    assert not any(found for _, found, _ in detect(yard(noise=6, **{disturbance: True}), 15))


def test_it_rests_while_there_is_a_target():
    detector = Detector(DetectorSettings())
    assert all(detector.looks_at(time, wanted=True) for time in np.arange(0, 1, 0.1))
    assert 0.05 < np.mean([detector.looks_at(time, wanted=False) for time in np.arange(1, 61, 0.1)]) < 0.12


def test_regions_are_bounded():
    assert [region_side(*size) for size in ((320, 240), (321, 240), (320, 176))] == [20, 12, 16]
