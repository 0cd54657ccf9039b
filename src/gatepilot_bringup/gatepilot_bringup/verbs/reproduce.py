"""Train the CM-VAE paper's five policies, and write its Table I and figures. Run it again to resume."""

import argparse
from pathlib import Path

from gatepilot_bringup.options import add_training_options, train_settings
from gatepilot_bringup.profiles import model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser, "runs/paper")


def run(args: argparse.Namespace) -> int:
    settings = train_settings(args, recipe="paper")
    from gatepilot_learning.recipes import started

    with started(args.out or Path("runs", "paper"), settings) as training:
        from gatepilot_learning.paper.experiment import reproduce

        page = reproduce(training, model_path("racer"))
    print(page.read_text().partition("\n\n![")[0], f"The figures are beside {page}", sep="\n\n")
    return 0
