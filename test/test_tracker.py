import cv2
import numpy as np
import pytest

from scenarios import HOME, LENS, walk, yard
from wisecam_core import WiseCamError
from wisecam_core.geometry import overlap, scale_box
from wisecam_tracker import make_tracker

ACROSS = walk((0, 8, -2.5), (5, 8, 3))


def overlaps(scene, seconds, gaze=lambda time: HOME, edit=lambda picture, time: picture, tell_gaze=False):
    """With the first person, for each frame; NaN where the tracker says that they are not seen."""
    tracker, found = make_tracker("correlation"), []
    picture, people = scene.expose(0.0, gaze(0.0))
    zoom = edit(picture, 0.0).shape[1] / LENS.width
    tracker.start(edit(picture, 0.0), 0.0, scale_box(people[0], zoom))
    for time in np.arange(0.1, seconds, 0.1):
        picture, people = scene.expose(time, gaze(time))
        box = tracker.update(edit(picture, time), time, gaze(time) if tell_gaze else None)
        found.append(overlap(box, scale_box(people[0], zoom)) if box else np.nan)
    return np.array(found)


@pytest.mark.parametrize(
    "conditions",
    [{}, {"night_from": 0}, {"night_from": 2.5}, {"rain": True, "compression": True, "noise": 5}],
    ids=["day", "night", "nightfall", "rain"],
)
def test_it_holds_a_walker(conditions):
    assert (overlaps(yard(ACROSS, **conditions), 5) > 0.3).mean() > 0.95


def test_it_follows_a_change_of_size():
    assert overlaps(yard(walk((0, 10.5, 0), (6, 4.8, 0.5))), 6)[-10:].min() > 0.55


def test_it_holds_someone_who_stands_for_a_minute_through_exposure_steps():
    scene = yard(walk((0, 8, -1), (2, 8, 1), (62, 8, 1), (64, 8, -1)), exposure_steps=True)
    assert (overlaps(scene, 64) > 0.3).mean() > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_the_same_person_when_another_crosses_in_front(seed):
    assert overlaps(yard(ACROSS, walk((0, 7.3, 2.5), (5, 7.3, -3)), seed=seed), 5)[-15:].min() > 0.4


def test_it_says_not_seen_behind_a_wall_and_finds_them_again():
    def wall(picture, time):
        return cv2.rectangle(picture, (200, 0), (290, 360), (120, 130, 140), -1)

    found = overlaps(yard(ACROSS), 5, edit=wall)
    assert np.isnan(found[19:26]).all()
    assert found[-10:].min() > 0.4


@pytest.mark.parametrize("tell_gaze", [True, False])
def test_it_holds_on_through_a_fast_turn(tell_gaze):
    found = overlaps(yard(ACROSS), 5, lambda time: (-0.15 + 0.4 * (time > 2.45), HOME[1]), tell_gaze=tell_gaze)
    assert (found > 0.3).mean() > 0.93


@pytest.mark.parametrize(
    "edit",
    [
        lambda picture, _: cv2.resize(picture, (3840, 2880)),
        lambda picture, _: cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY),
    ],
    ids=["4k", "one channel"],
)
def test_boxes_are_in_the_callers_own_pixels(edit):
    assert overlaps(yard(ACROSS), 1.5, edit=edit).min() > 0.4


@pytest.mark.parametrize("size", [(2, 2), (9, 200), (48, 64), (480, 640)])
def test_no_picture_or_box_breaks_it(size):
    rng = np.random.default_rng(0)
    for box in ((0, 0, 2, 2), (-50, -50, 900, 900), (0, 0, size[1], 2)):
        tracker = make_tracker("correlation")
        tracker.start(np.zeros((*size, 3), np.uint8), 0.0, box)
        for stamp, shape in ((0.1, size), (0.1, size), (-5, size), (1e6, size), (1e6 + 0.1, (120, 160))):
            found = tracker.update(rng.integers(0, 256, (*shape, 3), np.uint8), stamp)
            assert found is None or np.isfinite(found).all()


def test_misuse_is_explained():
    picture, tracker = np.zeros((48, 64, 3), np.uint8), make_tracker("correlation")
    with pytest.raises(WiseCamError, match="start"):
        tracker.update(picture, 0.0)
    with pytest.raises(WiseCamError, match="does not cover any of the 64×48"):
        tracker.start(picture, 0.0, (100, 0, 10, 10))
    with pytest.raises(WiseCamError, match="8-bit"):
        tracker.start(picture.astype(float), 0.0, (0, 0, 10, 10))
