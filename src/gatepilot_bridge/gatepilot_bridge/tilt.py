"""Velocity commands for a drone that takes tilt.

Odometry may come five times a second, and late. So the loop is closed on a prediction: the last measurement, carried
forward to the present through the tilts sent since. What each new measurement shows that the prediction missed is
put down to wind and trim, and cancelled. Level vectors are complex numbers, x + iy, in the odometry's world frame.
"""

import cmath
import math
from collections import deque

from gatepilot_bridge.airframe import within
from gatepilot_bridge.profile import TiltSettings
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import GRAVITY
from gatepilot_core.state import HOVER, Command, DroneState

LEVEL = (0.0, 0.0)
_STALE = nanoseconds(0.7)  # from this age of odometry on it brakes by the prediction alone
_LOST = nanoseconds(2.5)  # and from this one on it stays level
_IDLE = nanoseconds(0.3)
_LEARNING_RATE = 1.0  # 1/s
_LOOK_AHEAD = 0.75  # of the lag; less overshoots, and more is slower
_MAX_DISTURBANCE = 2.5  # m/s²


def _capped(vector: complex, length: float) -> complex:
    return vector if abs(vector) <= length else vector * length / abs(vector)


class TiltController:
    def __init__(self, settings: TiltSettings) -> None:
        self._settings = settings
        self._measured: DroneState | None = None
        self._thrust = 0j  # the acceleration from tilt, at the time of the measurement
        self._disturbance = 0j
        self._sent: deque[tuple[int, complex]] = deque(maxlen=1024)

    def observe(self, measured: DroneState) -> None:
        stamp, previous = measured.stamp_ns, self._measured
        steering = self._sent and self._sent[0][0] <= stamp < self._sent[-1][0] + _IDLE
        if previous is not None and steering and within(stamp, previous.stamp_ns, _STALE):
            predicted, self._thrust = self._predict(previous, stamp)
            missed = complex(*measured.velocity[:2]) - predicted
            self._disturbance = _capped(self._disturbance + _LEARNING_RATE * missed, _MAX_DISTURBANCE)
        else:
            up = measured.attitude.matrix()[:, 2]
            self._thrust, self._disturbance = GRAVITY * complex(up[0], up[1]) / max(up[2], 0.5), 0j
        self._measured = measured
        while len(self._sent) > 1 and self._sent[1][0] <= stamp:
            self._sent.popleft()

    def steer(self, now: int, command: Command) -> tuple[float, float]:
        """The forward and the leftward tilt, in radians."""
        measured, settings = self._measured, self._settings
        if self._sent and not within(now, self._sent[-1][0], _IDLE):
            self._sent.clear()
        if measured is None or not within(now, measured.stamp_ns, _LOST):
            return LEVEL
        if not within(now, measured.stamp_ns, _STALE):
            command = HOVER
        heading = cmath.rect(1, measured.attitude.yaw + command.yaw_rate * (now - measured.stamp_ns) / SECOND)
        velocity, thrust = self._predict(measured, now)
        # A tilt takes a while to come, so both the velocity and its target are taken as they will be by then.
        ahead_s = _LOOK_AHEAD * settings.lag_s
        soon = velocity + ahead_s * (thrust + self._disturbance - settings.drag * velocity)
        wanted = complex(command.vx, command.vy) * heading * cmath.rect(1, command.yaw_rate * ahead_s)
        turning = 1j * command.yaw_rate * wanted
        asked = settings.gain * (wanted - soon) + settings.drag * wanted + turning - self._disturbance
        asked = _capped(asked, GRAVITY * math.tan(math.radians(settings.max_deg)))
        self._sent.append((now, asked))
        lean = asked / heading / GRAVITY
        forward = math.atan(lean.real)
        return forward, math.atan(lean.imag * math.cos(forward))

    def _predict(self, measured: DroneState, until: int) -> tuple[complex, complex]:
        velocity, thrust, time = complex(*measured.velocity[:2]), self._thrust, measured.stamp_ns
        asked, lag = thrust, self._settings.lag_s
        for sent_at, following in (*self._sent, (until, 0j)):
            if (dt := (min(sent_at, until) - time) / SECOND) > 0:
                taken_up = (asked - thrust) * -math.expm1(-dt / lag)
                velocity += (asked + self._disturbance - self._settings.drag * velocity) * dt - lag * taken_up
                thrust, time = thrust + taken_up, min(sent_at, until)
            asked = following
        return velocity, thrust
