"""Fit racer or cmvae to your own site, from unlabelled footage. Run the same command again to resume."""

import argparse
from pathlib import Path

from gatepilot_bringup.options import add_training_options, train_settings
from gatepilot_bringup.profiles import DEFAULT_MODEL, model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATASET", help="made by `gatepilot dataset`, of bags or videos")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="racer, cmvae or a file (default: %(default)s)")
    gates = parser.add_argument_group("your gates")
    gates.add_argument(
        "--gate-colour", nargs=3, type=int, metavar=("R", "G", "B"), help="0 to 255 (default: found in the footage)"
    )
    gates.add_argument("--gate-opening", type=float, metavar="METRES", help="the side of the hole (default: 1.2)")
    gates.add_argument("--gate-bar", type=float, metavar="METRES", help="the width of the frame (default: any)")
    add_training_options(parser, "runs/adapted")


def run(args: argparse.Namespace) -> int:
    import yaml

    settings = train_settings(args, recipe="adapted", base=str(model_path(args.model)))
    from gatepilot_learning.recipes import started

    with started(args.out or Path("runs", "adapted"), settings) as training:
        from gatepilot_learning.adaptation.recipe import adapt

        if report := adapt(training, model_path("racer")):
            print(yaml.safe_dump(report, sort_keys=False, default_flow_style=None, width=120).strip())
    return 0
