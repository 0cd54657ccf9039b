"""Fine-tunes each kind of network on the simulated site, mixed with the footage itself."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from gatepilot_inference.card import ModelCard
from gatepilot_learning.adaptation.survey import SURE, Survey, views
from gatepilot_learning.cmvae.cloning import clone_in_rounds
from gatepilot_learning.cmvae.examples import POSE_EXAMPLE, pose_examples
from gatepilot_learning.cmvae.network import CmvaeNetwork
from gatepilot_learning.cmvae.perception import fit_perception
from gatepilot_learning.racer.encoder_losses import encoder_losses
from gatepilot_learning.racer.network import RacerNetwork
from gatepilot_learning.racer.pictures import EXAMPLE, MOST_GATES, NO_GATE, picture_examples, stored_jpeg
from gatepilot_learning.racer.recipe import example_inputs
from gatepilot_learning.training.examples import Examples, make_examples, store_examples
from gatepilot_learning.training.export import export
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run
from gatepilot_sim.stills import Looks

FOOTAGE_SHARE = 0.2
EDGE_ON = math.pi / 2  # a gate labelled so is neither asked for nor held against the network


def _mixed(simulated: Examples, footage: Examples | None) -> Examples:
    if footage is None:
        return simulated
    repeats = round(FOOTAGE_SHARE / (1 - FOOTAGE_SHARE) * len(simulated) / len(footage))
    return Examples(simulated.paths + footage.paths * min(max(repeats, 1), 10))


def tune_cmvae(run: Run, network: CmvaeNetwork, card: ModelCard, site: Survey, look: Looks, out: Path) -> None:
    """Every frame is reconstructed, as in the paper. Those with a sure gate teach its pose too."""

    def records() -> Iterator[tuple[np.ndarray, ...]]:
        for view, gates in zip(views(site.frames, card.view), site.gates, strict=True):
            poses = [gate.pose().spherical() for gate in gates if gate.confidence >= SURE]
            yield view, np.array(min(poses, default=(math.nan,) * 4))

    simulated = make_examples(run, "poses", run.scaled(40_000), partial(pose_examples, look))
    examples = _mixed(simulated, store_examples(run, "footage", POSE_EXAMPLE, records()))
    fit_perception(run, "vae", network.vae, examples, 2500, 3e-3)
    clone_in_rounds(run, network, card, look, 8000, out)


def tune_racer(run: Run, network: RacerNetwork, card: ModelCard, site: Survey, look: Looks, out: Path) -> None:
    """The policy is told of gates and never sees a picture, so it needs no refitting."""
    has_gate = [bool(gates) and gates[0].confidence >= SURE for gates in site.gates]

    def records() -> Iterator[tuple[np.ndarray, ...]]:
        for frame, view, gates, wanted in zip(
            site.frames, views(site.frames, card.view), site.gates, has_gate, strict=True
        ):
            if wanted:
                rows = [(*gate[1:4], gate.yaw if gate.confidence >= SURE else EDGE_ON, 1.0) for gate in gates]
                yield (
                    stored_jpeg(view),
                    frame.attitude.matrix()[2],
                    np.array((rows + [NO_GATE] * MOST_GATES)[:MOST_GATES]),
                )

    simulated = make_examples(run, "pictures", run.scaled(25_000), partial(picture_examples, look))
    examples = _mixed(simulated, store_examples(run, "footage", EXAMPLE, records()) if any(has_gate) else None)
    encoder = network.encoder.to(memory_format=torch.channels_last)
    losses = partial(encoder_losses, encoder, examples, any_hue=site.colour is None)
    fit(run, "encoder", encoder, losses, run.scaled(3000), 1e-3)
    export(network, card, example_inputs(run, simulated), out)
