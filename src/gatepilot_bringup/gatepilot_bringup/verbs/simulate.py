"""Fly demonstrations in the simulator, and write them as a dataset or as bags."""

import argparse
from pathlib import Path

from gatepilot_bringup.options import add_sim_options, count, sim_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--flights", type=count, default=4, help="on consecutive seeds (default: %(default)s)")
    parser.add_argument(
        "--flier",
        choices=["expert", "person"],
        default="expert",
        help="the racing expert (default), or a model of a careful person, who flies through one gate without turning",
    )
    parser.add_argument("--bags", action="store_true", help="write a bag for each flight, not a dataset")
    add_sim_options(parser)


def run(args: argparse.Namespace) -> int:
    from gatepilot_bringup.simulated_data import write_flights

    settings = sim_settings(args, rate_hz=30, airborne=True, course="single" if args.flier == "person" else "circle")
    frames = write_flights(args.out, settings, args.flights, args.flier, args.bags)
    print(f"wrote {frames} frames of {args.flights} flights to {args.out}")
    return 0
