"""Times `gatepilot dataset` against a plain rosbags and OpenCV script that writes the same rows.

    python benchmarks/conversion.py             # a raw and a JPEG bag of the simulator's frames at 856x480
    python benchmarks/conversion.py --memory 10 # peak memory on a raw bag of that many GB

Each side runs as a new process, start-up included, with the bag in the page cache. The outputs are compared.
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq

from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND
from gatepilot_core.dataset import MEASURED
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import encode_jpeg
from gatepilot_core.state import Command, DroneState
from gatepilot_recorder.flight_bag import FlightBagWriter
from gatepilot_sim.simulation import SimSettings, Simulation

WIDTH, HEIGHT, FPS = 856, 480, 30  # a Bebop 2's camera, with its 5 Hz odometry
PLAIN = Path(__file__).with_name("conversion_plain.py")


def pictures(count: int = 30) -> list[np.ndarray]:
    simulation, frames = Simulation(SimSettings()), []
    for _ in range(count):
        simulation.advance(Command(vx=1.0), 1 / FPS)
        frames.append(cv2.resize(simulation.frame(), (WIDTH, HEIGHT)))
    return frames


def write_bag(path: Path, frames: int, compressed: bool) -> Path:
    images = [encode_jpeg(rgb) if compressed else rgb for rgb in pictures()]
    with FlightBagWriter(path, Calibration.from_fov(WIDTH, HEIGHT, 77)) as bag:
        for number in range(frames + 6):
            stamp_ns, yaw = 1_700_000_000 * SECOND + number * SECOND // FPS, number / FPS / 4
            if number % 6 == 0:
                position, velocity = (8 * math.sin(yaw), -8 * math.cos(yaw), 2), (math.cos(yaw), math.sin(yaw), 0)
                bag.odometry(
                    DroneState(stamp_ns, np.array(position), Attitude(0, 0.1, yaw), 2 * np.array(velocity), 0.25)
                )
            if number < frames:
                bag.frame(stamp_ns, images[number % len(images)])
    return path


def measure(command: list[object], out: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU and peak megabytes."""
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command), str(out)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def ours(bag: Path) -> list[object]:
    return [Path(sys.executable).with_name("gatepilot"), "dataset", bag, "--out"]


def check_same(first: Path, second: Path) -> None:
    one, other = pq.read_table(first), pq.read_table(second)
    assert one["stamp_ns"] == other["stamp_ns"] and one["image"] == other["image"], "the frames differ"
    for name in MEASURED:
        np.testing.assert_allclose(one[name].to_numpy(), other[name].to_numpy(), atol=1e-4, err_msg=name)


def compare(scratch: Path, kind: str, frames: int, repeats: int) -> None:
    bag = write_bag(scratch / kind, frames, kind == "JPEG")
    commands = {"gatepilot": ours(bag), "plain": [sys.executable, PLAIN, bag]}
    if kind == "JPEG":
        commands["plain, with no check for corrupt frames"] = [sys.executable, PLAIN, "--unchecked", bag]
    runs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(measure(command, scratch / name))
    check_same(scratch / "gatepilot", scratch / "plain")
    print(f"{kind}: {frames} frames, {sum(file.stat().st_size for file in bag.iterdir()) / 1e6:.0f} MB")
    medians = {name: [statistics.median(figure) for figure in zip(*each, strict=True)] for name, each in runs.items()}
    for name, (seconds, cpu, _) in medians.items():
        print(f"  {name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {seconds / medians['gatepilot'][0]:.2f} times as long")
    shutil.rmtree(bag)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=5400, help="default: three minutes")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--kinds", nargs="+", choices=("raw", "JPEG"), default=("raw", "JPEG"))
    parser.add_argument("--memory", type=float, metavar="GB")
    args = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if args.memory:
            frames = math.ceil(args.memory * 1e9 / (WIDTH * HEIGHT * 3))
            seconds, _, peak = measure(ours(write_bag(scratch / "raw", frames, False)), scratch / "out")
            print(f"{args.memory} GB, {frames} frames: {seconds:.1f} s, peak resident memory {peak:.0f} MB")
            return
        for kind in args.kinds:
            compare(scratch, kind, args.frames, args.repeats)


if __name__ == "__main__":
    main()
