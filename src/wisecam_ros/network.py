"""Keeps DDS on this host unless the user asks for the network."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

NETWORK_VARIABLE = "WISECAM_NETWORK"


def uses_network() -> bool:
    return os.environ.get(NETWORK_VARIABLE) == "1"


def confine_dds() -> None:
    """Call before rclpy.init. ROS's setup script exports SUBNET for everyone, so that is no sign of a wish."""
    if uses_network():
        return
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        # The range LOCALHOST limits whom Fast DDS greets, but it would still listen on every interface.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).with_name("loopback.xml"))
    else:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def expect_lost_packets() -> None:
    """For a graph across hosts, unless the user has a profile of their own. Raw frames would be slow with it."""
    if uses_network() and "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("network.xml")))


class NewNetwork(Exception):
    """DDS uses only the interfaces that had an address when it started, so it must start again."""


def network_watch() -> Callable[[], None]:
    """A check that raises NewNetwork, as when WiFi comes up after the service."""
    known = _routed_interfaces()

    def check() -> None:
        if uses_network() and (new := _routed_interfaces() - known):
            raise NewNetwork(f"{', '.join(sorted(new))} has come up; starting again to use it")

    return check


def start_again(news: NewNetwork) -> None:
    print(f"wisecam: {news}", file=sys.stderr, flush=True)
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _routed_interfaces() -> set[str]:
    return {line.split()[0] for line in Path("/proc/net/route").read_text().splitlines()[1:]}
