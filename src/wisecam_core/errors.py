"""The one exception that is meant for users' eyes."""

from wisecam_core.secrets import redact


class WiseCamError(ValueError):
    """A fault that the user can mend. Programs print its message and no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))
