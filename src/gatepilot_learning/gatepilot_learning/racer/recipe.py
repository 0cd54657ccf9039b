"""Trains the encoder on rendered pictures, and the policy on unrendered flights."""

from functools import partial
from pathlib import Path

import torch

from gatepilot_learning.racer.encoder import GateEncoder
from gatepilot_learning.racer.encoder_losses import encoder_losses
from gatepilot_learning.racer.pictures import picture_examples
from gatepilot_learning.training.examples import make_examples
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run


def train(run: Run, out: Path) -> None:
    encoder = GateEncoder().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    pictures = make_examples(run, "pictures", run.scaled(100_000), picture_examples)
    fit(run, "encoder", encoder, partial(encoder_losses, encoder, pictures), run.scaled(22_000), 3e-3)
