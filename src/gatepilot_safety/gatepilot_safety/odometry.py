"""Watches the odometry for silence, lateness, nonsense and jumps."""

import math
from typing import NamedTuple

from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_safety.limits import Faults
from gatepilot_safety.stream import Stream

ABSURD = 1e8  # no position or velocity is this large, and its square is still finite
UNSEEN_ACCELERATION = 10.0  # m/s², which may have acted between two messages
STAMP_ERROR_S = 0.1  # how wrong the time between two messages may be
MOVING = 0.3  # m/s and rad/s, well above the odometry's noise
COMMANDED = 0.1  # m/s and rad/s, enough to move the picture
GROUND_M = 0.15


class Fix(NamedTuple):
    """A DroneState in plain floats, with the time at which it was measured."""

    time: float
    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float
    yaw: float

    def is_at_ground_height(self) -> bool:
        return self.z < GROUND_M


class OdometryWatch:
    def __init__(self) -> None:
        self.fix: Fix | None = None
        self.jumped = False  # the last message did
        self.moving_for = 0.0
        self._state: DroneState | None = None
        self._stream = Stream()
        self._finite = True

    def update(self, now: float, clock_ns: int, state: DroneState, sent: Command, faults: Faults) -> Fix | None:
        """The new fix, or None for a message that cannot be used."""
        values = (*state.position.tolist(), *state.velocity.tolist(), state.attitude.yaw)
        self._finite = math.hypot(*values, state.yaw_rate) < ABSURD
        if not self._finite or not self._stream.accept(now, clock_ns, state.stamp_ns, faults.max_delay):
            return None
        fix = Fix(now - self._stream.delay, *values)
        before, self.fix, self._state = self.fix or fix, fix, state
        dt = fix.time - before.time
        unexplained = math.hypot(
            fix.x - before.x - (fix.vx + before.vx) * dt / 2,
            fix.y - before.y - (fix.vy + before.vy) * dt / 2,
            fix.z - before.z - (fix.vz + before.vz) * dt / 2,
        )
        speed = math.hypot(fix.vx, fix.vy, fix.vz)
        self.jumped = unexplained > faults.odometry_jump + speed * STAMP_ERROR_S + UNSEEN_ACCELERATION * dt * dt / 4
        moving = math.hypot(speed, state.yaw_rate) > MOVING or math.hypot(*sent) > COMMANDED
        self.moving_for = self.moving_for + dt if moving else 0.0
        return fix

    def fault(self, now: float, faults: Faults) -> str:
        if not self._finite:
            return "odometry is not finite"
        if now - self._stream.heard <= faults.odometry_timeout:
            return ""
        if self._stream.delay > faults.max_delay:
            return "odometry is stale by its stamps: late, repeated, or on a clock behind ours"
        return "odometry is stale" if self.fix else "no odometry yet"

    def velocity(self, now: float, faults: Faults) -> Command:
        """As last measured, or a hover where that is not known."""
        return self._state.as_command() if self._state and not self.fault(now, faults) else HOVER
