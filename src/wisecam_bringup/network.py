"""Keeps DDS on this host unless the user asks for the network."""

from __future__ import annotations

import os
from pathlib import Path

NETWORK_VARIABLE = "WISECAM_NETWORK"


def confine_dds() -> None:
    """Call before rclpy.init. ROS's setup script exports SUBNET for everyone, so that is no sign of a wish."""
    if os.environ.get(NETWORK_VARIABLE) == "1":
        if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
            os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("network.xml")))
        return
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        # The range LOCALHOST limits whom Fast DDS greets, but it would still listen on every interface.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).with_name("loopback.xml"))
    else:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
