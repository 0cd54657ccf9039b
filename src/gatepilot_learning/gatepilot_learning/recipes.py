"""Starts a recipe by name."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from gatepilot_core.errors import GatepilotError
from gatepilot_learning.training import team
from gatepilot_learning.training.run import Run, TrainSettings


@contextmanager
def started(folder: Path, settings: TrainSettings) -> Iterator[Run]:
    """A new run in `folder`, or the one that was begun there."""
    with team.joined():
        torch.manual_seed(settings.seed)
        yield Run(folder, settings)


def train(folder: Path, settings: TrainSettings) -> Path:
    """Returns the model file."""
    if settings.data and settings.recipe != "lenet":
        raise GatepilotError(
            f"{settings.recipe} makes its own examples and takes no --data: `gatepilot adapt` learns from your footage"
        )
    package = "paper" if settings.recipe.startswith("bc_") else settings.recipe
    with started(folder, settings) as run:
        model = folder / f"{settings.recipe}.onnx"
        importlib.import_module(f"gatepilot_learning.{package}.recipe").train(run, model)
    return model
