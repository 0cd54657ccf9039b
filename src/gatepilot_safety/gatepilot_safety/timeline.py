"""Time as the safety logic needs it: it never runs backwards, and no message is from the future."""

from gatepilot_core.clock import SECOND

OVERTAKE_NS = SECOND // 4  # how far a message may run ahead of the /clock message of its own step


class Timeline:
    """Seconds since the first reading. Where the clock is set back, the timeline goes on from where it was."""

    def __init__(self) -> None:
        self.now = 0.0
        self._elapsed_ns = 0
        self._reading_ns: int | None = None

    def advance(self, reading_ns: int) -> bool:
        """False if the clock ran backwards."""
        step_ns = 0 if self._reading_ns is None else reading_ns - self._reading_ns
        self._reading_ns = reading_ns
        self._elapsed_ns += max(step_ns, 0)
        self.now = self._elapsed_ns / SECOND
        return step_ns >= 0


class SimClock:
    """/clock and the messages of one step race each other. A stamp that wins shows that the step has begun."""

    def __init__(self) -> None:
        self._clock_ns = self._latest_ns = 0

    def read(self, clock_ns: int, stamp_ns: int) -> int:
        if clock_ns < self._clock_ns:
            self._latest_ns = clock_ns
        self._clock_ns = clock_ns
        self._latest_ns = max(self._latest_ns, clock_ns, stamp_ns if stamp_ns <= clock_ns + OVERTAKE_NS else 0)
        return self._latest_ns
