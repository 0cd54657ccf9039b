"""Fly a drone through racing gates from its camera."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from gatepilot_bringup import verbs
from gatepilot_core.errors import GatepilotError

INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("gatepilot", description=__doc__)
    commands = parser.add_subparsers(title="verbs", metavar="VERB", required=True)
    for found in pkgutil.iter_modules(verbs.__path__):
        verb = importlib.import_module(f"{verbs.__name__}.{found.name}")
        command = commands.add_parser(found.name, help=verb.__doc__, description=verb.__doc__)
        verb.add_arguments(command)
        command.set_defaults(run=verb.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # NumPy's matrices here are 3x3: its thread pool would only slow start-up and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    args = build_parser().parse_args(arguments)
    try:
        return int(args.run(args))
    except (GatepilotError, OSError) as error:
        print(f"gatepilot: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
