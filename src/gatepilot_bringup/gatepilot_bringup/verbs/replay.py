"""Run a bag's frames through the policy and the safety filter, with a CSV row for each."""

import argparse
import math
from pathlib import Path

from gatepilot_bringup.bag_options import add_bag_options
from gatepilot_bringup.options import add_limits_option, add_model_option
from gatepilot_bringup.profiles import DEFAULT_LIMITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="where the rows go")
    add_model_option(parser)
    add_limits_option(parser, DEFAULT_LIMITS)
    parser.add_argument("--gate-opening", type=float, metavar="M", help="the side of the gates' hole (default: 1.2)")
    check = parser.add_argument_group("regression test")
    check.add_argument("--against", type=Path, metavar="OLD.csv", help="exit 1, naming the first frames that differ")
    check.add_argument("--tolerance", type=_size, default=1e-3, help="in m/s, rad/s, m and rad (default: 0.001)")
    live = parser.add_argument_group("live")
    live.add_argument("--live", action="store_true", help="play the bag with /clock into the real nodes, in /replay")
    live.add_argument("--loop", action="store_true", help="start again at the end, until Ctrl-C")
    live.add_argument("--rate", type=_size, help="times real time (default: 1)")
    add_bag_options(parser)


def run(args: argparse.Namespace) -> int:
    from gatepilot_bringup.replay.session import replay

    return 0 if replay(args) else 1


def _size(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of zero or more")
