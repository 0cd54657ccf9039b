"""The contract that every airframe keeps, and the watchdog and landing logic that they share."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import HOVER, Command, DroneState

COMMAND_TIMEOUT = nanoseconds(0.15)  # with the longest period of sending, 50 ms, that is a hover within 200 ms
TAKEOFF_PATIENCE = 5 * SECOND
LANDING_REPEAT = SECOND
DESCENT = Command(vz=-0.5)
_ABSURD = 100.0


def within(now: int, then: int | None, span: int) -> bool:
    """False if it never happened, or if time has since run backwards."""
    return then is not None and 0 <= now - then < span


class Airframe(ABC):
    """A drone. It is handed the time, never blocks, and refuses a request by raising GatepilotError.

    Making one and stepping it connects, and neither takes off nor moves.
    """

    def __init__(self, rate_hz: float) -> None:
        self.state = AirframeState.DISCONNECTED
        self.battery = math.nan
        self.odometry: list[DroneState] = []  # measured over the link and not yet collected
        self._period = nanoseconds(1 / rate_hz)
        self._command = HOVER
        self._ground = 0.0
        self._commanded_at: int | None = None
        self._sent_at: int | None = None
        self._takeoff_at: int | None = None
        self._land_at: int | None = None  # set from the request until the drone is down

    def step(self, now: int) -> int:
        """Does what is due, and returns the time until more is."""
        self._receive(now)
        reported = self._update_state(now)
        airborne = reported in (AirframeState.TAKING_OFF, AirframeState.FLYING)
        if self._land_at is not None and airborne and not within(now, self._land_at, LANDING_REPEAT):
            self._land_at = now
            self._land(now)
        if self._sent_at is None or not within(now, self._sent_at, self._period):
            on_time = self._sent_at is not None and within(now, self._sent_at, 2 * self._period)
            self._sent_at = (self._sent_at or 0) + self._period if on_time else now
            self._send(now, self._wanted(now, reported))
        return self._sent_at + self._period - now

    def command(self, now: int, command: Command) -> None:
        self._command = command if all(abs(value) < _ABSURD for value in command) else HOVER
        self._commanded_at = now

    def observe(self, measured: DroneState) -> DroneState:
        """Takes odometry, and returns it with z as the height above take-off."""
        if self._on_ground():
            self._ground = float(measured.position[2])
        return replace(measured, position=measured.position - (0.0, 0.0, self._ground))

    def takeoff(self, now: int) -> None:
        if problem := self.problem(now):
            raise GatepilotError(problem)
        if self.state != AirframeState.LANDED:
            raise GatepilotError(f"the drone is {self.state}, not landed")
        self._takeoff(now)
        self._takeoff_at = now
        self._update_state(now)

    def land(self, now: int) -> None:
        """Holds until the drone is down: it is repeated, outlasts a lost link, and no command cancels it."""
        if self.state == AirframeState.OVERRIDDEN:
            raise GatepilotError("the remote control has the drone")
        self._land(now)  # even if it seems to be down, which may only have been judged from its height
        self._land_at = now
        self._update_state(now)

    def cut_motors(self, now: int) -> None:
        raise GatepilotError("this drone's link cannot cut its motors: use its remote control")

    def take_control(self, now: int) -> None:
        raise GatepilotError("this drone's link has no control to ask for")

    def close(self, now: int) -> None:
        """Leaves the drone hovering, or landing if it was."""
        self._send(now, HOVER)

    def descriptors(self) -> list[int]:
        """The files on which data arriving calls for a step."""
        return []

    def details(self) -> dict[str, object]:
        """For the operator."""
        return {}

    @abstractmethod
    def problem(self, now: int) -> str:
        """What stands in the way of a flight, with its remedy, or else nothing."""

    @abstractmethod
    def _receive(self, now: int) -> None: ...

    @abstractmethod
    def _reported(self, now: int) -> AirframeState:
        """The state by the drone's own account."""

    @abstractmethod
    def _send(self, now: int, command: Command) -> None: ...

    @abstractmethod
    def _takeoff(self, now: int) -> None: ...

    @abstractmethod
    def _land(self, now: int) -> None: ...

    def _on_ground(self) -> bool:
        return False

    def _update_state(self, now: int) -> AirframeState:
        state = reported = self._reported(now)
        if reported != AirframeState.LANDED or not within(now, self._takeoff_at, TAKEOFF_PATIENCE):
            self._takeoff_at = None
        else:
            state = AirframeState.TAKING_OFF
        if state in (AirframeState.LANDED, AirframeState.OVERRIDDEN, AirframeState.EMERGENCY):
            self._land_at = None
        elif self._land_at is not None and state != AirframeState.DISCONNECTED:
            state = AirframeState.LANDING
        self.state = state
        return reported

    def _wanted(self, now: int, reported: AirframeState) -> Command:
        if reported != AirframeState.FLYING:
            return HOVER
        if self._land_at is not None:  # until the drone takes the landing over, if it ever does
            return DESCENT
        return self._command if within(now, self._commanded_at, COMMAND_TIMEOUT) else HOVER
