"""Exit statuses of the command and of the node programs."""

USER_FAULT = 2  # a wrong setting or missing hardware: starting again would not help
INTERRUPTED = 130
