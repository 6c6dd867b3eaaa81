"""One node as a process of its own, as the launch files and `ros2 run` start it."""

import os
import signal
import sys
import time

from wisecam_bringup.runtime.exit_codes import RETRY_AFTER, TRY_AGAIN, USER_FAULT
from wisecam_bringup.runtime.interrupts import ending_at_once
from wisecam_ros.network import NewNetwork, network_watch, start_again

PARENT_VARIABLE = "WISECAM_PARENT"  # the process with which this one ends
CAMERA_VARIABLE = "WISECAM_CAMERA"  # its camera's name, in a launch of several


def main(program: str) -> int:
    with ending_at_once(0):
        from wisecam_core import WiseCamError

        try:
            _spin(program)
        except WiseCamError as error:
            return _give_up(error)
        except NewNetwork as news:
            start_again(news)
    return 0


def _spin(program: str) -> None:
    from wisecam_bringup.config.programs import PROGRAMS

    os.nice(PROGRAMS[program].niceness)  # before its imports, which take long too
    from wisecam_bringup.runtime.stuck import ending_if_stuck
    from wisecam_ros.spinning import spinning

    check, node = network_watch(), PROGRAMS[program].load()
    with spinning(sys.argv) as host:
        host.watch(check)
        host.spinner().start(node)
        parent = os.environ.get(PARENT_VARIABLE)
        with ending_if_stuck():
            host.spin()
            while host.goes_on() and parent in (None, str(os.getppid())):
                pass


def _give_up(error: Exception) -> int:
    """One of several cameras must not end the launch. That starts a node again at once, so the wait is here."""
    if not (camera := os.environ.get(CAMERA_VARIABLE)):
        print(f"wisecam: {error}", file=sys.stderr)
        return USER_FAULT
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: os._exit(0))
    print(f"wisecam: {camera}: {error} (trying again in {RETRY_AFTER:g} s)", file=sys.stderr)
    time.sleep(RETRY_AFTER)
    return TRY_AGAIN
