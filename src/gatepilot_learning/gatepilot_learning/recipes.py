"""Starts a recipe by name."""

import importlib
from pathlib import Path

import torch

from gatepilot_learning.training.run import Run, TrainSettings


def train(folder: Path, settings: TrainSettings) -> Path:
    """Trains in `folder`, or resumes there, and returns the model file."""
    recipe = importlib.import_module(f"gatepilot_learning.{settings.recipe}.recipe")
    run, model = Run(folder, settings), folder / f"{settings.recipe}.onnx"
    torch.manual_seed(settings.seed)
    torch.set_flush_denormal(True)  # they are very slow on a CPU, and optimiser moments decay into them
    recipe.train(run, model)
    return model
