"""What the M100's flight data says. Items may come in any grouping, so the newest of each is kept."""

from typing import Any

import numpy as np

from gatepilot_bridge.airframe import within
from gatepilot_bridge.clocks import DeviceClock
from gatepilot_bridge.m100 import messages
from gatepilot_bridge.odometry import DeadReckoning, flipped
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import DroneState

GOOD_GPS = 3  # the least health at which the M100 follows velocities
_SILENCE = nanoseconds(0.5)


class Telemetry:
    def __init__(self) -> None:
        self.status = self.gps_health = 0
        self.in_f_mode = self.app_in_control = self.has_velocity = False
        self.battery: int | None = None
        self._items: dict[str, tuple[Any, ...]] = {}
        self._heard_at: dict[str, int] = {}
        self._clock = DeviceClock()
        self._reckoning = DeadReckoning()

    def is_live(self, now: int) -> bool:
        return all(within(now, self._heard_at.get(name), _SILENCE) for name in ("status", "remote"))

    def add(self, now: int, data: bytes) -> DroneState | None:
        """Odometry, if this frame has a velocity that can be trusted."""
        new = messages.decode_flight_data(data)
        comparable = "time" in new and within(now, self._heard_at.get("time"), _SILENCE)
        if comparable and new["time"][0] < self._items["time"][0]:
            return None  # out of order
        self._items |= new
        self._heard_at |= dict.fromkeys(new, now)
        if "status" in new:
            self.status = new["status"][0]
        if "remote" in new:
            self.in_f_mode = new["remote"][4] > messages.MODE_F / 2
        if "device" in new:
            self.app_in_control = new["device"][1] & 7 == messages.MOBILE_APP
        if "battery" in new and new["battery"][0] <= 100:
            self.battery = new["battery"][0]
        if "velocity" not in new or not {"quaternion", "position"} <= self._items.keys():
            return None
        north, east, up, validity = new["velocity"]
        *_, height, self.gps_health = self._items["position"]
        self.has_velocity = bool(validity & 1) and self.gps_health >= GOOD_GPS
        if not self.has_velocity:
            return None
        stamp = self._clock.observe(new["time"][0] * SECOND // messages.TICKS_A_SECOND, now) if "time" in new else now
        w, x, y, z = self._items["quaternion"]
        attitude = flipped(Attitude.from_quaternion(x, y, z, w))
        return self._reckoning.add(stamp, attitude, np.array([north, -east, up]), height)
