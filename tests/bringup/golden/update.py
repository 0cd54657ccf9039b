"""Writes the golden replay again. Run it only when the change in the rows is meant, as after retraining cmvae.

python tests/bringup/golden/update.py         # replay.csv, from the stored bag
python tests/bringup/golden/update.py --bag   # the bag too, from the simulator
"""

import argparse
import shutil
import sys
from pathlib import Path

from gatepilot_bringup.cli import main
from gatepilot_core.clock import SECOND
from gatepilot_core.images import encode_png
from gatepilot_core.state import Command
from gatepilot_recorder.flight_bag import FlightBagWriter
from gatepilot_sim.simulation import SimSettings, Simulation

BAG, ROWS = Path(__file__).with_name("approach"), Path(__file__).with_name("replay.csv")
REPLAY = ["replay", str(BAG), "--model", "cmvae", "--limits", "race"]
FPS, FRAMES, LOST = 15, 36, range(20, 24)


def write_bag() -> None:
    """An approach to a gate, with a dropout that the filter must brake for. PNG decodes alike in every OpenCV."""
    simulation = Simulation(SimSettings(airborne=True, width=96, height=72))
    shutil.rmtree(BAG, ignore_errors=True)
    with FlightBagWriter(BAG, simulation.lens) as bag:
        for number in range(FRAMES):
            stamp_ns = 1_700_000_000 * SECOND + number * SECOND // FPS
            bag.odometry(simulation.odometry(stamp_ns))
            if number not in LOST:
                bag.frame(stamp_ns, encode_png(simulation.frame()))
            simulation.advance(Command(1.0, 0.2, 0.1, -0.1), 1 / FPS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bag", action="store_true")
    if parser.parse_args().bag:
        write_bag()
    sys.exit(main([*REPLAY, "--out", str(ROWS)]))
