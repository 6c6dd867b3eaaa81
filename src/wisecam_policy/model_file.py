"""Opens an actor's ONNX file, and refuses one that this version would misread."""

from __future__ import annotations

from pathlib import Path

import onnxruntime

from wisecam_core import WiseCamError
from wisecam_core.onnx_file import open_model
from wisecam_policy.layout import FORMAT_VERSION, LAYOUTS

SHIPPED = Path(__file__).parent / "models"


def metadata(kind: str, role: str) -> dict[str, str]:
    return {"format": str(FORMAT_VERSION), "kind": kind, "role": role, "layout": LAYOUTS[kind][role]}


def open_actor(kind: str, path: str | Path | None = None) -> onnxruntime.InferenceSession:
    """The shipped actor of this kind, or the one at `path`."""
    file = Path(path).expanduser() if path else SHIPPED / f"{kind}_actor.onnx"
    session = open_model(file)
    found = session.get_modelmeta().custom_metadata_map
    for key, wanted in metadata(kind, "actor").items():
        if found.get(key) != wanted:
            raise WiseCamError(
                f"the model {file} does not fit: its {key} is {found.get(key, 'not stated')!r}, and this "
                f"controller needs {wanted!r}. `wisecam train {kind}` makes one that fits."
            )
    return session
