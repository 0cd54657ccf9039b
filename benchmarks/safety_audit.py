"""Checks a stream of commands against the limits, by differences and with none of the filter's code."""

import math

from gatepilot_core.clock import SECOND
from gatepilot_core.state import HOVER

SLACK = 1e-6  # m/s, for rounding


class Audit:
    def __init__(self, limits):
        self.limits = limits
        self.violations = []
        self._last = None  # time, command and the acceleration that led to it

    def fell_silent(self):
        if self._last and self._last[1] != HOVER:
            self.violations.append(f"fell silent at {self._last[1]}")
        self._last = None

    def sent(self, now_ns, command):
        self._expect(math.hypot(*command[:3]) <= self.limits.speed + SLACK, "speed", command)
        for velocity, axis in zip(command, self.limits.axes(), strict=True):
            self._expect(axis.min - SLACK <= velocity <= axis.max + SLACK, "velocity", command)
        if self._last is None:
            self._last = now_ns, command, (None,) * 4
            return
        then_ns, before, accelerations = self._last
        dt = (now_ns - then_ns) / SECOND
        changes = [new - old for new, old in zip(command, before, strict=True)]
        for velocity, change, was, axis in zip(command, changes, accelerations, self.limits.axes(), strict=True):
            rate = axis.acceleration if change * velocity > 0 else axis.deceleration
            self._expect(abs(change) <= rate * dt + SLACK, "acceleration", command)
            self._expect(was is None or abs(change - was * dt) <= axis.jerk * dt * dt + SLACK, "jerk", command)
        self._last = now_ns, command, [change / dt for change in changes] if dt else accelerations

    def _expect(self, holds, limit, command):
        if not holds:
            self.violations.append(f"{limit} at {command}")
