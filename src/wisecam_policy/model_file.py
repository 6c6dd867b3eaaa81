"""Opens an actor's ONNX file, and refuses one that this version would misread."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from wisecam_core import WiseCamError
from wisecam_core.files import digest, user_path
from wisecam_core.onnx_file import DamagedModel, load_model, open_model
from wisecam_policy.layout import FORMATS, HINTLESS_LAYOUT, LAYOUTS, SHAPES

SHIPPED = Path(__file__).parent / "models"
ACTOR_OF_0_2 = SHIPPED / "wisecam_0.2_actor.onnx"  # which decided in that version's bags; training starts from it


class LearnedActor(NamedTuple):
    """One that the learner sent."""

    digest: str
    session: onnxruntime.InferenceSession


def metadata(kind: str, role: str) -> dict[str, str]:
    return {"format": str(FORMATS[kind]), "kind": kind, "role": role, "layout": LAYOUTS[kind][role]}


def actor_path(kind: str, path: str | Path | None = None) -> Path:
    return user_path(path) if path else SHIPPED / f"{kind}_actor.onnx"


def open_actor(kind: str, path: str | Path | None = None) -> onnxruntime.InferenceSession:
    """The shipped actor of this kind, or the one at `path`."""
    return _checked(open_model(file := actor_path(kind, path)), kind, str(file))


def receive_actor(content: bytes) -> LearnedActor:
    name = f"{digest(content)} from the learner"
    return LearnedActor(digest(content), _checked(load_model(content, name), "wisecam", name))


def _checked(session: onnxruntime.InferenceSession, kind: str, name: str) -> onnxruntime.InferenceSession:
    found = session.get_modelmeta().custom_metadata_map
    earlier = {"format": "1", "layout": HINTLESS_LAYOUT} if (kind, found.get("format")) == ("wisecam", "1") else {}
    for key, wanted in (metadata(kind, "actor") | earlier).items():
        if found.get(key) != wanted:
            raise WiseCamError(
                f"the model {name} does not fit: its {key} is {found.get(key, 'not stated')!r}, and this "
                f"controller needs {wanted!r}. `wisecam train {kind}` makes one that fits."
            )
    probe = {one.name: np.full((1, *SHAPES[kind][one.name]), 0.5, np.float32) for one in session.get_inputs()}
    if not all(np.isfinite(answer).all() for answer in session.run(None, probe)):
        raise DamagedModel(f"the model {name} answers with something that is not a number")
    return session
