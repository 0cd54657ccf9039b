"""What the human pilot asks for, by `teleop/cmd_vel` or by the sticks."""

import math
from collections.abc import Sequence

from gatepilot_core.state import HOVER, Command
from gatepilot_safety.limits import Sticks


class PilotInput:
    """Stamps are never compared with our clock: a ground station with a wrong one must still be obeyed."""

    def __init__(self) -> None:
        self._teleop = self._sticks = HOVER
        self._teleop_at = self._joy_at = -math.inf
        self._teleop_stamp = 0
        self._buttons: Sequence[int] = ()
        self._moved: set[int] = set()  # axes that have been seen off their end stops
        self._deflected = self._overruled = False

    def on_teleop(self, now: float, stamp_ns: int, command: Command, sticks: Sticks) -> bool:
        """True if it takes over. Zeros do so only when they begin, or an idle teleop node would undo every engage."""
        if stamp_ns and stamp_ns == self._teleop_stamp:
            return False
        self._notice_letting_go(now, sticks)
        begins = now - self._teleop_at > sticks.timeout
        self._teleop = command if command.is_finite() else HOVER
        self._teleop_at, self._teleop_stamp = now, stamp_ns
        return (begins or command != HOVER) and not self._overruled

    def on_joy(self, now: float, axes: Sequence[float], buttons: Sequence[int], sticks: Sticks) -> bool:
        """True if it takes over."""
        self._notice_letting_go(now, sticks)
        values, self._deflected = [], False
        for index in (sticks.forward_axis, sticks.left_axis, sticks.up_axis, sticks.yaw_axis):
            value = axes[index] if index < len(axes) and math.isfinite(axes[index]) else 0.0
            travel = max(min(abs(value), 1.0) - sticks.dead_zone, 0.0) / (1 - sticks.dead_zone)
            self._deflected |= travel > 0
            if travel < 1:
                self._moved.add(index)
            # A trigger rests at its end stop. Mapped by mistake, it must not fly off at full stick.
            values.append(math.copysign(travel, value) if index in self._moved else 0.0)
        forward, left, up, yaw = values
        self._sticks = Command(forward * sticks.speed, left * sticks.speed, up * sticks.speed, yaw * sticks.yaw_rate)
        self._joy_at, self._buttons = now, buttons
        return self._deflected and not self._overruled

    def overrule(self, now: float, sticks: Sticks) -> None:
        """A pilot who is steering must let go before taking over again, or a stuck stick would undo every stop."""
        self._overruled = self.is_steering(now, sticks)

    def command(self, now: float, sticks: Sticks) -> Command:
        """The sticks outrank teleop."""
        if self._holds_a_stick(now, sticks) and self._sticks != HOVER:
            return self._sticks
        return self._teleop if now - self._teleop_at <= sticks.timeout else HOVER

    def is_steering(self, now: float, sticks: Sticks) -> bool:
        return self._holds_a_stick(now, sticks) or self.command(now, sticks) != HOVER

    def allows_the_policy(self, now: float, sticks: Sticks) -> bool:
        """A joystick that has fallen silent counts as a released dead-man button."""
        button = sticks.dead_man_button
        return button < 0 or (now - self._joy_at <= sticks.timeout and any(self._buttons[button : button + 1]))

    def _notice_letting_go(self, now: float, sticks: Sticks) -> None:
        self._overruled &= self.is_steering(now, sticks)

    def _holds_a_stick(self, now: float, sticks: Sticks) -> bool:
        return self._deflected and now - self._joy_at <= sticks.timeout
