"""Train a model and export it. Run the same command again to resume."""

import argparse
from pathlib import Path

from gatepilot_bringup.options import add_training_options, train_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recipe",
        choices=["racer", "cmvae", "lenet", "bc_con", "bc_unc", "bc_reg", "bc_img", "bc_full"],
        help="a shipped model, or one of the five policies that the CM-VAE paper compares",
    )
    parser.add_argument("--data", nargs="+", metavar="DIR", help="datasets to learn from, for lenet")
    parser.add_argument("--frames-ahead", type=int, metavar="N", help="how far ahead lenet's state is (default: 4)")
    add_training_options(parser, "runs/RECIPE")


def run(args: argparse.Namespace) -> int:
    settings = train_settings(args)
    from gatepilot_learning.recipes import train

    print(train(args.out or Path("runs", args.recipe), settings))
    return 0
