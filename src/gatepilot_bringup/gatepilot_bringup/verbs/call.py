"""Give a running stack one order, as `ros2 service call` would."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("order", choices=["takeoff", "engage", "stop", "land"])
    parser.add_argument("--namespace", default="", help="the one given to `fly`")
    parser.add_argument("--wait", type=float, metavar="SECONDS", help="keep asking this long until it is accepted")


def run(args: argparse.Namespace) -> int:
    from gatepilot_bridge.wiring import check_namespace
    from gatepilot_bringup.operator_node import Operator
    from gatepilot_core.ros.context import ros_context

    check_namespace(args.namespace)
    with ros_context():
        print(Operator(namespace=args.namespace.strip("/")).order(args.order, args.wait or 0))
    return 0
