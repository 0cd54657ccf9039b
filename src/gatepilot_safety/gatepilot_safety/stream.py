"""Whether a topic is live, judged by its own stamps, whichever clock they come from."""

import math

from gatepilot_core.clock import SECOND

ANOTHER_CLOCK_S = 10.0  # a first stamp that is older than this is not late: it comes from another clock
RELEARN_S = 2.0  # how long stamps must run steadily after a jump before their new clock is believed
DRIFT = 1e-3  # how much slower than ours another clock may run


class Stream:
    """Times are seconds on the filter's own timeline, which never jumps."""

    def __init__(self) -> None:
        self.heard = -math.inf  # when the last good message arrived
        self.delay = 0.0  # how old the last message was on arrival
        self._anchor: tuple[int, float] | None = None  # a stamp, and the time that it stands for
        self._newest = 0  # of the good stamps
        self._run: tuple[int, float] | None = None  # the first stamp after a jump backwards, and its arrival
        self._previous = 0

    def accept(self, now: float, clock_ns: int, stamp_ns: int, max_delay: float) -> bool:
        """True for a message that is new and not too late. `clock_ns` is what our own ROS clock reads now."""
        if stamp_ns == 0:  # the driver does not stamp, so arrival is all there is to go by
            self.heard, self.delay = now, 0.0
            return True
        previous, self._previous = self._previous, stamp_ns
        age = (clock_ns - stamp_ns) / SECOND
        if self._anchor is None:
            self._anchor = (clock_ns if age <= ANOTHER_CLOCK_S else stamp_ns), now
        if stamp_ns < previous:
            self._run = stamp_ns, now
        if stamp_ns != previous and 0 <= age <= max_delay:
            if clock_ns < self._newest:
                self._newest = 0  # our clock was set back, or that stamp was false
            self._anchor = clock_ns, now
        elif self._run is not None and self._has_kept_pace(self._run, now, stamp_ns, max_delay):
            self._anchor, self._newest, self._run = (stamp_ns, now), 0, None
        self.delay = _delay(self._anchor, now, stamp_ns)
        if self.delay < 0:  # nothing arrives before it is sent, so that clock is further ahead than was known
            self._anchor, self.delay = (stamp_ns, now), 0.0
        if stamp_ns <= self._newest or self.delay > max_delay:
            return False
        self.heard, self._newest, self._run = now, stamp_ns, None
        return True

    @staticmethod
    def _has_kept_pace(run: tuple[int, float], now: float, stamp_ns: int, max_delay: float) -> bool:
        return stamp_ns - run[0] >= RELEARN_S * SECOND and abs(_delay(run, now, stamp_ns)) <= max_delay


def _delay(anchor: tuple[int, float], now: float, stamp_ns: int) -> float:
    return (now - anchor[1]) * (1 - DRIFT) - (stamp_ns - anchor[0]) / SECOND
