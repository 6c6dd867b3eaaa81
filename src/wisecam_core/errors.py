"""The one exception that is meant for users' eyes."""


class WiseCamError(ValueError):
    """A fault that the user can mend. Programs print its message and no traceback."""
