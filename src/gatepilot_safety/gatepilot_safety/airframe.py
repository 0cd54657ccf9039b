"""Watches what the airframe says of itself and of its battery. An external one may say nothing."""

import math

from gatepilot_core.airframe import AirframeState
from gatepilot_safety.limits import Faults
from gatepilot_safety.supervisor import Mode

# The states in which the airframe follows no command, and what each means here.
_BUSY: dict[AirframeState | None, tuple[Mode, str]] = {
    AirframeState.LANDED: (Mode.IDLE, "the drone is on the ground"),
    AirframeState.TAKING_OFF: (Mode.IDLE, "the drone is taking off"),
    AirframeState.LANDING: (Mode.LANDING, "the airframe is landing"),
    AirframeState.OVERRIDDEN: (Mode.MANUAL, "the drone's own remote control has it"),
    AirframeState.EMERGENCY: (Mode.IDLE, "the airframe reports an emergency"),
}


class AirframeWatch:
    def __init__(self) -> None:
        self.state: AirframeState | None = None
        self.charge = math.inf

    def busy(self) -> tuple[Mode, str] | None:
        return _BUSY.get(self.state)

    def is_landing(self) -> bool:
        return self.state is AirframeState.LANDING

    def is_empty(self, faults: Faults) -> bool:
        return self.charge < faults.battery_empty

    def fault(self, faults: Faults) -> str:
        if self.state is AirframeState.DISCONNECTED:
            return "the link to the drone is lost"
        return "the battery is low" if self.charge < faults.battery_low else ""
