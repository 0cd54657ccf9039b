"""Odometry in our frames, from what drones and tracking cameras report."""

import math
from typing import Any

import numpy as np

from gatepilot_bridge.profile import OdometrySettings
from gatepilot_core.clock import SECOND, stamp_of
from gatepilot_core.geometry import Attitude, wrap_angle, yaw_matrix
from gatepilot_core.state import DroneState

FLIP = np.array([1.0, -1.0, -1.0])  # forward-right-down to forward-left-up and back; north-east-down likewise
_MAX_SPEED = 60.0
_MAX_HEIGHT = 10_000.0


def flipped(attitude: Attitude) -> Attitude:
    return Attitude(attitude.roll, -attitude.pitch, -attitude.yaw)


def to_world(frame: str, attitude: Attitude) -> np.ndarray:
    """Takes vectors from the body, level or world frame to the world."""
    return attitude.matrix() if frame == "body" else yaw_matrix(attitude.yaw if frame == "level" else 0.0)


class DeadReckoning:
    """A position, for drones that report only attitude, velocity and height.

    The world's x axis is the drone's first heading, so that a room's walls can be given without a compass.
    """

    def __init__(self, keep_axes: bool = False) -> None:
        self._first_heading = 0.0 if keep_axes else None
        self._last: DroneState | None = None

    def add(self, stamp_ns: int, attitude: Attitude, velocity: np.ndarray, height: float) -> DroneState | None:
        """None for a sample that no drone could have measured, or that is no later than the one before."""
        angles_fit = all(abs(angle) <= math.tau for angle in attitude)
        if not (angles_fit and abs(height) < _MAX_HEIGHT and (np.abs(velocity) < _MAX_SPEED).all()):
            return None
        if self._first_heading is None:
            self._first_heading = attitude.yaw
        attitude = attitude._replace(yaw=wrap_angle(attitude.yaw - self._first_heading))
        velocity = velocity @ yaw_matrix(self._first_heading)
        position, yaw_rate = np.zeros(3), 0.0
        if (last := self._last) is not None:
            dt = (stamp_ns - last.stamp_ns) / SECOND
            if -1 < dt < 0.004:
                return None
            position = last.position + (last.velocity + velocity) / 2 * min(max(dt, 0.0), 5.0)
            yaw_rate = wrap_angle(attitude.yaw - last.attitude.yaw) / dt if 0 < dt < 1 else 0.0
        position[2] = height
        self._last = DroneState(stamp_ns, position, attitude, velocity, yaw_rate)
        return self._last


def body_state(message: Any, settings: OdometrySettings) -> DroneState | None:
    """The drone's state, from the Odometry of a sensor mounted on it. None if the sensor has lost track."""
    pose, twist = message.pose.pose, message.twist.twist
    position, linear, angular = (np.array([v.x, v.y, v.z]) for v in (pose.position, twist.linear, twist.angular))
    sensor = Attitude.from_quaternion(pose.orientation.x, pose.orientation.y, pose.orientation.z, pose.orientation.w)
    finite = np.isfinite([*position, *linear, *angular, *sensor]).all()
    if not finite or message.pose.covariance[0] > (settings.max_variance or math.inf):
        return None
    if settings.axes == "frd":
        position, linear, angular, sensor = position * FLIP, linear * FLIP, angular * FLIP, flipped(sensor)
    body = sensor.matrix() @ Attitude(pitch=math.radians(settings.pitch_deg)).matrix().T
    attitude = Attitude.from_matrix(body)
    twist_to_world = to_world(settings.twist_frame, sensor if settings.twist_frame == "body" else attitude)
    position, velocity = position * settings.scale, twist_to_world @ linear * settings.scale
    spin = twist_to_world @ angular
    if any(settings.offset_m):
        arm = body @ settings.offset_m
        position, velocity = position - arm, velocity - np.cross(spin, arm)
    return DroneState(stamp_of(message), position, attitude, velocity, float(spin[2]))
