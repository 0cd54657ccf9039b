"""Trains the policy on unrendered flights, and the encoder on rendered pictures."""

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
from gatepilot_learning.racer.pictures import any_look, draw_batch, picture_examples
from gatepilot_learning.racer.policy_losses import PolicyInTraining, policy_losses
from gatepilot_learning.training.examples import Examples, make_examples
from gatepilot_learning.training.export import export
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run


def train(run: Run, out: Path) -> None:
    network = RacerNetwork()
    encoder = network.encoder.to(memory_format=torch.channels_last)
    student, courses = PolicyInTraining(network.policy), course_pool(run.rng("courses"), run.scaled(4000))
    fit(run, "policy", student, partial(policy_losses, student, courses), run.scaled(2000), 4e-3)
    pictures = make_examples(run, "pictures", run.scaled(160_000), partial(picture_examples, any_look))
    fit(run, "encoder", encoder, partial(encoder_losses, encoder, pictures), run.scaled(42_000), 3e-3)
    card = ModelCard(name="racer", kind="tracking", view=VIEW, training=run.provenance())
    export(network, card, example_inputs(run, pictures), out)


def example_inputs(run: Run, pictures: Examples) -> tuple[np.ndarray, ...]:
    images, up, _ = draw_batch(pictures, run.rng("example"), 1)
    situation = Fleet(course_pool(run.rng("example"), 1), 1).observe()
    given = (part[0].numpy(force=True) for part in (images, up, situation))
    return *given, np.zeros(MEMORY_SIZE, np.float32)
