"""Watches the policy's commands, and what the inference node says of the picture and the gates."""

from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.limits import Faults, Limits
from gatepilot_safety.stream import Stream

_PICTURE_FAULTS = {PictureHealth.COVERED: "the lens is covered", PictureHealth.BLINDED: "the camera is blinded"}


class PerceptionWatch:
    def __init__(self, expects_gates: bool) -> None:
        self.command = HOVER  # the last good one
        self.health = PictureHealth.OK
        self.stream = Stream()
        self.gate_seen = 0.0
        self._expects_gates = expects_gates
        self._finite = True
        self._arrived = False
        self._frozen = False

    def update(self, now: float, clock_ns: int, stamp_ns: int, command: Command, faults: Faults) -> None:
        self._arrived, self._finite = True, command.is_finite()
        if self._finite and self.stream.accept(now, clock_ns, stamp_ns, faults.max_delay):
            self.command = command

    def fault(self, now: float, moving_for: float, limits: Limits) -> str:
        faults = limits.faults
        # A still drone may rightly see a still picture. Once caught frozen, stopping does not clear it.
        must_show = moving_for > limits.response.delay + faults.max_delay
        self._frozen = self.health is PictureHealth.FROZEN and (self._frozen or must_show)
        if not self._finite:
            return "the policy's command is not finite"
        if now - self.stream.heard > faults.frame_timeout:
            if self.stream.delay > faults.max_delay:
                return "frames are stale by their stamps: late, repeated, or on a clock behind ours"
            return "frames are stale: the camera or inference has stopped" if self._arrived else "no frames yet"
        return "the picture is frozen" if self._frozen else _PICTURE_FAULTS.get(self.health, "")

    def gate_fault(self, now: float, faults: Faults) -> str:
        return "no gate is in sight" if self._expects_gates and now - self.gate_seen > faults.gate_timeout else ""
