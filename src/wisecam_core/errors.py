"""The one exception that is meant for users' eyes."""

import inspect
from collections.abc import Callable

from wisecam_core.secrets import redact


class WiseCamError(ValueError):
    """A fault that the user can mend. Programs print its message and no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


def check_names(name: str, make: Callable[..., object], *arguments: object, **settings: object) -> None:
    """That the thing called `name` takes these settings."""
    try:
        inspect.signature(make).bind(*arguments, **settings)
    except TypeError as error:
        raise WiseCamError(f"{name} {error}") from None
