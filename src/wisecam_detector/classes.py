"""The classes of a model, by name or by number."""

from collections.abc import Sequence

from wisecam_core import WiseCamError
from wisecam_core.settings import suggestion

_COCO = (
    "person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, stop sign, "
    "parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, backpack, umbrella, "
    "handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, skateboard, "
    "surfboard, tennis racket, bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange, "
    "broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, dining table, toilet, tv, laptop, "
    "mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, book, clock, vase, scissors, "
    "teddy bear, hair drier, toothbrush"
)
COCO = _COCO.split(", ")


def class_numbers(wanted: Sequence[int | str], names: Sequence[str], count: int | None) -> list[int]:
    """A model that has no `names` of its own is taken for one of COCO's, unless its `count` of classes is another."""
    known = [_plain(name) for name in names or (COCO if count in (None, len(COCO)) else ())]
    count, numbers = count or len(names), []
    for one in map(_plain, wanted):
        if one.isdecimal() and (not count or int(one) < count):
            numbers.append(int(one))
        elif one in known:
            numbers.append(known.index(one))
        elif one.isdecimal():
            raise WiseCamError(f"detector.classes names class {one}, but the model has only 0 to {count - 1}")
        else:
            hint = suggestion(one, known) if known else "; it names none of its classes, so give their numbers"
            raise WiseCamError(f"detector.classes names {one}, which the model does not know{hint}")
    return numbers


def _plain(name: int | str) -> str:
    return str(name).strip().lower().replace("_", " ").replace("people", "person")
