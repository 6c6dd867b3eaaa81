"""With the real network, which knows the simulator's drawn people too."""

import json
import math
import subprocess
import sys
from itertools import pairwise

import numpy as np
import onnx
import pytest

from scenarios import HOME, LENS, Onlooker, follows_the_red_walker, walk, write_video, yard
from wisecam_bringup.cli import main
from wisecam_core import WiseCamError
from wisecam_core.controls import Select
from wisecam_core.geometry import box_middle, overlap
from wisecam_detector.detection import Crop
from wisecam_detector.yolo import Yolo
from wisecam_tracker import make_tracker
from wisecam_tracker.filters import ScaleFilter

ACROSS = walk((0, 8, -2.5), (5, 8, 2.5))
CROSSING = walk((0, 8, -2), (6, 8, 2.5)), walk((0, 6.5, 7), (1.5, 6.5, 3.5), (6, 6.5, -2.5))
STANDS = walk((0, 7, 1), (1, 7, 1))


def watch(scene, seconds, delay=0.0, paint=None, select=None, gaze=lambda time: HOME, **detector):
    onlooker = Onlooker({"model": ""} | detector)
    onlooker.network_delay = delay
    for now in np.arange(0, seconds, 0.1).tolist():
        picture, people = scene.expose(now, gaze(now))
        if paint:
            paint(picture, now)
        yield onlooker.see(picture, now, gaze(now), selection=select(now, people) if select else None), people


def on(report, box, least=0.3):
    return report.sighting is not None and overlap(report.sighting.box, box) > least


def targets(frames):
    return {report.target for report, _ in frames} - {0}


def crate(picture, now):
    """It slides along as a car would."""
    left = round(20 + 60 * now)
    picture[230:290, left : left + 110] = np.kron(np.random.default_rng(0).integers(255, size=(6, 11, 3)), TILE)


TILE = np.ones((10, 10, 1))


def test_crops_are_run_at_their_own_size_and_found_where_they_are(network):
    (picture, people), yolo = yard(STANDS).expose(0, HOME), Yolo(network, ["person"])
    assert yolo.takes_crops
    for crop in Crop.around(people[0], LENS), Crop.whole(LENS):
        assert overlap(yolo.recognise(picture, crop, 0.35)[0][0], people[0]) > 0.6


def test_what_moves_is_followed_only_if_it_is_a_person(network):
    assert targets(watch(yard(), 4, paint=crate, model="none")) and not targets(watch(yard(), 4, paint=crate))


@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_one_walker_is_kept_through_a_crossing_however_late_the_network_is(network, delay):
    frames = list(watch(yard(*CROSSING), 6, delay))
    assert targets(frames) == {1}
    on_them = [on(report, people[0]) for report, people in frames[15:]]
    assert np.mean(on_them) > 0.8 and on_them[-1]


@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_they_are_found_again_after_a_turn(network, delay):
    frames = list(watch(yard(ACROSS), 5, delay, gaze=lambda now: (0.9 * (2 < now < 3) + 0.15 * (now >= 3), HOME[1])))
    assert targets(frames) == {1} and not any(report.sighting for report, _ in frames[25:29])
    assert all(on(report, people[0]) for report, people in frames[-8:])


def test_the_scale_filter_rests_only_while_they_are_alone(network, monkeypatch):
    asked, growth = [], ScaleFilter.growth
    monkeypatch.setattr(ScaleFilter, "growth", lambda *arguments: asked.append(1) or growth(*arguments))

    def times_asked(*walks):
        counts = [len(asked) for _ in watch(yard(*walks), 4)]
        return counts[-1] - counts[-15]

    assert times_asked(ACROSS) == 0
    assert times_asked(ACROSS, walk((0, 8, -3.3), (5, 8, 1.7))) >= 5


def wall(left, right):
    def paint(picture, now):
        picture[60:300, left:right] = 90

    return paint


def test_behind_a_pole_they_are_not_seen_and_then_the_same_target(network):
    frames = list(watch(yard(ACROSS), 5, paint=wall(215, 265)))
    assert targets(frames) == {1} and all(on(report, people[0]) for report, people in frames[-10:])
    assert all(on(report, people[0], 0.1) for report, people in frames if report.sighting)


def test_someone_else_stands_in_until_they_come_out_again(network):
    scene = yard(ACROSS, walk((0, 9, 9), (1, 9, 6), (2, 9, 4.5), (5, 9, 3.5)))
    frames = list(watch(scene, 4.6, paint=wall(200, 285)))
    changes = [report for (before, _), (report, _) in pairwise(frames) if report.target != before.target]
    assert [report.target for report in changes] == [1, 2, 1] and len({report.visit for report in changes}) == 3
    assert on(frames[-1][0], frames[-1][1][0])


def test_a_statue_is_a_visitor_once_and_briefly(network):
    seen = [report.target for report, _ in watch(yard(STANDS), 40)]
    assert set(seen) == {0, 1} and seen.index(1) < 20 and not any(seen[150:])


