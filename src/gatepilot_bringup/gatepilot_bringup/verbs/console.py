"""Watch and operate a running stack from a terminal. The space bar stops the drone."""

import argparse
import sys

from gatepilot_core.errors import GatepilotError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the one given to `fly`")


def run(args: argparse.Namespace) -> int:
    from gatepilot_bridge.wiring import check_namespace
    from gatepilot_bringup.console.terminal import run_console

    check_namespace(args.namespace)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GatepilotError("the console needs a terminal: use `ssh -t`, or `gatepilot call` in a script")
    run_console(args.namespace.strip("/"))
    return 0
