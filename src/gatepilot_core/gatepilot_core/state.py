"""The three things that every part exchanges: a command, the drone's state and a gate's pose."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gatepilot_core.clock import stamp_of
from gatepilot_core.geometry import Attitude, wrap_angle, yaw_matrix


class Command(NamedTuple):
    """Velocity in the level frame that turns with the heading: forward, left, up, anticlockwise."""

    vx: float = 0.0
    vy: float = 0.0
    vz: float = 0.0
    yaw_rate: float = 0.0

    @classmethod
    def from_twist(cls, twist: Any) -> "Command":
        return cls(twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z)

    def is_finite(self) -> bool:
        return all(map(math.isfinite, self))


HOVER = Command()
_CORNERS = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])


class GatePose(NamedTuple):
    """A gate's centre in the body frame, and the heading of the way through it less the drone's own."""

    x: float
    y: float
    z: float
    yaw: float

    @classmethod
    def from_spherical(cls, distance: float, azimuth: float, polar: float, yaw: float) -> "GatePose":
        across = distance * math.sin(polar)
        return cls(across * math.cos(azimuth), across * math.sin(azimuth), distance * math.cos(polar), yaw)

    def spherical(self) -> tuple[float, float, float, float]:
        """Distance, azimuth to the left, polar angle down from the body's z axis, and yaw."""
        across = math.hypot(self.x, self.y)
        return math.hypot(across, self.z), math.atan2(self.y, self.x), math.atan2(across, self.z), self.yaw

    def outline(self, side: float, attitude: Attitude) -> np.ndarray:
        """The corners, in the body frame, of an upright square about its centre."""
        axes = np.array([[-math.sin(self.yaw), math.cos(self.yaw), 0], [0, 0, 1]])
        return self[:3] + side / 2 * _CORNERS @ axes @ attitude._replace(yaw=0.0).matrix()


@dataclass(frozen=True, slots=True, eq=False)
class DroneState:
    """Position and velocity are in the odometry's world frame, where z is the height above take-off."""

    stamp_ns: int
    position: np.ndarray
    attitude: Attitude
    velocity: np.ndarray
    yaw_rate: float = 0.0

    @classmethod
    def from_odometry(cls, message: Any) -> "DroneState":
        """From an Odometry, of rclpy or of a bag, whose twist is in the full body frame."""
        position, turn = message.pose.pose.position, message.pose.pose.orientation
        linear, angular = message.twist.twist.linear, message.twist.twist.angular
        attitude = Attitude.from_quaternion(turn.x, turn.y, turn.z, turn.w)
        matrix = attitude.matrix()
        with np.errstate(invalid="ignore", over="ignore"):  # callers judge bad odometry, with is_finite
            velocity = matrix @ (linear.x, linear.y, linear.z)
            yaw_rate = float(matrix[2] @ (angular.x, angular.y, angular.z))
        return cls(stamp_of(message), np.array([position.x, position.y, position.z]), attitude, velocity, yaw_rate)

    def is_finite(self) -> bool:
        return all(
            map(math.isfinite, (*self.position.tolist(), *self.attitude, *self.velocity.tolist(), self.yaw_rate))
        )

    def as_command(self) -> Command:
        """The measured motion in the command frame."""
        vx, vy, vz = (self.velocity @ yaw_matrix(self.attitude.yaw)).tolist()
        return Command(vx, vy, vz, self.yaw_rate)

    def relative(self, centre: np.ndarray, heading: float) -> GatePose:
        """A gate in the world, as the drone finds it."""
        x, y, z = ((centre - self.position) @ self.attitude.matrix()).tolist()
        return GatePose(x, y, z, wrap_angle(float(heading) - self.attitude.yaw))
