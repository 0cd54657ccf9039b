"""Recent odometry, so that each frame can be given the state in which it was taken."""

import bisect
from collections import deque

from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import Attitude, wrap_angle
from gatepilot_core.state import DroneState

KEPT = 256
SAME_CLOCK_NS = SECOND  # stamps further apart than this cannot be compared, and the newest state has to do
FURTHEST_AHEAD_NS = nanoseconds(0.4)


class OdometryHistory:
    def __init__(self) -> None:
        self._states: deque[DroneState] = deque(maxlen=KEPT)

    @property
    def newest(self) -> DroneState | None:
        return self._states[-1] if self._states else None

    def add(self, state: DroneState) -> None:
        if self._states and state.stamp_ns <= self._states[-1].stamp_ns:
            if state.stamp_ns == self._states[-1].stamp_ns:
                self._states.pop()
            else:
                self._states.clear()
        self._states.append(state)

    def clear(self) -> None:
        self._states.clear()

    def at(self, stamp_ns: int) -> DroneState | None:
        states, newest = self._states, self.newest
        if newest is None or stamp_ns == newest.stamp_ns or abs(stamp_ns - newest.stamp_ns) > SAME_CLOCK_NS:
            return newest
        if stamp_ns > newest.stamp_ns:
            ahead = min(stamp_ns - newest.stamp_ns, FURTHEST_AHEAD_NS) / SECOND
            attitude = newest.attitude._replace(yaw=newest.attitude.yaw + newest.yaw_rate * ahead)
            return DroneState(
                stamp_ns, newest.position + newest.velocity * ahead, attitude, newest.velocity, newest.yaw_rate
            )
        index = bisect.bisect_right(states, stamp_ns, key=lambda state: state.stamp_ns)
        return _between(states[index - 1], states[index], stamp_ns) if index else states[0]


def _between(before: DroneState, after: DroneState, stamp_ns: int) -> DroneState:
    share = (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
    return DroneState(
        stamp_ns,
        before.position + share * (after.position - before.position),
        Attitude(*(a + share * wrap_angle(b - a) for a, b in zip(before.attitude, after.attitude, strict=True))),
        before.velocity + share * (after.velocity - before.velocity),
        before.yaw_rate + share * (after.yaw_rate - before.yaw_rate),
    )
