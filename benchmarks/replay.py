"""Times `gatepilot replay` on 30 Hz bags of the simulator's frames at 856x480, start-up included."""

import argparse
import sys
import tempfile
from pathlib import Path

from conversion import FPS, measure, write_bag

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--models", nargs="+", default=("racer", "cmvae", "lenet"))
parser.add_argument("--frames", type=int, default=3600, help="default: two minutes")
args = parser.parse_args()
for kind in ("raw", "JPEG"):
    with tempfile.TemporaryDirectory() as scratch:
        bag = write_bag(Path(scratch) / "bag", args.frames, kind == "JPEG")
        for model in args.models:
            command = [Path(sys.executable).with_name("gatepilot"), "replay", bag, "--model", model, "--out"]
            seconds, cpu, peak = measure(command, Path(scratch) / "rows.csv")
            print(
                f"{kind}, {model}: {args.frames / FPS / seconds:.1f} times real time, {cpu:.1f} s of CPU, {peak:.0f} MB"
            )
