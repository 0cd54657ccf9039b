"""The state of a drone whose driver reports none, judged from its height and climb rate."""

from gatepilot_bridge.airframe import within
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.state import DroneState

_AIRBORNE_M = 0.3
_DOWN_M = 0.1
_DOWN_AFTER_LANDING_M = 0.6  # a height that is the integral of a velocity has drifted by then
_STILL = 0.15  # m/s
_SETTLING = nanoseconds(1.5)
_LONGEST_CLIMB = 5 * SECOND


class InferredState:
    def __init__(self) -> None:
        self.state = AirframeState.DISCONNECTED
        self.just_landed = False
        self._changed_at = self._moving_at = 0

    def observe(self, measured: DroneState, landing: bool) -> None:
        now, height, before = measured.stamp_ns, measured.position[2], self.state
        still = abs(measured.velocity[2]) < _STILL
        if not still or height > (_DOWN_AFTER_LANDING_M if landing else _DOWN_M):
            self._moving_at = now
        if before in (AirframeState.DISCONNECTED, AirframeState.LANDED):
            climbing = before == AirframeState.LANDED and not still
            aloft = AirframeState.TAKING_OFF if climbing else AirframeState.FLYING
            self.state = aloft if height > _AIRBORNE_M and not self.just_landed else AirframeState.LANDED
        elif not within(now, self._moving_at, _SETTLING):
            self.state = AirframeState.LANDED
        elif before == AirframeState.TAKING_OFF and (still or not within(now, self._changed_at, _LONGEST_CLIMB)):
            self.state = AirframeState.FLYING
        if self.state != before:
            self._changed_at = now
        self.just_landed = before == AirframeState.FLYING and self.state == AirframeState.LANDED
