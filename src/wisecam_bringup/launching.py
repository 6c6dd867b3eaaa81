"""The body of the launch files: one process for each node of a profile."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from wisecam_bringup.exit_codes import USER_FAULT
from wisecam_bringup.graph import plan
from wisecam_bringup.network import NETWORK_VARIABLE
from wisecam_core import WiseCamError

_SWITCH = ["true", "false", "True", "False"]


def describe(profile: str) -> LaunchDescription:
    arguments = [
        ("sim", "false", "Run the real driver against an emulated device and the virtual camera", _SWITCH),
        ("video", "", "Turn a virtual camera inside this recording", None),
        ("params_file", "", "A YAML file of parameters that replace the profile's", None),
        ("namespace", "", "A namespace for all nodes and topics", None),
        ("network", "false", "Let other hosts see and steer the camera", _SWITCH),
        ("log_level", "info", "The nodes' log level", ["debug", "info", "warn", "error"]),
    ]
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)
        for name, default, description, choices in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes, args=[profile])])


def _nodes(context: LaunchContext, profile: str) -> list[Node]:
    given = context.launch_configurations
    config = Path(given["params_file"]).expanduser() if given["params_file"] else None
    return [
        Node(
            package="wisecam",
            executable=node.executable,
            arguments=[*node.arguments(given["namespace"]), "--log-level", given["log_level"]],
            additional_env={NETWORK_VARIABLE: "1"} if given["network"].lower() == "true" else None,
            output="screen",
            respawn=True,
            respawn_delay=1.0,
            on_exit=_end_if_hopeless(node.node, getattr(node.settings, "source", "") == "video"),
        )
        for node in plan(profile, given["sim"].lower() == "true", given["video"], config)
    ]


def _end_if_hopeless(node: str, plays_video: bool) -> Any:
    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        if event.returncode == USER_FAULT and not context.is_shutdown:
            raise WiseCamError(f"the {node} cannot run; its message is above")  # ends the launch with a failure
        return Shutdown(reason="the recording is over") if plays_video and event.returncode == 0 else None

    return on_exit
