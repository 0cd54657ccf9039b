"""Floor, ceiling and geofence: no command may take the drone further than it can still stop in."""

import math
from collections import deque

from gatepilot_core.state import HOVER, Command
from gatepilot_safety.limits import Limits
from gatepilot_safety.odometry import Fix
from gatepilot_safety.smoother import scaled

LONGEST_STEP_S = 0.1  # how long a command may stand before the next replaces it
MARGIN_M = 0.25  # kept from the geofence, for gusts and for the odometry's noise
RETURN_SPEED = 0.3  # m/s and rad/s, always allowed away from the geofence
RETURN_COSINE = 0.5  # "away" is within 60° of straight in
HISTORY_S = 10.0  # longer than the greatest delays that Limits accepts


class Fence:
    """The room ahead is the measured clearance, less the airframe's coasting, less the commands still on their way."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._sent: deque[tuple[float, float, float, float]] = deque()  # time, then totals as below
        self._totals = self._measured = (0.0, 0.0, 0.0)  # metres ever commanded: across, up, down
        self._fastest = (0.0, 0.0, 0.0)  # the same three, as the greatest speeds since the last fix
        self._standing = HOVER

    def record(self, now: float, dt: float, output: Command) -> None:
        """Books the command that has stood for the last `dt`, and notes the one that replaces it."""
        speeds = _speeds(self._standing.vx, self._standing.vy, self._standing.vz)
        across, up, down = self._totals
        self._totals = (across + speeds[0] * dt, up + speeds[1] * dt, down + speeds[2] * dt)
        self._fastest = tuple(map(max, self._fastest, speeds))  # type: ignore[assignment]
        self._standing = output
        self._sent.append((now, *self._totals))
        self._settle(now - HISTORY_S)

    def on_fix(self, fix: Fix) -> None:
        self._settle(fix.time - self.limits.response.delay)
        self._fastest = _speeds(fix.vx, fix.vy, fix.vz)

    def restrain(self, command: Command, fix: Fix) -> tuple[Command, str]:
        """The command that is allowed, and which boundary reduced it, if any."""
        limits, boundary = self.limits, ""
        fence, response = limits.fence, limits.response
        coasting = _speeds(fix.vx, fix.vy, fix.vz)
        if speed := math.hypot(command.vx, command.vy):
            clearance, inward = self._nearest_edge(fix)
            room = clearance - MARGIN_M - self._committed(0, coasting[0], response.lag)
            deceleration = min(limits.vx.deceleration, limits.vy.deceleration)
            allowed = _stoppable(room, deceleration, min(limits.vx.jerk, limits.vy.jerk))
            if speed > allowed:
                # The same speed limit holds in every direction, since a turn can swing any velocity outwards.
                factor, boundary = allowed / speed, "geofence"
                if math.cos(fix.yaw + math.atan2(command.vy, command.vx) - inward) > RETURN_COSINE:
                    factor = max(factor, RETURN_SPEED / max(speed, abs(command.yaw_rate), RETURN_SPEED))
                command = scaled(command, factor)
        if command.vz > 0:
            edge, room = "ceiling", fence.ceiling - fix.z - self._committed(1, coasting[1], response.climb_lag)
        else:
            edge, room = "floor", fix.z - fence.floor - self._committed(2, coasting[2], response.climb_lag)
        allowed = _stoppable(room, limits.vz.deceleration, limits.vz.jerk)
        if abs(command.vz) > allowed:
            command, boundary = command._replace(vz=math.copysign(allowed, command.vz)), edge
        return command, boundary

    def _settle(self, time: float) -> None:
        """Commands up to this time show in the measured position."""
        while self._sent and self._sent[0][0] <= time:
            self._measured = self._sent.popleft()[1:]

    def _committed(self, direction: int, speed: float, lag: float) -> float:
        braking = self.limits.response.braking
        # Above this speed the airframe brakes at its limit, and no longer as a first-order lag.
        excess = max(self._fastest[direction] - braking * lag, 0.0)
        return self._totals[direction] - self._measured[direction] + speed * lag + excess * excess / (2 * braking)

    def _nearest_edge(self, fix: Fix) -> tuple[float, float]:
        """The distance to it, negative outside, and the heading that leads away from it."""
        fence = self.limits.fence
        x, y = fence.centre_x - fix.x, fence.centre_y - fix.y
        return min(
            (fence.radius - math.hypot(x, y), math.atan2(y, x)),
            (fix.x - fence.min_x, 0.0),
            (fence.max_x - fix.x, math.pi),
            (fix.y - fence.min_y, math.pi / 2),
            (fence.max_y - fix.y, -math.pi / 2),
        )


def _speeds(vx: float, vy: float, vz: float) -> tuple[float, float, float]:
    return math.hypot(vx, vy), max(vz, 0.0), max(-vz, 0.0)


def _stoppable(room: float, deceleration: float, jerk: float) -> float:
    """The speed from which the output comes to rest within `room`."""
    reaction = deceleration * (LONGEST_STEP_S + deceleration / jerk)
    return math.sqrt(reaction * reaction + 2 * deceleration * max(room, 0.0)) - reaction
