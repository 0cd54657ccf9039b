"""What the drone does when it knows of no gate: it stops, looks around, and then hovers."""

import math

from gatepilot_core.geometry import wrap_angle
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_inference.tracking.route import Route

YAW_RATE = 1.6
GLANCE = math.radians(65)
CLEAR_OF_THE_GATE = 0.8  # metres beyond it
SETTLE_S = 0.25  # a gate that is in view is confirmed in less
GIVE_UP_S = 20.0  # even if the drone will not turn, as when it is not engaged


class Search:
    """Glances the way that the course was bending, then the other way, and goes on round to where it began."""

    def __init__(self, state: DroneState, route: Route, now: float) -> None:
        self._side = 1.0 if route.bend > 0 else -1.0
        self._began = now + (0 if route.exit else SETTLE_S)
        self._yaw, self._turned = state.attitude.yaw, 0.0
        self._glanced = self.over = False

    def command(self, state: DroneState, route: Route, now: float) -> Command:
        self._turned += self._side * wrap_angle(state.attitude.yaw - self._yaw)
        self._yaw = state.attitude.yaw
        self._glanced |= self._turned > GLANCE
        if self._turned < -GLANCE:
            route.exit = None  # nothing lies on from the last gate, so any gate will do
        self.over |= self._turned < -math.tau or now - self._began > GIVE_UP_S
        if self.over or now < self._began:
            return HOVER
        onward = 0j
        if route.exit and abs(complex(*state.position[:2]) - route.exit.place) < CLEAR_OF_THE_GATE:
            onward = route.exit.through * math.e ** (-1j * self._yaw)
        return Command(onward.real, onward.imag, 0.0, YAW_RATE * (-self._side if self._glanced else self._side))
