"""When a thing was measured, as opposed to when word of it arrived."""

import time
from collections import deque
from collections.abc import Callable

from gatepilot_core.clock import SECOND, nanoseconds

_WINDOW = 5 * SECOND


class DeviceClock:
    """Reads another device's times on our clock. The quickest recent delivery counts as instant, so jitter is lost."""

    def __init__(self) -> None:
        self._offsets: deque[tuple[int, int]] = deque()  # rising, so the first is the least

    def observe(self, device_ns: int, now: int) -> int:
        """Takes a time that has just arrived, and returns it on our clock."""
        offset, offsets = now - device_ns, self._offsets
        if offsets and offset - offsets[0][1] > SECOND:  # its clock has wrapped or started again
            offsets.clear()
        while offsets and offsets[-1][1] >= offset:
            offsets.pop()
        offsets.append((now, offset))
        while now - offsets[0][0] > _WINDOW:
            offsets.popleft()
        return device_ns + offsets[0][1]

    def local(self, device_ns: int) -> int | None:
        return device_ns + self._offsets[0][1] if self._offsets else None


def ahead_of_monotonic(clock: Callable[[], int]) -> int:
    """What to add to a monotonic time to read it on `clock`. Links run on monotonic time, which is never stepped."""
    while True:
        before, reading = time.monotonic_ns(), clock()
        if time.monotonic_ns() - before < nanoseconds(0.001):  # or else the thread was put aside between the two
            return reading - before
