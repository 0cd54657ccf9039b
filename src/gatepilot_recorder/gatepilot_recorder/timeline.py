"""Puts a bag's topics on one clock: the camera's.

Header stamps say best when something was measured, but they may be zero, or come from machines whose clocks are days
apart. Record times share one clock, but include the transport's delay. So stamps are used, and record times only
fill in the missing ones and show whose clock is off.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gatepilot_core.clock import SECOND
from gatepilot_recorder.tracks import Track

SAME_CLOCK_NS = SECOND  # a smaller difference between two topics is their delay
RESTART_NS = 2 * SECOND  # a smaller step back is messages out of order


class Timed(NamedTuple):
    """Messages of a track in time order."""

    indices: np.ndarray
    stamps: np.ndarray


class Run:
    """A stretch of the bag in which the camera's clock never restarts."""

    def __init__(self, indices: np.ndarray, times: np.ndarray, stamps: np.ndarray, span: tuple[int, int] | None):
        self._times, self._lags, self._span = times, times - stamps, span
        self.frames = _in_order(indices, stamps)

    def from_record_times(self, times: np.ndarray) -> np.ndarray:
        return times - _interpolate(times, self._times, self._lags)

    def place(self, track: Track) -> tuple[Timed, int]:
        """The track's messages on the camera's clock, and how far their stamps were moved to get there."""
        indices, times, stamps = _by_record_time(track)
        if self._span:
            inside = (self._span[0] <= times) & (times < self._span[1])
            indices, times, stamps = indices[inside], times[inside], stamps[inside]
        if not len(indices):
            return Timed(indices, stamps), 0
        errors = self.from_record_times(times) - stamps
        beside_frames = (self._times[0] <= times) & (times <= self._times[-1])
        compared = errors[beside_frames] if beside_frames.any() else errors
        error = _median(compared)
        # A recorder that falls behind is late for a while. Another clock is off all the time.
        other_clock = np.quantile(np.abs(compared), 0.05) > SAME_CLOCK_NS
        # A script that writes one topic after another leaves record times that mean nothing.
        scripted = not beside_frames.any() and self.frames.stamps[0] <= _median(stamps) <= self.frames.stamps[-1]
        shift = error if other_clock and not scripted else 0
        if self._span:  # near a restart, some belong to the other side of it
            own = np.abs(errors - error) < RESTART_NS
            indices, stamps = indices[own], stamps[own]
        return _in_order(indices, stamps + shift), shift


def runs(camera: Track) -> list[Run]:
    """More than one where a simulator was reset, a bag was looped or the clock was set back."""
    indices, times, stamps = _by_record_time(camera)
    starts = [0, *(np.flatnonzero(np.diff(stamps) < -RESTART_NS) + 1).tolist()]
    edges = [-1, *times[starts[1:]].tolist(), 2**63 - 1]
    parts = map(slice, starts, [*starts[1:], len(stamps)])
    spans = itertools.pairwise(edges) if len(starts) > 1 else [None]
    return [Run(indices[part], times[part], stamps[part], span) for part, span in zip(parts, spans, strict=True)]


def latest(stamps: np.ndarray, at: np.ndarray, max_age_ns: int) -> np.ndarray:
    """For each of `at`, the index of the newest of the sorted `stamps` that is no later, or -1 if that is too old."""
    if not len(stamps):
        return np.full(len(at), -1)
    index = np.searchsorted(stamps, at, side="right") - 1
    return np.where(at - stamps[index] <= max_age_ns, index, -1)


def _by_record_time(track: Track) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    indices = np.argsort(track.times, kind="stable")
    times, stamps = np.array(track.times)[indices], np.array(track.stamps)[indices]
    stamped = stamps > 0
    # A driver that sets the stamp once and never again has no more use for it than one that leaves it at zero.
    if not stamped.any() or (len(stamps) > 2 and np.ptp(stamps) == 0):
        return indices, times, times
    delays = _interpolate(times[~stamped], times[stamped], (times - stamps)[stamped])
    stamps[~stamped] = times[~stamped] - delays
    return indices, times, stamps


def _in_order(indices: np.ndarray, stamps: np.ndarray) -> Timed:
    order = np.argsort(stamps, kind="stable")
    return Timed(indices[order], stamps[order])


def _interpolate(at: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """About the first value, since a float cannot hold a stamp."""
    return values[0] + np.interp(at - times[0], times - times[0], values - values[0]).round().astype(np.int64)


def _median(values: np.ndarray) -> int:
    return int(np.sort(values)[len(values) // 2])