def test_a_statue_that_seems_to_fidget_in_the_rain_is_let_go_in_the_end(network, monkeypatch):
    monkeypatch.setattr("wisecam_tracker.target._STATUE_AFTER", 8.0)
    seen = [report.target for report, _ in watch(yard(STANDS, rain=True), 25)]
    assert set(seen) == {0, 1} and not any(seen[110:])


def test_a_statue_gives_way_to_a_walker(network):
    frames = list(watch(yard(STANDS, walk((0, 8, -8), (3, 8, -6), (8, 8, -1))), 7))
    assert on(frames[25][0], frames[25][1][0]) and on(frames[-1][0], frames[-1][1][1])


def test_someone_who_walked_in_may_stand_for_long(network):
    frames = list(watch(yard(walk((0, 8, -2), (3, 8, 1), (30, 8, 1))), 25))
    assert targets(frames) == {1} and all(on(report, people[0]) for report, people in frames[15:])


@pytest.mark.parametrize(("depth", "share"), [(8, 0.5), (4.5, 0.25), (11, 0.5)])
def test_a_click_snaps_to_the_person(network, depth, share):
    def click(now, people):
        x, y = box_middle(people[1])[0], people[1][1] + share * people[1][3]
        return Select(now, (x / LENS.width, y / LENS.height, 0, 0)) if math.isclose(now, 2) else None

    frames = list(watch(yard(ACROSS, walk((0, depth, 1.5), (1, depth, 1.5))), 3, select=click))
    assert on(frames[18][0], frames[18][1][0]) and frames[20][0].target == frames[-1][0].target == 2
    assert on(frames[-1][0], frames[-1][1][1], 0.6)


def test_a_dragged_box_follows_whatever_is_in_it(network):
    def drag(now, people):
        return Select(now, (80 / LENS.width, 230 / LENS.height, 110 / LENS.width, 1 / 6)) if now == 1 else None

    *_, (report, _) = watch(yard(ACROSS), 5.05, paint=crate, select=drag)
    assert on(report, (320, 230, 110, 60), 0.5)


def test_the_demos_red_walker_is_kept_with_the_network_too(network):
    assert follows_the_red_walker(15, f"detector.model={network}")


def test_a_users_reid_model_tells_the_two_apart(network, tmp_path):
    helper, real = onnx.helper, onnx.TensorProto.FLOAT
    pool = helper.make_node("AveragePool", ["x"], ["y"], kernel_shape=[8, 16], strides=[8, 16])
    told = [helper.make_tensor_value_info("x", real, (1, 3, 32, 16))], [helper.make_tensor_value_info("y", real, None)]
    model = helper.make_model(helper.make_graph([pool], "bands", *told), opset_imports=[helper.make_opsetid("", 17)])
    model.ir_version = 8
    onnx.save(model, path := tmp_path / "reid.onnx")
    frames = list(watch(yard(*CROSSING), 6, reid_model=str(path)))
    assert targets(frames) == {1} and on(frames[-1][0], frames[-1][1][0])


def test_the_tracker_alone_mends_a_poor_box_and_says_when_they_are_gone(network):
    scene, tracker = yard(walk((0, 8, -2), (2, 8, 0), (2.1, 8, 40), (4, 8, 40))), make_tracker("person")
    picture, people = scene.expose(0, HOME)
    tracker.start(picture, 0.0, (*people[0][:3], 0.7 * people[0][3]))
    frames = [scene.expose(number / 10, HOME) for number in range(1, 35)]
    boxes = [tracker.update(picture, number / 10) for number, (picture, _) in enumerate(frames, 1)]
    assert overlap(boxes[18], frames[18].people[0]) > 0.6 and not any(boxes[26:])


def test_the_tracker_alone_needs_its_network():
    with pytest.raises(WiseCamError, match="no yolox_nano"):
        make_tracker("person").start(np.zeros((240, 320, 3), np.uint8), 0.0, (10, 10, 20, 40))


SLOW = """
import sys, time
from wisecam_bringup.cli import main
from wisecam_detector.yolo import Yolo
run = Yolo.recognise
Yolo.recognise = lambda *arguments: time.sleep(0.3) or run(*arguments)
sys.exit(main(sys.argv[1:]))
"""


def test_a_slow_network_holds_no_frame_up_and_its_bag_replays_exactly(network, tmp_path, capsys):
    write_video(video := tmp_path / "yard.mp4", yard(*CROSSING), 6)
    command = ["run", "sim", "--video", video, "--record", tmp_path / "bag", "--summary", tmp_path / "summary.json"]
    subprocess.run([sys.executable, "-c", SLOW, *command, "--set", "recorder.frames=png"], check=True, timeout=90)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["frames"] > 45 and summary["tracked_share"] > 0.4  # waiting for it would leave 20 frames
    assert main(["replay", str(tmp_path / "bag")]) == 0
    assert "; 0 of" in capsys.readouterr().out
