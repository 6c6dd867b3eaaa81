"""Exit statuses of the command and of the node programs."""

USER_FAULT = 2  # a wrong setting or missing hardware: starting again would not help
TRY_AGAIN = 75  # the same, in one of several cameras, once RETRY_AFTER has passed
INTERRUPTED = 130

RETRY_AFTER = 30.0  # s
