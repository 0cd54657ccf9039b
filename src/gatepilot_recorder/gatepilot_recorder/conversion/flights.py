"""Splits a run of frames into flights, and says why each of the other frames was dropped."""

from collections import Counter

import numpy as np

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_recorder.conversion.labels import Labels
from gatepilot_recorder.conversion.settings import ConversionSettings

BREAK_NS = 2 * SECOND  # with no frames; ten usual intervals, if that is longer
LANDED_NS = SECOND // 2  # a shorter touch is a bounce
CLIMBED_M = 0.3  # a lower hop is noise in the height
AT_GATE_M = 1.5
BRAKED = 0.7  # of the flight's top speed


def split(labels: Labels, settings: ConversionSettings, origin_ns: int, dropped: Counter[str]) -> list[np.ndarray]:
    """The rows of each flight. `origin_ns` is the moment from which the user's times count."""
    stamps = labels.stamps

    def without(rows: np.ndarray, unwanted: np.ndarray, reason: str) -> np.ndarray:
        dropped.update({reason: int(unwanted.sum())})
        return rows[~unwanted]

    rows = without(np.arange(len(stamps)), np.diff(stamps, prepend=stamps[0] - 1) == 0, "repeated stamp")
    window = np.zeros(len(stamps), int)
    if settings.keep:
        seconds = (stamps - origin_ns) / SECOND
        for number, (start, end) in enumerate(settings.keep, 1):
            window[(start <= seconds) & (seconds <= end)] = number
        rows = without(rows, window[rows] == 0, "outside the times given")
    rows = without(rows, ~labels.covered[rows], "no odometry at the time")
    if not len(rows):
        return []
    if settings.drop_ground and labels.motion is None and not labels.on_ground.any():
        raise GatepilotError("--drop-ground needs odometry; give the times with --keep instead")
    intervals = np.diff(stamps[rows])
    longest = max(BREAK_NS, 10 * np.median(intervals)) if len(intervals) else BREAK_NS
    flights = []
    for stretch in np.split(rows, np.flatnonzero((intervals > longest) | (np.diff(window[rows]) != 0)) + 1):
        for flight in np.split(stretch, _landings(labels, stretch)):
            if settings.drop_ground:
                flight = without(flight, labels.on_ground[flight], "on the ground")
            if settings.drop_after_gate and len(flight):
                end, reason = _end_of_approach(labels, flight)
                flight = without(flight, np.arange(len(flight)) >= end, reason)
            flights += [flight] if len(flight) else []
    return flights


def _landings(labels: Labels, rows: np.ndarray) -> np.ndarray:
    """The middle of each stay on the ground between two times aloft."""
    on_ground = labels.on_ground[rows]
    aloft = np.flatnonzero(~on_ground & (labels.motion.altitude[rows] > CLIMBED_M if labels.motion else True))
    stamps = labels.stamps[rows]
    steps_ns = np.diff(stamps, prepend=stamps[0])
    grounded_ns = np.cumsum(on_ground * steps_ns)
    landed = np.flatnonzero(np.diff(grounded_ns[aloft]) >= LANDED_NS)
    return (aloft[landed] + aloft[landed + 1] + 1) // 2


def _end_of_approach(labels: Labels, rows: np.ndarray) -> tuple[int, str]:
    centre, yaw = labels.gates[rows, :3], labels.gates[rows, 3]
    if not np.isnan(yaw).all():
        distance = np.linalg.norm(centre, axis=1)
        ahead = centre[:, 0] * np.cos(yaw) + centre[:, 1] * np.sin(yaw) > 0
        same_gate = ahead[1:] & (distance[1:] < distance[:-1] + AT_GATE_M / 2)
        # A gate that was close ahead is now behind, lost, or replaced by the next.
        passed = np.flatnonzero(ahead[:-1] & (distance[:-1] < AT_GATE_M) & ~same_gate)
        return int(passed[0]) + 1 if len(passed) else len(rows), "after the gate"
    if labels.motion is None:
        raise GatepilotError("--drop-after-gate needs odometry or a gate's pose; give the times with --keep instead")
    speed = labels.motion.ground_speed[rows]
    return int(np.flatnonzero(speed >= BRAKED * np.quantile(speed, 0.95))[-1]) + 1, "after the last braking"
