"""Run the stack. Nothing moves until the takeoff and engage services are called."""

import argparse
import time
from contextlib import suppress
from pathlib import Path

from gatepilot_bringup.options import add_drone_options, add_set_option, assignments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_drone_options(parser)
    parser.add_argument("--record", type=Path, metavar="DIR", help="write the flight there as a bag")
    add_set_option(parser, "gate_opening=1.5, limits.fence.ceiling=2.5 or sim.course=s_shape")
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="the rest goes to every node")


def run(args: argparse.Namespace) -> int:
    from gatepilot_bringup.stack.settings import StackSettings
    from gatepilot_bringup.stack.supervisor import Stack

    plain = {name: getattr(args, name) for name in ("address", "namespace", "sim_time", "record")}
    settings = StackSettings.resolve(args.airframe, args.model, args.limits, assignments(args.set), **plain)
    with suppress(KeyboardInterrupt), Stack(settings, ["--ros-args", *args.ros_args]) as stack:
        while True:
            time.sleep(0.2)
            stack.check()
    return 0
