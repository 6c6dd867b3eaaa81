"""Training of the actors. Needs the `train` extra; nothing that steers a camera imports it."""

from importlib.util import find_spec

from wisecam_core import WiseCamError


def check_train_extra() -> None:
    if missing := [name for name in ("gymnasium", "onnx", "torch") if not find_spec(name)]:
        raise WiseCamError(f"learning needs {', '.join(missing)}: run `pip install '.[train]'` in the repository")
