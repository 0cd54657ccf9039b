"""One axis of the output, which follows a target within its acceleration, deceleration and jerk limits."""

import math

from gatepilot_safety.limits import AxisLimits

ARRIVED = 1e-9  # the approach converges quadratically but never ends by itself


class Axis:
    """Acceleration is a step's change of velocity over its length, and jerk is the same of acceleration.

    The limits hold for any sequence of step lengths, and a target that can be reached is never overshot.
    """

    def __init__(self, limits: AxisLimits) -> None:
        self.limits = limits
        self.start(0.0)

    def start(self, velocity: float) -> None:
        self.velocity = self.reach = velocity  # reach: the furthest from zero that it is already bound to go
        self._acceleration = 0.0
        self._jerk = self.limits.jerk

    def is_still(self) -> bool:
        return self.velocity == self._acceleration == 0

    def step(self, target: float, dt: float) -> None:
        limits, velocity, before = self.limits, self.velocity, self._acceleration
        if limits.jerk >= self._jerk or before == 0:
            self._jerk = limits.jerk
        jerk = self._jerk
        change = jerk * dt
        if limits.jerk < jerk:
            target = velocity  # level off under the old limit first: the new one would overshoot
        error = target - velocity
        if abs(error) < ARRIVED and abs(before) <= change:
            self.velocity, self._acceleration = target, 0.0
        else:
            # The most from which the acceleration can still ease off to zero by the target.
            wanted = math.sqrt(change * change + 2 * jerk * abs(error)) - change
            most = limits.acceleration
            if error * velocity < 0:
                # By the time that the velocity changes sign, braking must have eased to the acceleration limit.
                easing = math.sqrt(change * change + most * most + 2 * jerk * abs(velocity)) - change
                most = min(limits.deceleration, max(most, easing))
            wanted = math.copysign(min(wanted, most), error)
            self._acceleration = min(max(wanted, before - change), before + change)
            self.velocity += self._acceleration * dt
        levelled = self.velocity + self._acceleration * abs(self._acceleration) / (2 * jerk)
        self.reach = max(abs(self.velocity), abs(levelled))
