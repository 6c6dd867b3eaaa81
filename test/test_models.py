"""Users' own detectors, as small made-up models."""

import math

import numpy as np
import onnx
import pytest

from scenarios import HOME, LENS, Onlooker, walk, yard
from wisecam_bringup.config.loading import load
from wisecam_core import WiseCamError
from wisecam_detector.classes import COCO, class_numbers
from wisecam_detector.detection import Crop
from wisecam_detector.detector import Detector
from wisecam_detector.settings import DetectorSettings
from wisecam_detector.yolo import Yolo

CELLS = 84  # of a 64×64 picture
OBJECTS = ((20, 24, 8, 16), 0, 0.9), ((21, 24, 8, 16), 0, 0.8), ((50, 30, 8, 8), 2, 0.9), ((9, 9, 4, 4), 0, 0.1)
FIRST, THIRD = (160, 160, 80, 160), (460, 260, 80, 80)  # of those, in a picture ten times as large


def model_file(path, *outputs, batch=1, **metadata):
    """Gives these outputs for any 64×64 picture, and like a real export takes no other size."""
    helper, real, tensor = onnx.helper, onnx.TensorProto.FLOAT, onnx.numpy_helper.from_array
    nodes = [
        helper.make_node("Reshape", ["images", "size"], ["flat"]),
        helper.make_node("ReduceMin", ["flat"], ["least"], keepdims=0),
        helper.make_node("Sub", ["least", "least"], ["nothing"]),
        *(helper.make_node("Add", [f"given{number}", "nothing"], [f"out{number}"]) for number in range(len(outputs))),
    ]
    graph = helper.make_graph(
        nodes,
        "fixed",
        [helper.make_tensor_value_info("images", real, (batch, 3, 64, 64))],
        [helper.make_tensor_value_info(f"out{number}", real, None) for number in range(len(outputs))],
        [
            tensor(np.array([3 * 64 * 64]), "size"),
            *(tensor(np.float32(output)[None], f"given{number}") for number, output in enumerate(outputs)),
        ],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return path


def ultralytics(objects=OBJECTS, extras=0):
    output = np.zeros((4 + 3 + extras, CELLS))
    output[4 + 3 :] = 30.0  # read as a score, it would outdo every class
    for anchor, (box, kind, score) in enumerate(objects):
        output[:4, anchor], output[4 + kind, anchor] = box, score
    return output


def version_5(extras=0):
    rows = np.insert(ultralytics(extras=extras).T, 4, 1.0, axis=1)
    return np.vstack([rows, np.zeros((2 * CELLS, rows.shape[1]))])


def end_to_end(objects=OBJECTS, extras=0):
    output = np.zeros((300, 6 + extras))
    for row, ((x, y, width, height), kind, score) in enumerate(objects):
        output[row] = x - width / 2, y - height / 2, x + width / 2, y + height / 2, score, kind, *[30.0] * extras
    return output


def found_by(path, classes):
    return Yolo(path, classes).recognise(np.zeros((480, 640, 3), np.uint8), Crop((0, 0, 640, 480), 1.0), 0.35)


MASKS, POSE = np.zeros((32, 16, 16)), {"task": "pose", "kpt_shape": [17, 3]}


@pytest.mark.parametrize(
    ("outputs", "metadata"),
    [
        ([ultralytics()], {}),
        ([ultralytics(extras=32), MASKS], {}),
        ([ultralytics(extras=51)], POSE),
        ([version_5()], {}),
        ([version_5(extras=32), MASKS], {}),
        ([end_to_end()], {}),
        ([end_to_end(extras=32), MASKS], {"task": "segment"}),
        ([end_to_end(extras=51)], POSE),
    ],
    ids=["v8", "v8 masks", "v8 pose", "v5", "v5 masks", "end to end", "end to end masks", "end to end pose"],
)
def test_every_layout_is_decoded_filtered_and_suppressed(tmp_path, outputs, metadata):
    found = found_by(model_file(tmp_path / "m.onnx", *outputs, **metadata), [0])
    assert found == [(pytest.approx(FIRST), pytest.approx(0.9))]


def test_yolox_output_is_decoded(tmp_path):
    output = np.zeros((CELLS, 5 + 3))
    output[64 + 1 * 4 + 2] = 0.5, 0.25, math.log(0.5), 0, 0.9, 0, 0.8, 0  # stride 16, row 1, column 2, class 1
    found = found_by(model_file(tmp_path / "m.onnx", output), [1])
    assert found == [(pytest.approx((360, 120, 80, 160)), pytest.approx(0.72))]


@pytest.mark.parametrize(
    ("output", "metadata", "words"),
    [
        (ultralytics(extras=51), {}, "not the boxes and scores"),  # a pose model that does not say so
        (np.full((300, 4 + 3), 0.5), {"task": "detect"}, "not the boxes and scores"),  # RT-DETR
        (ultralytics(extras=1), {"task": "obb"}, "for the task obb"),
        (np.zeros(1000), {}, "not the boxes and scores"),
        (ultralytics(), {"names": "{0: person"}, "cannot be read"),
    ],
)
def test_other_layouts_are_refused(tmp_path, output, metadata, words):
    with pytest.raises(WiseCamError, match=words):
        Yolo(model_file(tmp_path / "m.onnx", output, **metadata), [0])


@pytest.mark.parametrize("names", [{0: "fox", 1: "hen", 2: "Guinea_fowl"}, ["fox", "hen", "guinea fowl"]])
def test_classes_go_by_the_models_own_names(tmp_path, names):
    path = model_file(tmp_path / "m.onnx", ultralytics(), names=names)
    assert [box for box, _ in found_by(path, ["Guinea fowl", "1"])] == [pytest.approx(THIRD)]
    with pytest.raises(WiseCamError, match="did you mean hen"):
        Yolo(path, ["hens"])
    with pytest.raises(WiseCamError, match="has only 0 to 2"):
        Yolo(path, [15])


def test_a_model_without_names_has_those_of_coco(tmp_path):
    pets = ((20, 24, 8, 16), 15, 0.9), ((50, 30, 8, 8), 16, 0.8), ((9, 9, 4, 4), 0, 0.9)
    path = model_file(tmp_path / "m.onnx", end_to_end(pets))
    classes = load("sim", changes=["detector.classes=[cat, dog]"]).detector.classes
    assert [box for box, _ in found_by(path, classes)] == [pytest.approx(FIRST), pytest.approx(THIRD)]


def test_by_default_a_models_first_class_is_followed_whatever_its_name(tmp_path):
    path = model_file(tmp_path / "m.onnx", ultralytics(), names=["fox", "hen", "cat"])
    assert [box for box, _ in found_by(path, DetectorSettings().classes)] == [pytest.approx(FIRST)]


@pytest.mark.parametrize("name", ["model", "reid_model"])
def test_a_model_that_cannot_run_on_one_picture_is_refused_at_the_start(tmp_path, name):
    with pytest.raises(WiseCamError, match="does not run on one picture"):
        Detector(DetectorSettings(**{name: str(model_file(tmp_path / "m.onnx", ultralytics(), batch=4))}))


@pytest.mark.parametrize(("typed", "numbers"), [("cat, dog", [15, 16]), ("People", [0]), ("[0, teddy_bear]", [0, 77])])
def test_classes_as_people_type_them(typed, numbers):
    assert class_numbers(load("sim", changes=[f"detector.classes={typed}"]).detector.classes, COCO, 80) == numbers


def test_a_mistyped_class_is_named_before_any_download():
    with pytest.raises(WiseCamError, match="did you mean dog"):
        Detector(DetectorSettings(classes=["dogs"]))


@pytest.mark.parametrize(("kind", "followed"), [(0, True), (2, False)])
def test_only_wanted_classes_are_followed(tmp_path, kind, followed):
    model = model_file(tmp_path / "m.onnx", ultralytics([((34, 24, 6, 14), kind, 0.9)]))
    scene, onlooker = yard(walk((0, 8, -2), (4, 8, 2.5))), Onlooker({"model": str(model)})
    reports = [onlooker.see(scene.expose(n / 10, HOME).picture, n / 10, lens=LENS) for n in range(50)]
    assert any(report.sighting for report in reports) == followed
