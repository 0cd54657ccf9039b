"""From a dataset's flights to pictures with the states that followed them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gatepilot_core.dataset import Flight, open_dataset
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import decode_compressed
from gatepilot_core.view import network_view
from gatepilot_learning.lenet.network import STATE, VIEW

HELD_OUT_SHARE = 0.15
MOST_HELD_OUT = 40


def states_ahead(flight: Flight, horizons: Sequence[int]) -> np.ndarray:
    """For each frame and each n, the state n frames later; NaN past the flight's end, or where that frame was lost."""
    stamps, states = flight.stamps(), flight.labels(STATE)
    ahead = np.full((len(stamps), len(horizons), len(STATE)), np.nan, np.float32)
    if len(stamps) > 1:
        times, period = stamps - stamps[0], np.median(np.diff(stamps))
        wanted = times[:, None] + period * np.array(horizons)
        rows = np.searchsorted(times, wanted - period / 2).clip(max=len(times) - 1)
        found = np.abs(times[rows] - wanted) <= period / 2
        ahead[found] = states[rows[found]]
    return ahead


def split_flights(
    folders: Sequence[str], frames_ahead: int, rng: np.random.Generator
) -> tuple[list[Flight], list[Flight]]:
    """Those to learn from and those to judge on. Frames of one flight are too alike to be on both sides."""
    if not folders:
        raise GatepilotError("lenet learns from recorded flights: give --data, made by `gatepilot dataset`")
    flights = [flight for folder in folders for flight in open_dataset(Path(folder))]
    usable = [flight for flight in flights if np.isfinite(states_ahead(flight, [frames_ahead])).all(axis=2).any()]
    if len(usable) < 2:
        raise GatepilotError(
            f"lenet needs two flights with odometry and over {frames_ahead} frames, "
            f"and the data has {len(usable)} among its {len(flights)}"
        )
    held_out = min(math.ceil(HELD_OUT_SHARE * len(usable)), MOST_HELD_OUT)
    shuffled = [usable[index] for index in rng.permutation(len(usable))]
    return shuffled[held_out:], shuffled[:held_out]


def record_type(horizons: Sequence[int]) -> np.dtype:
    return np.dtype(
        [("image", np.uint8, (VIEW.height, VIEW.width, 3)), ("states", np.float32, (len(horizons), len(STATE)))]
    )


def records(flights: Sequence[Flight], horizons: Sequence[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for flight in flights:
        for image, states in zip(flight.images(), states_ahead(flight, horizons), strict=True):
            if np.isfinite(states).any():
                yield network_view(decode_compressed(image), VIEW, flight.info.calibration, flight.info.camera), states
