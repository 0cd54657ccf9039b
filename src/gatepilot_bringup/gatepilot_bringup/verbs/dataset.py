"""Turn rosbags or videos into a dataset, with one Parquet file for each flight."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from gatepilot_bringup.bag_options import add_bag_options, bag_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help="a bag, a folder of bags, or a video file")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the dataset; new bags are added to it")
    parser.add_argument("--lossless", action="store_true", help="store raw and PNG frames as PNG, not JPEG")
    frames = parser.add_argument_group("choosing frames")
    frames.add_argument("--drop-ground", action="store_true", help="drop the frames on the ground")
    frames.add_argument(
        "--drop-after-gate",
        action="store_true",
        help="end each flight at its first gate or, where the gate's pose is not known, at the pilot's last braking",
    )
    frames.add_argument(
        "--keep",
        action="append",
        type=_times,
        metavar="START:END",
        help="keep only these seconds from the bag's first frame, as a flight; may be repeated",
    )
    labels = parser.add_argument_group("labels")
    labels.add_argument("--command-topic", metavar="TOPIC", help="a TwistStamped of velocities in the command frame")
    labels.add_argument("--gate-topic", metavar="TOPIC", help="a PoseStamped of the next gate in the body frame")
    labels.add_argument("--ground-z", type=float, metavar="M", help="the odometry's z at take-off (default: 0)")
    add_bag_options(parser)


def run(args: argparse.Namespace) -> int:
    from gatepilot_recorder.bags.paths import find_bags
    from gatepilot_recorder.conversion.convert import Converter, describe
    from gatepilot_recorder.conversion.settings import ConversionSettings

    bags = [bag for path in args.bags for bag in find_bags(path)]
    converter = Converter(args.out, bag_settings(ConversionSettings, args))
    outcomes = []
    for bag in bags:
        outcomes.append(outcome := converter.add(bag))
        if outcome.error:
            print(f"{bag}: not converted: {outcome.error}", file=sys.stderr)
        elif outcome.already_there:
            print(f"{bag}: already in the dataset")
        else:
            print(f"{bag}: {_count(len(outcome.flights), 'flight')}, {_count(outcome.kept, 'frame')}", flush=True)
        for note in outcome.notes:
            print(f"  {bag.name}: {note}", file=sys.stderr)
    dropped: Counter[str] = sum((outcome.dropped for outcome in outcomes), Counter())
    kept, flights = sum(outcome.kept for outcome in outcomes), sum(len(outcome.flights) for outcome in outcomes)
    failed = sum(outcome.error is not None for outcome in outcomes)
    print(
        f"{args.out}: kept {_count(kept, 'frame')} in {_count(flights, 'new flight')}, dropped {dropped.total()}"
        + (f" ({describe(dropped)})" if dropped else "")
        + (f"; {_count(failed, 'bag')} not converted" if failed else "")
    )
    return 1 if failed else 0


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _times(text: str) -> tuple[float, float]:
    try:
        start, end = text.split(":")
        times = float(start or 0), float(end or sys.float_info.max)
    except ValueError:
        times = 0.0, 0.0
    if not times[0] < times[1]:
        raise argparse.ArgumentTypeError(f"{text!r} is not a start and a later end in seconds, such as 2.5:8")
    return times
