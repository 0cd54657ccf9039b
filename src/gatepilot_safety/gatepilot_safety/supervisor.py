"""Who is in charge, and why. A state machine that is told of faults and requests, and does no I/O."""

from enum import StrEnum

from gatepilot_safety.limits import Faults

SETTLE_S = 0.25  # inputs must be good for this long, so that a flickering fault counts as one long one


class Mode(StrEnum):
    IDLE = "idle"
    FLYING = "flying"
    HOLDING = "holding"
    MANUAL = "manual"
    LANDING = "landing"


class Supervisor:
    def __init__(self) -> None:
        self.enter(Mode.IDLE, "not engaged yet")
        self._fault = ""
        self._began = self._last_seen = 0.0

    def enter(self, mode: Mode, reason: str) -> None:
        self.mode, self.reason = mode, reason

    def is_engaged(self) -> bool:
        return self.mode in (Mode.FLYING, Mode.HOLDING)

    def watch(self, now: float, fault: str, faults: Faults) -> None:
        """While engaged: a short fault resumes by itself, a long one disengages, and a longer one lands."""
        if fault:
            if self.mode is Mode.FLYING:
                self._began = now
            self._fault, self._last_seen = fault, now
        elif self.mode is Mode.FLYING:
            return
        lasted = self._last_seen - self._began
        settled = now - self._last_seen >= SETTLE_S
        if lasted >= faults.land_after:
            self.enter(Mode.LANDING, self._fault)
        elif lasted >= faults.resume_within:
            self.enter(Mode.IDLE if settled else Mode.HOLDING, f"{self._fault}; engage again to fly on")
        elif settled:
            self.enter(Mode.FLYING, "resumed")
        else:
            self.enter(Mode.HOLDING, self._fault)
