"""Trains LeNet as the paper does: flips, contrast changes, Adam and the mean squared error.

The last layer is fitted for several values of n at once, on the same features, to show which suits the data.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gatepilot_inference.card import ModelCard
from gatepilot_learning.layers import tensor
from gatepilot_learning.lenet.examples import record_type, records, split_flights, states_ahead
from gatepilot_learning.lenet.network import FEATURES, STATE, VIEW, LeNet
from gatepilot_learning.training import team
from gatepilot_learning.training.examples import Examples, store_examples
from gatepilot_learning.training.export import export
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run

COMPARED = (1, 2, 4, 8)
BATCH = 16
MIRROR = torch.tensor([1, -1, 1, 1])


class Horizons(nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.lenet = LeNet()
        self.heads = nn.ModuleList(nn.Linear(FEATURES, len(STATE)) for _ in range(count))

    def forward(self, images: Tensor) -> Tensor:
        features = self.lenet.features(images)
        return torch.stack([head(features) for head in self.heads], dim=1) * self.lenet.spread + self.lenet.centre


def augmented(images: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
    """Every other picture is mirrored, which turns left into right; and each gets another contrast."""
    images, states = images.clone(), states.clone()
    images[::2], states[::2] = images[::2].flip(2), states[::2] * MIRROR
    contrast = 0.7 + 0.6 * torch.rand(len(images), 1, 1, 1)
    return (images * contrast + 127.5 * (1 - contrast)).clamp_(0, 255), states


def _losses(network: Horizons, examples: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    batch = examples.sample(rng, team.share(BATCH))
    images, states = augmented(tensor(batch["image"]), tensor(batch["states"]))
    known = states.isfinite()
    return {"state": ((network(images) - states.nan_to_num()) / network.lenet.spread)[known].square().mean()}


def _held_out_errors(network: Horizons, examples: Examples, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each n, the mean squared error of the network, and of always giving the training flights' mean."""
    with torch.no_grad():
        pairs = [
            (network(tensor(batch["image"])).numpy(force=True), batch["states"]) for batch in examples.batches(BATCH)
        ]
    predicted, true = map(np.concatenate, zip(*pairs, strict=True))
    ours, plain = (np.ma.masked_invalid((guess - true) ** 2).mean(axis=(0, 2)) for guess in (predicted, means))
    return ours, plain


def train(run: Run, out: Path) -> None:
    settings = run.settings
    learn, held_out = split_flights(settings.data, settings.frames_ahead, run.rng("split"))
    horizons = sorted({*COMPARED, settings.frames_ahead})
    examples, judged = (
        store_examples(run, name, record_type(horizons), records(flights, horizons))
        for name, flights in (("learn", learn), ("held_out", held_out))
    )
    states = np.ma.masked_invalid(np.concatenate([states_ahead(flight, horizons) for flight in learn]))
    network = Horizons(len(horizons)).to(memory_format=torch.channels_last)
    network.lenet.centre.copy_(tensor(states.mean(axis=(0, 1)) * (1, 0, 1, 1)))
    network.lenet.spread.copy_(tensor(states.std(axis=(0, 1)).clip(min=0.05)))
    losses = partial(_losses, network, examples)
    fit(run, "all_layers", network, losses, run.scaled(600), 2e-3, torch.optim.Adam)
    network.lenet.first.requires_grad_(False)  # its filters settle early, and its gradient is most of the cost
    fit(run, "later_layers", network, losses, run.scaled(7000), 2e-3, torch.optim.Adam)

    errors = zip(*_held_out_errors(network, judged, states.mean(axis=0).filled(np.nan)), strict=True)
    example = (examples.take(np.arange(1))["image"][0],)
    for n, head, (ours, plain) in zip(horizons, network.heads, errors, strict=True):
        if ours is np.ma.masked and n != settings.frames_ahead:
            continue  # the flights are shorter than this
        scores = {
            "frames_ahead": n,
            "held_out_error": round(float(ours), 4),
            "error_of_the_mean": round(float(plain), 4),
        }
        print(json.dumps(scores))
        network.lenet.head.load_state_dict(head.state_dict())
        training = run.provenance() | scores | {"flights": len(learn)}
        path = out if n == settings.frames_ahead else out.with_stem(f"{out.stem}_{n}_ahead")
        export(network.lenet, ModelCard(name="lenet", kind="next_state", view=VIEW, training=training), example, path)
