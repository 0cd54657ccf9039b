"""Trains the encoder on rendered pictures, and the policy on unrendered flights."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from gatepilot_inference.card import ModelCard
from gatepilot_inference.tracking.situation import MEMORY_SIZE
from gatepilot_learning.racer.encoder import VIEW
from gatepilot_learning.racer.encoder_losses import encoder_losses
from gatepilot_learning.racer.fleet import Fleet, course_pool
from gatepilot_learning.racer.network import RacerNetwork
from gatepilot_learning.racer.pictures import draw_batch, picture_examples
from gatepilot_learning.racer.policy_losses import PolicyInTraining, policy_losses
from gatepilot_learning.training.examples import make_examples
from gatepilot_learning.training.export import export
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run


def train(run: Run, out: Path) -> None:
    network = RacerNetwork()
    encoder = network.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    student, courses = PolicyInTraining(network.policy), course_pool(run.rng("courses"), run.scaled(4000))
    pictures = make_examples(run, "pictures", run.scaled(100_000), picture_examples)
    fit(run, "encoder", encoder, partial(encoder_losses, encoder, pictures), run.scaled(25_000), 3e-3)
    fit(run, "policy", student, partial(policy_losses, student, courses), run.scaled(1200), 4e-3)
    images, up, _ = draw_batch(pictures, run.rng("example"), 1)
    example = (
        images[0].numpy(),
        up[0].numpy(),
        Fleet(courses, 1).observe()[0].numpy(),
        np.zeros(MEMORY_SIZE, np.float32),
    )
    card = ModelCard(name="racer", kind="tracking", view=VIEW, training=run.provenance())
    export(network, card, example, out)
