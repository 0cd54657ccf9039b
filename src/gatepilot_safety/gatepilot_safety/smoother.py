"""From any finite command to a smooth one inside the limits."""

import math

from gatepilot_core.state import HOVER, Command
from gatepilot_safety.axis import Axis
from gatepilot_safety.limits import Limits


def scaled(command: Command, factor: float) -> Command:
    vx, vy, vz, yaw_rate = command
    return Command(vx * factor, vy * factor, vz * factor, yaw_rate * factor)


class Smoother:
    def __init__(self, limits: Limits) -> None:
        self._axes = [Axis(axis) for axis in limits.axes()]
        self._limits = limits
        self.output = self._aim = HOVER

    def set_limits(self, limits: Limits) -> None:
        """The output moves inside tighter limits as it would to any other target."""
        self._limits = limits
        for axis, axis_limits in zip(self._axes, limits.axes(), strict=True):
            axis.limits = axis_limits
        self._aim = self.fit(self._aim)

    def start(self, measured: Command) -> None:
        self.output = self._aim = self.fit(measured)
        for axis, velocity in zip(self._axes, self.output, strict=True):
            axis.start(velocity)

    def is_still(self) -> bool:
        return all(axis.is_still() for axis in self._axes)

    def fit(self, command: Command) -> Command:
        """Scales all four axes alike until each is inside its limits, so that the path keeps its shape."""
        values, factor = [], 1.0
        for value, axis in zip(command, self._axes, strict=True):
            limits = axis.limits
            bound = limits.max if value > 0 else limits.min
            if bound == 0 or abs(value) <= limits.deadband:  # a forbidden direction must not stop the other axes
                value = 0.0
            else:
                factor = min(factor, bound / value)
            values.append(value)
        fitted = scaled(Command(*values), factor)
        speed = math.hypot(fitted.vx, fitted.vy, fitted.vz)
        return scaled(fitted, self._limits.speed / speed) if speed > self._limits.speed else fitted

    def calm(self, command: Command, dt: float) -> Command:
        """A low-pass filter whose time constant shrinks as the change grows: jitter is slowed and manoeuvres pass."""
        smoothing, aim = self._limits.smoothing, self._aim
        size = math.dist(command, aim) / smoothing.jitter
        lag = smoothing.time / (1 + size * size)
        blend = dt / (dt + lag) if lag else 1.0
        if smoothing.keep_direction:
            for new, old, axis in zip(command, aim, self._axes, strict=True):
                if new != old:
                    rate = axis.limits.deceleration if (new - old) * old < 0 else axis.limits.acceleration
                    blend = min(blend, rate * dt / abs(new - old))
        self._aim = Command(*[old + blend * (new - old) for new, old in zip(command, aim, strict=True)])
        return self._aim

    def forget_aim(self) -> None:
        """The next `calm` goes on from the output."""
        self._aim = self.fit(self.output)

    def step(self, target: Command, dt: float) -> None:
        """`target` must be inside the limits already."""
        x, y, z, yaw = self._axes
        # Axes arrive at different times, so each may only use the part of the speed limit that the others leave.
        for axis, value, one, other in ((z, target.vz, x, y), (x, target.vx, y, z), (y, target.vy, z, x)):
            left = self._limits.speed**2 - one.reach**2 - other.reach**2
            room = math.sqrt(max(left, axis.reach**2))
            axis.step(min(max(value, -room), room), dt)
        yaw.step(target.yaw_rate, dt)
        self.output = Command(x.velocity, y.velocity, z.velocity, yaw.velocity)
