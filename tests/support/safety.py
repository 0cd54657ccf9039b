"""A safety filter on a bench, with sensors that can be switched off one by one."""

import numpy as np

from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import Command, DroneState
from gatepilot_safety.filter import SafetyFilter
from gatepilot_safety.limits import Limits

FORWARD = Command(1.0)
STEP_NS = SECOND // 20


def limits(**changes):
    """The defaults with changes, in whose names `__` stands for a dot."""
    return Limits().changed({name.replace("__", "."): value for name, value in changes.items()})


def drone(stamp_ns, position=(0, 0, 2), velocity=(0, 0, 0), yaw=0.0, yaw_rate=0.0):
    return DroneState(stamp_ns, np.array(position, float), Attitude(yaw=yaw), np.array(velocity, float), yaw_rate)


class Bench:
    """The drone stays where it is put, so that a test sees the filter alone."""

    def __init__(self, settings=None, start_ns=100 * SECOND, **options):
        self.filter = SafetyFilter(settings or Limits(), **options)
        self.now, self.sent = start_ns, []
        self.command, self.position, self.velocity = FORWARD, (0, 0, 2), (0, 0, 0)
        self.frames = self.odometry = self.gates = True
        self.teleop = self.joy = None

    def run(self, seconds=0.05):
        """Returns the last command that was sent in that time, if any."""
        self.sent, safety = [], self.filter
        for _ in range(nanoseconds(seconds) // STEP_NS):
            self.now += STEP_NS
            stamp_ns = self.now + safety.clock_offset_ns
            if self.odometry:
                safety.on_odometry(self.now, drone(stamp_ns, self.position, self.velocity))
            if self.gates:
                safety.on_gate(self.now)
            if self.teleop:
                self._keep(safety.on_teleop(self.now, stamp_ns, self.teleop))
            if self.joy:
                self._keep(safety.on_joy(self.now, *self.joy))
            self._keep(safety.on_policy(self.now, stamp_ns, self.command) if self.frames else safety.tick(self.now))
        return self.sent[-1] if self.sent else None

    def engage(self):
        return self.filter.engage(self.now)

    def fly(self, seconds=1.5):
        self.run()
        assert self.engage() == (True, "flying: engaged")
        self.run(seconds)
        return self

    @property
    def state(self):
        return self.filter.state

    def _keep(self, command):
        if command is not None:
            self.sent.append(command)
