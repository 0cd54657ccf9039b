"""Writes simulated flights as a dataset, or as the bags that a real drone's recorder would leave."""

from functools import partial
from pathlib import Path

from gatepilot_core.dataset import FlightInfo, Sample, write_flight
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import encode_jpeg
from gatepilot_learning.parallel import parallel_map
from gatepilot_recorder.flight_bag import FlightBagWriter
from gatepilot_sim.flights import Flier, demonstrate
from gatepilot_sim.simulation import SimSettings, Simulation


def write_flights(folder: Path, settings: SimSettings, flights: int, flier: Flier, as_bags: bool) -> int:
    """One flight for each of a run of seeds. Returns the number of frames."""
    suffix, write = ("", _write_bag) if as_bags else (".parquet", _write_flight_file)
    seeds = range(settings.seed, settings.seed + flights)
    jobs = [(folder / f"sim_{seed:06}{suffix}", settings.changed({"seed": seed})) for seed in seeds]
    if taken := next((path for path, _ in jobs if path.exists()), None):
        raise GatepilotError(f"{taken} exists already: use another folder, or a --seed beyond those in this one")
    return sum(parallel_map(partial(write, flier), jobs, "flying"))


def _write_flight_file(flier: Flier, job: tuple[Path, SimSettings]) -> int:
    path, settings = job
    simulation = Simulation(settings)
    info = FlightInfo(
        calibration=simulation.lens, source={"simulated": settings.model_dump(mode="json"), "flier": flier}
    )
    moments = demonstrate(simulation, flier)
    return write_flight(
        path,
        info,
        (Sample(state.stamp_ns, encode_jpeg(image), state, command, gate) for image, state, command, gate in moments),
    )


def _write_bag(flier: Flier, job: tuple[Path, SimSettings]) -> int:
    path, settings = job
    simulation, frames = Simulation(settings), 0
    with FlightBagWriter(path, simulation.lens) as bag:
        for image, state, command, gate in demonstrate(simulation, flier):
            bag.odometry(state)
            bag.frame(state.stamp_ns, encode_jpeg(image))
            bag.command(state.stamp_ns, command)
            bag.gate(state.stamp_ns, gate)
            frames += 1
    return frames
