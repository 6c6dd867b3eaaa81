"""One node as a process of its own, as the launch files and `ros2 run` start it."""

from __future__ import annotations

import os
import sys
from pkgutil import resolve_name

from wisecam_bringup.exit_codes import USER_FAULT
from wisecam_bringup.network import NewNetwork, network_watch, start_again
from wisecam_bringup.programs import PROGRAMS
from wisecam_bringup.spinning import spinning
from wisecam_bringup.stuck import ending_if_stuck
from wisecam_core import WiseCamError

PARENT_VARIABLE = "WISECAM_PARENT"  # the process with which this one ends


def main(program: str) -> int:
    os.nice(PROGRAMS[program].niceness)  # before its imports, which take long too
    try:
        check = network_watch()
        with spinning(sys.argv) as host:
            host.watch(check)
            host.spinner().start(resolve_name(PROGRAMS[program].node_class))
            parent = os.environ.get(PARENT_VARIABLE)
            with ending_if_stuck():
                host.spin()
                while host.goes_on() and parent in (None, str(os.getppid())):
                    pass
    except WiseCamError as error:
        print(f"wisecam: {error}", file=sys.stderr)
        return USER_FAULT
    except NewNetwork as news:
        start_again(news)
    return 0
