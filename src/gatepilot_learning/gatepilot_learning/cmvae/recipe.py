"""Trains the constrained CM-VAE, then clones the expert on its frozen latents."""

from functools import partial
from pathlib import Path

from gatepilot_learning.cmvae.cloning import card_for, clone_in_rounds
from gatepilot_learning.cmvae.examples import pose_examples, red_gate
from gatepilot_learning.cmvae.network import CmvaeNetwork
from gatepilot_learning.cmvae.perception import fit_perception
from gatepilot_learning.training.examples import Examples, make_examples
from gatepilot_learning.training.run import Run

STEPS = 7000


def labelled_pictures(run: Run) -> Examples:
    return make_examples(run, "poses", run.scaled(120_000), partial(pose_examples, red_gate))


def train(run: Run, out: Path) -> None:
    network = CmvaeNetwork()
    fit_perception(run, "vae", network.vae, labelled_pictures(run), STEPS)
    clone_in_rounds(run, network, card_for(run, "cmvae", network), red_gate, 15_000, out)
