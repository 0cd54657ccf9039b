"""The stages of a landing: brake, descend, touch down."""

import math

from gatepilot_core.state import Command
from gatepilot_safety.odometry import Fix

SLOW = 0.75  # m/s over the ground; any faster, and a low drone would touch down skidding
LONGEST_BRAKING_S = 4.0  # so that neither wind nor bad odometry can keep the drone up
TOUCHDOWN_S = 2.0  # of descending at ground height, after which a drone that reports no state counts as landed


class Landing:
    def __init__(self, now: float) -> None:
        self._began = self._aloft_at = now
        self.descending = False

    def update(self, now: float, fix: Fix | None, sent: Command) -> None:
        speed = max(math.hypot(sent.vx, sent.vy), math.hypot(fix.vx, fix.vy) if fix else 0)
        if not (self.descending and fix and fix.is_at_ground_height()):
            self._aloft_at = now
        self.descending |= speed <= SLOW or now - self._began >= LONGEST_BRAKING_S

    def has_touched_down(self, now: float) -> bool:
        return now - self._aloft_at >= TOUCHDOWN_S
