"""Whether a topic is live, judged by its own stamps, whichever clock they come from."""

import math
from typing import NamedTuple

from gatepilot_core.clock import SECOND

ANOTHER_CLOCK_S = 10.0  # a first stamp that is older than this is not late: it comes from another clock
RELEARN_S = 2.0  # how long stamps must keep pace after a jump backwards before their new clock is believed
DRIFT = 1e-4  # how much slower than ours another clock may run


class _Anchor(NamedTuple):
    """Ties stamps to the timeline: this stamp stood for this time."""

    stamp_ns: int
    time: float
    drift: float = DRIFT

    def age(self, now: float, stamp_ns: int) -> float:
        return (now - self.time) * (1 - self.drift) - (stamp_ns - self.stamp_ns) / SECOND

    def has_kept_pace(self, now: float, stamp_ns: int, max_delay: float) -> bool:
        return stamp_ns - self.stamp_ns >= RELEARN_S * SECOND and abs(self.age(now, stamp_ns)) <= max_delay


class Stream:
    """A stamp is timely by our ROS clock or by the last anchor, so it survives a step of either clock."""

    def __init__(self) -> None:
        self.heard = -math.inf  # when the last good message arrived
        self.delay = 0.0  # how old the last message was on arrival
        self._anchor: _Anchor | None = None
        self._jump: _Anchor | None = None  # the first stamp after a jump backwards
        self._previous_ns = self._newest_ns = 0  # of all stamps, and of the good ones

    def accept(self, now: float, clock_ns: int, stamp_ns: int, max_delay: float) -> bool:
        """True for a message that is new and not too late. `clock_ns` is what our ROS clock reads now."""
        if stamp_ns == 0:  # the driver does not stamp, so arrival is all there is to go by
            self.heard, self.delay = now, 0.0
            return True
        if stamp_ns < self._previous_ns:
            self._jump = _Anchor(stamp_ns, now)
        age = (clock_ns - stamp_ns) / SECOND
        if stamp_ns != self._previous_ns and 0 <= age <= max_delay:
            self._anchor = _Anchor(clock_ns, now, drift=0)
            if clock_ns < self._newest_ns:  # our clock was set back, or that stamp was false
                self._newest_ns = 0
        elif self._anchor is None:
            self._anchor = _Anchor(stamp_ns, now) if age > ANOTHER_CLOCK_S else _Anchor(clock_ns, now, drift=0)
        elif self._jump and self._jump.has_kept_pace(now, stamp_ns, max_delay):
            self._anchor, self._newest_ns = self._jump, 0
        self._previous_ns, self.delay = stamp_ns, self._anchor.age(now, stamp_ns)
        if self.delay < 0:  # nothing arrives before it is sent, so that clock is further ahead than was known
            self._anchor, self.delay = _Anchor(stamp_ns, now), 0.0
        if stamp_ns <= self._newest_ns or self.delay > max_delay:
            return False
        self.heard, self._newest_ns, self._jump = now, stamp_ns, None
        return True
