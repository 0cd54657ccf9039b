"""Rotations in REP-103 axes: x forward, y left, z up, yaw anticlockwise, pitch positive nose down."""

import math
from typing import NamedTuple

import numpy as np

GRAVITY = 9.81

WORLD_FRAME = "odom"
BODY_FRAME = "base_link"
COMMAND_FRAME = "base_stabilized"  # level, and turning with the heading
CAMERA_FRAME = "camera_optical"

# Multiplying by this takes a vector from the body's axes to a forward camera's: right, down, forward.
BODY_TO_OPTICAL = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])


def wrap_angle[Angle: (float, np.ndarray)](angle: Angle) -> Angle:
    """The same direction, in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


def yaw_matrix(yaw: float) -> np.ndarray:
    """Takes vectors from the level frame with this heading to the world."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


class Attitude(NamedTuple):
    """Yaw, then pitch, then roll, each about the axis that the one before left."""

    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0

    @classmethod
    def from_quaternion(cls, x: float, y: float, z: float, w: float) -> "Attitude":
        """Any length but zero will do. A quaternion of zeros is no attitude, and gives NaN."""
        norm = x * x + y * y + z * z + w * w
        if not 0 < norm < math.inf:
            return cls(math.nan, math.nan, math.nan)
        return cls(
            math.atan2(2 * (w * x + y * z), norm - 2 * (x * x + y * y)),
            math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x) / norm))),
            math.atan2(2 * (w * z + x * y), norm - 2 * (y * y + z * z)),
        )

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> "Attitude":
        return cls(
            math.atan2(matrix[2, 1], matrix[2, 2]),
            math.atan2(-matrix[2, 0], math.hypot(matrix[2, 1], matrix[2, 2])),
            math.atan2(matrix[1, 0], matrix[0, 0]),
        )

    def quaternion(self) -> tuple[float, float, float, float]:
        """x, y, z, w."""
        cr, cp, cy = (math.cos(angle / 2) for angle in self)
        sr, sp, sy = (math.sin(angle / 2) for angle in self)
        return (
            cy * cp * sr - sy * sp * cr,
            cy * sp * cr + sy * cp * sr,
            sy * cp * cr - cy * sp * sr,
            cy * cp * cr + sy * sp * sr,
        )

    def matrix(self) -> np.ndarray:
        """Takes vectors from the body to the world."""
        cr, sr, cp, sp = math.cos(self.roll), math.sin(self.roll), math.cos(self.pitch), math.sin(self.pitch)
        tilt = np.array([[cp, sp * sr, sp * cr], [0.0, cr, -sr], [-sp, cp * sr, cp * cr]])
        return yaw_matrix(self.yaw) @ tilt
