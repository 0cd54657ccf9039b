"""Train a model and export it. Run the same command again to resume."""

import argparse
import importlib.util
from pathlib import Path

from gatepilot_core.errors import GatepilotError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", choices=["racer", "cmvae", "lenet"])
    parser.add_argument("--out", type=Path, help="the run's folder, where the model ends up (default: runs/RECIPE)")
    parser.add_argument("--data", nargs="+", metavar="DIR", help="datasets to learn from, for lenet")
    parser.add_argument("--frames-ahead", type=int, metavar="N", help="how far ahead lenet's state is")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--effort", type=float, help="scales examples and steps (default: 1, as shipped)")


def run(args: argparse.Namespace) -> int:
    if importlib.util.find_spec("torch") is None:
        raise GatepilotError('training needs torch: run `pip install ".[train]"` in a clone of gatepilot')
    from gatepilot_learning.recipes import train
    from gatepilot_learning.training.run import TrainSettings

    given = {name: value for name in TrainSettings.model_fields if (value := getattr(args, name, None)) is not None}
    print(train(args.out or Path("runs", args.recipe), TrainSettings.parse(given, "train")))
    return 0
