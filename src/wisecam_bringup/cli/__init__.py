"""The `wisecam` command's way in and out. It loads nothing before Ctrl-C and passwords have been seen to."""

import sys
from collections.abc import Sequence

from wisecam_bringup.runtime.exit_codes import INTERRUPTED, USER_FAULT
from wisecam_bringup.runtime.interrupts import ending_at_once


def main(arguments: Sequence[str] | None = None) -> int:
    with ending_at_once(INTERRUPTED):
        from wisecam_bringup.config.passwords import restart_without_passwords

        if arguments is None:
            restart_without_passwords()
        from wisecam_bringup.cli.commands import parse
        from wisecam_core import WiseCamError
        from wisecam_core.secrets import redact
        from wisecam_ros.network import NewNetwork, start_again

        given = parse(arguments)
    try:
        given.command(given)
    except WiseCamError as error:
        print(f"wisecam: {error}", file=sys.stderr)
        return USER_FAULT
    except OSError as error:  # a full disk, most likely
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        print(f"wisecam: {redact(cause)}", file=sys.stderr)
        return USER_FAULT
    except NewNetwork as news:
        start_again(news)
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
