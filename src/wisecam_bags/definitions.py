"""Message types for bags: ROS 2 Jazzy's own, and WiseCam's from their .msg files."""

import contextlib
from pathlib import Path

from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore


def typestore(share: Path, recorded: dict[str, str] | None = None) -> Typestore:
    """`share` is the installed package's folder. Definitions `recorded` in a bag outrank today's."""
    store, types = get_typestore(Stores.ROS2_JAZZY), {}
    definitions = {f"wisecam/msg/{file.stem}": file.read_text() for file in sorted((share / "msg").glob("*.msg"))}
    for name, text in [*definitions.items(), *(recorded or {}).items()]:
        if name.startswith("wisecam/"):
            with contextlib.suppress(TypesysError):  # a damaged one leaves today's in force
                types.update(get_types_from_msg(text, name))
    store.register({name: fields for name, fields in types.items() if name.startswith("wisecam/")})
    return store
