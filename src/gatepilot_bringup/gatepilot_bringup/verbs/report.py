"""Write one self-contained HTML page about a recorded flight, with charts, safety events and a video."""

import argparse
import sys
from pathlib import Path

from gatepilot_bringup.bag_options import add_bag_options, bag_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="any bag, even one that a crash cut off")
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="default: the bag's name, in this folder")
    parser.add_argument("--gate-opening", type=float, metavar="METRES", help="to draw gates at (default: 1.2)")
    add_bag_options(parser)


def run(args: argparse.Namespace) -> int:
    from gatepilot_bringup.report.page import write_report
    from gatepilot_inference.pilot import PilotSettings
    from gatepilot_recorder.bags.paths import bag_name
    from gatepilot_recorder.footage import FootageSettings

    opening = PilotSettings.parse({"gate_opening": args.gate_opening}, "options").gate_opening or 1.2
    out = args.out or Path(f"{bag_name(args.bag)}.html")
    for note in write_report(args.bag, out, bag_settings(FootageSettings, args), opening):
        print(f"{args.bag.name}: {note}", file=sys.stderr)
    print(out)
    return 0
