"""Teaches an encoder from pictures, with or without their gates' poses."""

import copy
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gatepilot_core.errors import GatepilotError
from gatepilot_learning.cmvae.network import NO_GATE_DISTANCE, Perception, to_code
from gatepilot_learning.layers import as_input, tensor
from gatepilot_learning.training import team
from gatepilot_learning.training.examples import Examples
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run

# The paper's weight of 8 multiplies a term that is not a KL divergence. A true one at that weight empties the latent.
KL_WEIGHT = 2e-4
POSE_WEIGHTS = torch.tensor([1.0, 1.5, 1.5, 0.4])
BATCH, RECONSTRUCTED = 128, 12  # decoding every picture would double the cost
IMAGE_ONLY_BATCH = 32  # all of them decoded
LEAST_SIGNAL = 0.01  # the variance of a latent from picture to picture, over that of its own noise


def fit_perception(
    run: Run, stage: str, perception: Perception, examples: Examples, steps: int, rate: float = 4e-3
) -> None:
    fit(run, stage, perception, partial(_losses, perception, examples), run.scaled(steps), rate)
    if perception.form.decodes:
        probe = copy.deepcopy(perception).train()  # a very short run's batch statistics are not yet usable
        with torch.no_grad():
            mean, log_variance = probe.encode(tensor(examples.sample(run.rng("collapse"), 256)["image"]))
        if not (mean.var(dim=0) > LEAST_SIGNAL * log_variance.exp().mean(dim=0)).any():
            raise GatepilotError(
                f"the latent of '{stage}' has collapsed: it is the same for every picture, so no model was written"
            )


def _losses(perception: Perception, examples: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    pose, decodes = perception.form
    batch = examples.sample(rng, team.share(BATCH if pose else IMAGE_ONLY_BATCH))
    images, gates = tensor(batch["image"]), tensor(batch["gate"])
    images[::2], gates[::2] = images[::2].flip(2), gates[::2] * torch.tensor([1, -1, 1, -1])
    latent, log_variance = perception.encode(images)
    losses = {}
    if decodes:
        losses["kl"] = KL_WEIGHT * (latent**2 + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2
        latent = latent + torch.randn_like(latent) * (log_variance / 2).exp()
        shown = slice(team.share(RECONSTRUCTED) if pose else None)
        losses["image"] = 0.2 * functional.mse_loss(perception.image_decoder(latent[shown]), as_input(images[shown]))
    if pose:
        distance = gates[:, :1]  # NaN in a picture with no label
        known = torch.cat([distance.isfinite(), (distance < NO_GATE_DISTANCE).expand(-1, 3)], dim=1)
        # Absolute errors: with two gates in view, squared ones would aim between them.
        errors = functional.smooth_l1_loss(
            perception.gate_code(latent), to_code(gates).nan_to_num(), reduction="none", beta=0.02
        )
        losses["pose"] = (errors * known * POSE_WEIGHTS).mean()
    return losses
