"""Outgoing messages, made from the plain types."""

import array
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND
from gatepilot_core.geometry import BODY_FRAME, CAMERA_FRAME, COMMAND_FRAME, WORLD_FRAME, Attitude
from gatepilot_core.state import Command, DroneState, GatePose


def set_header(header: Header, stamp_ns: int, frame: str) -> None:
    header.stamp.sec, header.stamp.nanosec = divmod(stamp_ns, SECOND)
    header.frame_id = frame


def set_twist(twist: Twist, command: Command) -> None:
    twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z = map(float, command)


def set_pose(pose: Pose, position: Iterable[float], attitude: Attitude) -> None:
    at, turn = pose.position, pose.orientation
    at.x, at.y, at.z = map(float, position)
    turn.x, turn.y, turn.z, turn.w = attitude.quaternion()


def command_message(stamp_ns: int, command: Command) -> TwistStamped:
    message = TwistStamped()
    set_header(message.header, stamp_ns, COMMAND_FRAME)
    set_twist(message.twist, command)
    return message


def gate_message(stamp_ns: int, gate: GatePose) -> PoseStamped:
    message = PoseStamped()
    set_header(message.header, stamp_ns, BODY_FRAME)
    set_pose(message.pose, gate[:3], Attitude(yaw=gate.yaw))
    return message


def odometry_message(state: DroneState) -> Odometry:
    message = Odometry(child_frame_id=BODY_FRAME)
    set_header(message.header, state.stamp_ns, WORLD_FRAME)
    set_pose(message.pose.pose, state.position, state.attitude)
    linear, angular = message.twist.twist.linear, message.twist.twist.angular
    matrix = state.attitude.matrix()
    linear.x, linear.y, linear.z = (state.velocity @ matrix).tolist()
    angular.x, angular.y, angular.z = (state.yaw_rate * matrix[2]).tolist()
    return message


def image_message(stamp_ns: int, rgb: np.ndarray) -> Image:
    height, width, _ = rgb.shape
    message = Image(height=height, width=width, step=3 * width, encoding="rgb8")
    set_header(message.header, stamp_ns, CAMERA_FRAME)
    message.data = array.array("B", rgb.tobytes())  # any other type is checked byte by byte
    return message


def camera_info_message(stamp_ns: int, lens: Calibration) -> CameraInfo:
    message = CameraInfo(height=lens.height, width=lens.width, distortion_model=lens.distortion_model)
    set_header(message.header, stamp_ns, CAMERA_FRAME)
    message.d = list(lens.distortion) or [0.0] * 5
    message.k, message.r = lens.matrix().ravel(), np.eye(3).ravel()
    message.p = np.column_stack([lens.matrix(), np.zeros(3)]).ravel()
    return message
