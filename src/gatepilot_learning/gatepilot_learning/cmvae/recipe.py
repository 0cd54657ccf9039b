"""Trains the CM-VAE, then clones the expert on its frozen latents."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gatepilot_inference.card import ModelCard
from gatepilot_inference.model import Model
from gatepilot_learning.cmvae.examples import flight_examples, pose_examples
from gatepilot_learning.cmvae.network import NO_GATE_DISTANCE, VIEW, CmvaeNetwork, CrossModalVAE, to_code
from gatepilot_learning.layers import as_input, tensor
from gatepilot_learning.training.examples import Examples, make_examples
from gatepilot_learning.training.export import export
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run

# The paper's weight of 8 multiplies a term that is not a KL divergence. A true one at that weight empties the latent.
KL_WEIGHT = 2e-4
POSE_WEIGHTS = torch.tensor([1.0, 1.5, 1.5, 0.4])
BATCH, RECONSTRUCTED = 128, 12  # decoding every picture would double the cost
ROUNDS = 3


def vae_losses(vae: CrossModalVAE, examples: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    batch = examples.sample(rng, BATCH)
    images, gates = tensor(batch["image"]), tensor(batch["gate"])
    images[::2], gates[::2] = images[::2].flip(2), gates[::2] * torch.tensor([1, -1, 1, -1])
    mean, log_variance = vae.encode(images)
    latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
    # Absolute errors: with two gates in view, squared ones would aim between them.
    errors = functional.smooth_l1_loss(vae.gate_code(latent), to_code(gates), reduction="none", beta=0.02)
    known = torch.cat([torch.ones_like(gates[:, :1]), (gates[:, :1] < NO_GATE_DISTANCE).expand(-1, 3)], dim=1)
    return {
        "pose": (errors * known * POSE_WEIGHTS).mean(),
        "image": 0.2 * functional.mse_loss(vae.image_decoder(latent[:RECONSTRUCTED]), as_input(images[:RECONSTRUCTED])),
        "kl": KL_WEIGHT * (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2,
    }


def _clone(run: Run, stage: str, network: CmvaeNetwork, flights: Examples) -> None:
    with torch.no_grad():
        pairs = [
            (network.vae.encode(tensor(chunk["image"]))[0], tensor(chunk["command"])) for chunk in flights.batches(500)
        ]
    latents, commands = map(torch.cat, zip(*pairs, strict=True))

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        rows = rng.integers(len(latents), size=256)
        return {"command": functional.smooth_l1_loss(network.policy(latents[rows]), commands[rows], beta=0.2)}

    fit(run, stage, network.policy, losses, run.scaled(5000), 4e-3)


def _flown_by(model_path: Path, rng: np.random.Generator, count: int) -> np.ndarray:
    model = Model(model_path)
    return flight_examples(lambda view: model.run(image=view)[0], rng, count)


def train(run: Run, out: Path) -> None:
    network = CmvaeNetwork()
    card = ModelCard(name="cmvae", kind="reactive", view=VIEW, training=run.provenance())
    poses = make_examples(run, "poses", run.scaled(120_000), pose_examples)
    network.vae.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit(run, "vae", network.vae, partial(vae_losses, network.vae, poses), run.scaled(7000), 4e-3)
    example, learner = (poses.take(np.arange(1))["image"][0],), run.folder / "learner.onnx"
    paths: list[Path] = []
    for index in range(ROUNDS):
        make = partial(_flown_by, learner) if index else partial(flight_examples, None)
        paths += make_examples(run, f"flights_{index}", run.scaled(15_000), make).paths
        _clone(run, f"policy_{index}", network, Examples(paths))
        export(network, card, example, out if index == ROUNDS - 1 else learner)
