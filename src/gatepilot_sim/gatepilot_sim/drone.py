"""A quadrotor under its own velocity controller. It lags, and tilts to accelerate."""

import math
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from gatepilot_core.geometry import GRAVITY, Attitude, wrap_angle
from gatepilot_core.parameters import Parameters
from gatepilot_core.state import Command, DroneState


class Dynamics(Parameters):
    velocity_lag_s: float = Field(0.3, ge=0.1, le=2, description="Time constant of the horizontal velocity loop.")
    climb_lag_s: float = Field(0.3, ge=0.1, le=2, description="Time constant of the climb rate.")
    tilt_lag_s: float = Field(0.1, ge=0.03, le=1, description="Time constant of roll and pitch.")
    yaw_lag_s: float = Field(0.1, ge=0.03, le=1, description="Time constant of the yaw rate.")
    max_tilt_deg: float = Field(35.0, gt=0, le=60, description="The most that it tilts.")
    max_climb_rate: float = Field(4.0, gt=0, description="Up or down, in m/s.")
    max_climb_acceleration: float = Field(5.0, gt=0, description="Up or down, in m/s².")
    max_yaw_rate: float = Field(2.6, gt=0, description="In rad/s.")
    drag: float = Field(0.3, ge=0, le=2, description="Deceleration for each m/s of speed, in 1/s.")
    delay_s: float = Field(0.02, ge=0, le=1, description="From a command being sent to its taking effect.")

    @property
    def max_push(self) -> float:
        return GRAVITY * math.tan(math.radians(self.max_tilt_deg))


class Motion(NamedTuple):
    """Horizontal vectors are complex numbers, x + iy, in the world frame.

    The functions below use nothing but arithmetic, so that they move one drone made of floats or, for training,
    a batch of them made of tensors.
    """

    place: Any
    velocity: Any
    push: Any  # the acceleration that the tilt gives
    height: Any
    climb: Any
    yaw: Any
    yaw_rate: Any


def turn(angle: Any) -> Any:
    """Multiplying a horizontal vector by this turns it anticlockwise."""
    return math.e ** (1j * angle)


def clamp(value: Any, most: Any) -> Any:
    """Shortens a number or a horizontal vector to at most this length."""
    length = abs(value)
    return value * (2 * most / (length + most + abs(length - most)))


def push_for(motion: Motion, velocity: Any, dynamics: Any) -> Any:
    """The velocity controller. Its input and its output are in the command frame."""
    measured = motion.velocity * turn(-motion.yaw)
    return (velocity - measured) / dynamics.velocity_lag_s + dynamics.drag * measured


def advance(motion: Motion, push: Any, climb: Any, yaw_rate: Any, dynamics: Any, dt: float) -> Motion:
    def follow(value: Any, target: Any, lag: Any) -> Any:
        return value + (target - value) * (dt / (lag + dt / 2))

    push = follow(motion.push, clamp(push, dynamics.max_push) * turn(motion.yaw), dynamics.tilt_lag_s)
    velocity = motion.velocity + ((push + motion.push) / 2 - dynamics.drag * motion.velocity) * dt
    climb = follow(motion.climb, clamp(climb, dynamics.max_climb_rate), dynamics.climb_lag_s)
    climb = motion.climb + clamp(climb - motion.climb, dynamics.max_climb_acceleration * dt)
    yaw_rate = follow(motion.yaw_rate, clamp(yaw_rate, dynamics.max_yaw_rate), dynamics.yaw_lag_s)
    return Motion(
        motion.place + (motion.velocity + velocity) * (dt / 2),
        velocity,
        push,
        motion.height + (motion.climb + climb) * (dt / 2),
        climb,
        motion.yaw + (motion.yaw_rate + yaw_rate) * (dt / 2),
        yaw_rate,
    )


class Quadrotor:
    """One drone in free air. Commands act at once: the delay and the ground belong to `Simulation`."""

    def __init__(self, dynamics: Dynamics, position: Any = (0.0, 0.0, 0.0), yaw: float = 0.0) -> None:
        x, y, z = map(float, position)
        self.dynamics = dynamics
        self.motion = Motion(complex(x, y), 0j, 0j, z, 0.0, yaw, 0.0)

    def step(self, command: Command, dt: float) -> None:
        push = push_for(self.motion, complex(command.vx, command.vy), self.dynamics)
        self.motion = advance(self.motion, push, command.vz, command.yaw_rate, self.dynamics, dt)

    def step_tilt(self, roll: float, pitch: float, climb_rate: float, yaw_rate: float, dt: float) -> None:
        """Positive roll moves it right and positive pitch forward, as REP-103 has it."""
        push = GRAVITY * complex(math.tan(pitch), -math.tan(roll) / math.cos(pitch))
        self.motion = advance(self.motion, push, climb_rate, yaw_rate, self.dynamics, dt)

    @property
    def position(self) -> np.ndarray:
        return np.array([self.motion.place.real, self.motion.place.imag, self.motion.height])

    def state(self, stamp_ns: int = 0) -> DroneState:
        motion = self.motion
        push = motion.push * turn(-motion.yaw)
        pitch = math.atan2(push.real, GRAVITY)
        attitude = Attitude(math.atan2(-push.imag * math.cos(pitch), GRAVITY), pitch, wrap_angle(motion.yaw))
        velocity = np.array([motion.velocity.real, motion.velocity.imag, motion.climb])
        return DroneState(stamp_ns, self.position, attitude, velocity, motion.yaw_rate)
