"""Floor, ceiling and geofence: no command may take the drone further than it can still stop in."""

import math
from collections import deque

from gatepilot_core.state import Command
from gatepilot_safety.limits import Limits
from gatepilot_safety.odometry import Fix
from gatepilot_safety.smoother import scaled

LONGEST_STEP_S = 0.1  # how long a command may stand before the next replaces it
MARGIN_M = 0.25  # kept from the geofence, for gusts and for the odometry's noise
HEIGHT_MARGIN_M = 0.05
RETURN_SPEED = 0.3  # m/s and rad/s, of the way back from a boundary
RETURN_COSINE = 0.5  # "back" is within 60° of straight in
HISTORY_S = 10.0  # longer than the greatest delays that Limits accepts

Triple = tuple[float, float, float]  # of speeds or distances, none of them negative
ACROSS, UP, DOWN = range(3)


class Fence:
    """The room ahead is the measured clearance, less the airframe's coasting, less the commands still on their way."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._recorded_at = 0.0
        self._standing = self._coasting = self._fastest = (0.0, 0.0, 0.0)  # commanded, measured, most of either since
        self._total = self._shown = (0.0, 0.0, 0.0)  # metres ever commanded, and those that the last fix shows
        self._history: deque[tuple[float, Triple]] = deque()

    def record(self, now: float, output: Command) -> None:
        """Books the command that has stood until now, and notes the one that replaces it."""
        dt, (across, up, down), total, fastest = now - self._recorded_at, self._standing, self._total, self._fastest
        self._total = total[ACROSS] + across * dt, total[UP] + up * dt, total[DOWN] + down * dt
        self._fastest = max(fastest[ACROSS], across), max(fastest[UP], up), max(fastest[DOWN], down)
        self._recorded_at, self._standing = now, _speeds(output.vx, output.vy, output.vz)
        self._history.append((now, self._total))
        self._forget_until(now - HISTORY_S)

    def on_fix(self, fix: Fix) -> None:
        self._forget_until(fix.time - self.limits.response.delay)
        self._coasting = self._fastest = _speeds(fix.vx, fix.vy, fix.vz)

    def restrain(self, command: Command, fix: Fix) -> tuple[Command, str]:
        """The command that is allowed, and which boundary changed it, if any."""
        fence, boundary = self.limits.fence, ""
        if (share := self._share_inside(command, fix)) < 1:
            command, boundary = scaled(command, share), "geofence"
        # A drone that has sunk or risen past a boundary is led back, but is never lifted off the ground.
        vz = command.vz
        if fix.z < fence.floor and not fix.is_at_ground_height():
            vz = max(vz, min(fence.floor - fix.z, RETURN_SPEED))
        elif fix.z > fence.ceiling:
            vz = min(vz, -min(fix.z - fence.ceiling, RETURN_SPEED))
        if vz > 0:
            vz = min(vz, self._vertical_limit(UP, fence.ceiling - fix.z))
        else:
            vz = max(vz, -self._vertical_limit(DOWN, fix.z - fence.floor))
        if vz == command.vz:
            return command, boundary
        return command._replace(vz=vz), "floor" if vz > command.vz else "ceiling"

    def _share_inside(self, command: Command, fix: Fix) -> float:
        """A turn can swing any velocity outwards, so the speed near an edge is limited in every direction."""
        limits, fence, speed = self.limits, self.limits.fence, math.hypot(command.vx, command.vy)
        braking = min(limits.vx.deceleration, limits.vy.deceleration), min(limits.vx.jerk, limits.vy.jerk)
        spent = MARGIN_M + self._committed(ACROSS, limits.response.lag)
        x, y = fence.centre_x - fix.x, fence.centre_y - fix.y
        clearances = (
            fence.radius - math.hypot(x, y),
            *(fix.x - fence.min_x, fence.max_x - fix.x),
            *(fix.y - fence.min_y, fence.max_y - fix.y),
        )
        if speed <= _stoppable(min(clearances) - spent, *braking):
            return 1.0
        course = fix.yaw + math.atan2(command.vy, command.vx)
        returning = RETURN_SPEED / max(speed, abs(command.yaw_rate))
        ways_in = math.atan2(y, x), 0.0, math.pi, math.pi / 2, -math.pi / 2
        return min(
            max(_stoppable(clearance - spent, *braking) / speed, returning * (math.cos(course - way) > RETURN_COSINE))
            for clearance, way in zip(clearances, ways_in, strict=True)
        )

    def _vertical_limit(self, direction: int, clearance: float) -> float:
        room = clearance - HEIGHT_MARGIN_M - self._committed(direction, self.limits.response.climb_lag)
        return _stoppable(room, self.limits.vz.deceleration, self.limits.vz.jerk)

    def _committed(self, direction: int, lag: float) -> float:
        """How far past the last fix the drone would get if the output fell to zero now."""
        braking = self.limits.response.braking
        # Above this speed the airframe brakes at its limit, and no longer as a first-order lag.
        excess = max(self._fastest[direction] - braking * lag, 0.0)
        unseen = self._total[direction] - self._shown[direction]
        return unseen + self._coasting[direction] * lag + excess * excess / (2 * braking)

    def _forget_until(self, time: float) -> None:
        while self._history and self._history[0][0] <= time:
            self._shown = self._history.popleft()[1]


def _speeds(vx: float, vy: float, vz: float) -> Triple:
    return math.hypot(vx, vy), max(vz, 0.0), max(-vz, 0.0)


def _stoppable(room: float, deceleration: float, jerk: float) -> float:
    """The speed from which the output comes to rest within `room`."""
    reaction = deceleration * (LONGEST_STEP_S + deceleration / jerk)
    return math.sqrt(reaction * reaction + 2 * deceleration * max(room, 0.0)) - reaction
