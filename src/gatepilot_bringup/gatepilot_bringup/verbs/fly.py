"""Run the stack. Nothing moves until the takeoff and engage services are called."""

import argparse
import time
from contextlib import suppress
from pathlib import Path

from gatepilot_bringup.options import add_limits_option, add_model_option, add_set_option, assignments
from gatepilot_bringup.profiles import DEFAULT_LIMITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--airframe", required=True, help="sim, external, bebop2, m100, mavros, tello or a YAML file")
    parser.add_argument("--address", help="the drone's IP address or serial port")
    add_model_option(parser)
    add_limits_option(parser, DEFAULT_LIMITS)
    parser.add_argument("--namespace", default="", help="of every topic and service")
    parser.add_argument("--sim-time", action="store_true", help="follow /clock")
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
