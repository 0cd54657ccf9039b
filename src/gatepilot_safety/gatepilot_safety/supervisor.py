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
    _began: float
    _last_seen: float
    _grave_fault: str
    _needs_engaging: bool

    def __init__(self) -> None:
        self.enter(Mode.IDLE, "not engaged yet")

    def enter(self, mode: Mode, reason: str) -> None:
        self.mode, self.reason = mode, reason

    def is_engaged(self) -> bool:
        return self.mode in (Mode.FLYING, Mode.HOLDING)

    def on_fault(self, now: float, fault: str, faults: Faults, *, grave: bool = False) -> None:
        """A short fault resumes by itself. A long or grave one needs engaging again, and a longer one lands."""
        if not self.is_engaged():
            return
        if self.mode is Mode.FLYING:
            self._began, self._grave_fault, self._needs_engaging = now, "", False
        if grave:
            self._grave_fault = fault
        self._last_seen = now
        self._needs_engaging |= grave or now - self._began >= faults.resume_within
        if now - self._began >= faults.land_after:
            self.enter(Mode.LANDING, fault)
        elif self._needs_engaging:
            self.enter(Mode.HOLDING, f"{self._grave_fault or fault}; engage again to fly on")
        else:
            self.enter(Mode.HOLDING, fault)

    def on_no_fault(self, now: float) -> None:
        if self.mode is Mode.HOLDING and now - self._last_seen >= SETTLE_S:
            if self._needs_engaging:
                self.enter(Mode.IDLE, self.reason)
            else:
                self.enter(Mode.FLYING, "resumed")
