"""Give a running stack one order, as `ros2 service call` would."""

import argparse

from gatepilot_core.errors import GatepilotError

SEARCH_S = 5.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("order", choices=["takeoff", "engage", "stop", "land"])
    parser.add_argument("--namespace", default="", help="the one given to `fly`")


def run(args: argparse.Namespace) -> int:
    from gatepilot_bridge.wiring import check_namespace
    from gatepilot_bringup.operator_node import Operator
    from gatepilot_core.ros.context import ros_context

    check_namespace(args.namespace)
    with ros_context():
        accepted, words = Operator(namespace=args.namespace.strip("/")).ask(args.order, SEARCH_S)
    if not accepted:
        raise GatepilotError(f"{args.order} was not accepted: {words}")
    print(words)
    return 0
