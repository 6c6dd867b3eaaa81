"""Plugs a real device or its emulation into the camera node and the driver node."""

from typing import TYPE_CHECKING, Any

from wisecam_camera.node import CameraNode
from wisecam_camera.source import FrameSource
from wisecam_core import WiseCamError
from wisecam_core.messages import JOINTS
from wisecam_policy.saved_controls import SavedControls, starts_armed
from wisecam_ptz_driver.gimbal import Gimbal
from wisecam_ptz_driver.joints.gimbal import JointGimbal
from wisecam_ptz_driver.joints.settings import JointSettings
from wisecam_ptz_driver.node import DriverNode
from wisecam_ptz_driver.opening import open_head
from wisecam_ptz_driver.settings import DriverSettings
from wisecam_ros import topics
from wisecam_ros.inputs import PoseInput
from wisecam_ros.stage import Stage

if TYPE_CHECKING:
    from wisecam_ros.joints import RobotJoints


def camera_node(arguments: list[str] | None = None) -> CameraNode:
    node = CameraNode(arguments, _open_virtual, lambda wiring: starts_armed(wiring.saved_as, wiring.armed))
    if node.wiring.saves_controls:
        saved = SavedControls(node.wiring.saved_as)
        node.listen(topics.CONTROLS, lambda told: saved.save(told.paused, told.economy, not told.disarmed))
    return node


def driver_node(settings: type[DriverSettings], arguments: list[str] | None = None) -> DriverNode:
    return DriverNode(settings, _open_head, arguments)


def _open_virtual(node: CameraNode) -> FrameSource:
    from wisecam_sim.source import VirtualSource, open_scene, open_video

    camera = open_video(node.settings) if node.settings.source == "video" else open_scene(node.settings)
    return VirtualSource(camera, PoseInput(node, topics.TRUE_POSE), node.settings.video_delay, node.now)


def robot_joints(stage: Stage[Any], settings: JointSettings) -> "RobotJoints":
    from wisecam_ros.joints import RobotJoints  # other heads do without its messages

    controller = settings.controller, settings.controller_type, settings.tilt_first
    return RobotJoints(stage, settings.joints, settings.joint_states, *controller)


def _check_apart(stage: Stage[Any], settings: JointSettings) -> None:
    is_ours_too = settings.joint_states == stage.resolve_topic_name(topics.JOINT_STATES.name)
    if is_ours_too and {settings.prefix + joint for joint in JOINTS}.intersection(settings.joints):
        raise WiseCamError(
            f"WiseCam would report joints of the robot's names on {settings.joint_states}; give it a namespace"
        )


def _open_head(node: Stage[DriverSettings]) -> Gimbal:
    if (settings := node.settings).devices:
        if isinstance(settings, JointSettings):
            _check_apart(node, settings)
            return JointGimbal(settings, robot_joints(node, settings))
        return open_head(settings)
    from wisecam_sim.heads import emulated_head

    return emulated_head(settings)
