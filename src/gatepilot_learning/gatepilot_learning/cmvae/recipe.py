"""Trains the constrained CM-VAE, then clones the expert on its frozen latents."""

from functools import partial
from pathlib import Path

from gatepilot_learning.cmvae.cloning import card_for, clone_in_rounds
from gatepilot_learning.cmvae.examples import pose_examples, red_gate
from gatepilot_learning.cmvae.network import CmvaeNetwork
from gatepilot_learning.cmvae.perception import fit_perception
from gatepilot_learning.training.examples import make_examples
from gatepilot_learning.training.run import Run

PICTURES, STEPS = 120_000, 7000


def train(run: Run, out: Path) -> None:
    network = CmvaeNetwork()
    pictures = make_examples(run, "poses", run.scaled(PICTURES), partial(pose_examples, red_gate))
    fit_perception(run, "vae", network.vae, pictures, STEPS)
    clone_in_rounds(run, network, card_for(run, "cmvae", network), red_gate, 15_000, out)
