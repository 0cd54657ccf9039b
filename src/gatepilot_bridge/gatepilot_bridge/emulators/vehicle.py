"""What an emulator needs of the drone behind it."""

from typing import Protocol

import numpy as np

from gatepilot_core.airframe import AirframeState
from gatepilot_core.state import Command, DroneState


class Vehicle(Protocol):
    """Axes are REP-103's, in a world whose x is north."""

    airframe_state: AirframeState

    def advance(self, command: Command, dt: float) -> None: ...

    def advance_tilt(self, roll: float, pitch: float, climb_rate: float, yaw_rate: float, dt: float) -> None: ...

    def takeoff(self) -> None: ...

    def land(self) -> None: ...

    def cut_motors(self) -> None: ...

    def frame(self) -> np.ndarray: ...

    def odometry(self, stamp_ns: int) -> DroneState: ...


class Ticker:
    """Says when something that happens at a steady rate is due."""

    def __init__(self, rate_hz: float) -> None:
        self._period = round(1e9 / rate_hz)
        self._count: int | None = None

    def is_due(self, now: int) -> bool:
        due, self._count = now // self._period != self._count, now // self._period
        return due
