"""The geometry of a report's charts, in the pixels of their SVG."""

import math
from typing import NamedTuple

import numpy as np

from gatepilot_bringup.report.flight import RecordedFlight, Series
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import GatePose

WIDTH, HEIGHT, SIDE = 1000, 120, 420
GAP_S = 1.5  # a line is broken over a longer silence
FURTHEST = 1e6  # a wild value is drawn as this
GATE_SAMPLES, NEAR_GATE = 300, 3.0

Ticks = list[tuple[float, str]]  # a place, and its label


class Chart(NamedTuple):
    title: str
    lines: dict[str, str]  # each name's path
    ticks: Ticks


class Map(NamedTuple):
    stretches: list[tuple[str, str]]  # the safety state's mode, and a path
    gates: str
    across: Ticks
    down: Ticks
    track: list[list[float]]  # seconds, and where the drone then was


def ticks(low: float, high: float, start: float, end: float, most: int) -> Ticks:
    """Round numbers from `low` to `high`, placed from `start` to `end`."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= most)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return [(round(float(np.interp(value, (low, high), (start, end))), 1), f"{value:g}") for value in values]


def _path(points: np.ndarray, breaks: np.ndarray) -> str:
    pairs = zip(points.tolist(), breaks.tolist(), strict=True)
    return "".join(f"M{x:.1f} {y:.1f}h0" if lifted else f"L{x:.1f} {y:.1f}" for (x, y), lifted in pairs)


def chart(title: str, lines: dict[str, Series], column: int, span: tuple[float, float]) -> Chart | None:
    """None if there is nothing to draw."""
    drawn = {}
    for name, (seconds, rows) in lines.items():
        if (kept := np.isfinite(rows[:, column]) & (seconds >= span[0]) & (seconds <= span[1])).any():
            drawn[name] = seconds[kept], rows[kept, column].clip(-FURTHEST, FURTHEST)
    if not drawn:
        return None
    everything = np.concatenate([[0], *(values for _, values in drawn.values())])
    margin = max(0.08 * float(np.ptp(everything)), 0.1)
    low, high = everything.min() - margin, everything.max() + margin
    paths = {}
    for name, (seconds, values) in drawn.items():
        x, y = np.interp(seconds, span, (0, WIDTH)), np.interp(values, (low, high), (HEIGHT, 0))
        breaks = np.diff(seconds, prepend=-np.inf) > GAP_S
        # Each pixel's least and greatest value, so that a long flight makes a small file and no spike is lost.
        pixel = np.cumsum(breaks | (np.diff(x.astype(int), prepend=-1) > 0))
        order, firsts = np.lexsort((y, pixel)), np.flatnonzero(np.diff(pixel, prepend=0))
        kept = np.unique([*order[firsts], *order[np.append(firsts[1:], len(x)) - 1], *np.flatnonzero(breaks)])
        paths[name] = _path(np.column_stack([x, y])[kept], breaks[kept])
    return Chart(title, paths, ticks(low, high, HEIGHT, 0, 5))


def path_from_above(flight: RecordedFlight, opening: float) -> Map | None:
    """With x to the right and y up the page."""
    every = slice(None, None, len(flight.poses.seconds) // 3000 + 1)
    seconds, places = flight.poses.seconds[every], flight.poses.values[every, :2].clip(-FURTHEST, FURTHEST)
    if not len(seconds):
        return None
    centre, reach = (places.min(axis=0) + places.max(axis=0)) / 2, np.ptp(places, axis=0).max() * 0.55 + 1.5

    def pixels(points: np.ndarray) -> np.ndarray:
        return SIDE / 2 * (1 + (points[..., :2] - centre) * (1, -1) / reach)

    points, states = pixels(places), [(-math.inf, ""), *flight.safety_states]
    starts = np.searchsorted(seconds, [at for at, _ in states]).tolist()
    breaks = np.diff(seconds, prepend=seconds[0]) > GAP_S * every.step
    stretches = [
        (mode_of(state), _path(points[start : end + 1], np.append(True, breaks[start + 1 : end + 1])))
        for (_, state), start, end in zip(states, starts, [*starts[1:], len(points)], strict=True)
        if start < end
    ]
    bars = pixels(np.reshape(_gate_bars(flight, opening), (-1, 3)))
    return Map(
        stretches,
        _path(bars, np.arange(len(bars)) % 2 == 0),
        ticks(centre[0] - reach, centre[0] + reach, 0, SIDE, 8),
        ticks(centre[1] - reach, centre[1] + reach, SIDE, 0, 8),
        np.column_stack([seconds, points]).round(2).tolist(),
    )


def _gate_bars(flight: RecordedFlight, opening: float) -> list[np.ndarray]:
    """The top bar of each gate, where it was believed to be from close by."""
    near = np.flatnonzero(np.linalg.norm(flight.gates.values[:, :3], axis=1) < NEAR_GATE * opening)
    bars = []
    for index in near[:: len(near) // GATE_SAMPLES + 1]:
        x, y, z, _, _, yaw = flight.gates.values[index].tolist()
        if math.isfinite(yaw) and (pose := flight.poses.row_at(flight.gates.seconds[index], 0.25)):
            attitude = Attitude(*pose[3:])
            bars.append(pose[:3] + GatePose(x, y, z, yaw).outline(opening, attitude)[[0, 3]] @ attitude.matrix().T)
    return bars


def mode_of(state: str) -> str:
    """One of the page's own class names, whatever the bag says."""
    mode = state.partition(":")[0]
    return mode if mode in ("flying", "holding", "manual", "landing") else "idle"
