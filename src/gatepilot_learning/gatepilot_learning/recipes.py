"""Starts a recipe by name."""

import importlib
from pathlib import Path

import torch

from gatepilot_core.errors import GatepilotError
from gatepilot_learning.training.run import Run, TrainSettings


def train(folder: Path, settings: TrainSettings) -> Path:
    """Trains in `folder`, or resumes there, and returns the model file."""
    if settings.data and settings.recipe != "lenet":
        raise GatepilotError(f"{settings.recipe} makes its own examples in the simulator, and takes no --data")
    recipe = importlib.import_module(f"gatepilot_learning.{settings.recipe}.recipe")
    run, model = Run(folder, settings), folder / f"{settings.recipe}.onnx"
    torch.manual_seed(settings.seed)
    torch.set_flush_denormal(True)  # they are very slow on a CPU, and optimiser moments decay into them
    recipe.train(run, model)
    return model
