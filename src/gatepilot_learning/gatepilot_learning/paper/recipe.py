"""The five policies. They share one encoder, one policy head, one set of pictures and one of expert flights."""

from functools import partial
from pathlib import Path

import torch

from gatepilot_learning.cmvae.cloning import card_for, clone, clone_end_to_end, write_model
from gatepilot_learning.cmvae.examples import flight_examples, pose_examples, red_gate
from gatepilot_learning.cmvae.network import CONSTRAINED, CmvaeNetwork, Form
from gatepilot_learning.cmvae.perception import fit_perception
from gatepilot_learning.training.examples import make_examples
from gatepilot_learning.training.run import Run

FORMS = {
    "bc_con": CONSTRAINED,
    "bc_unc": Form("unconstrained", decodes=True),
    "bc_reg": Form("regressed", decodes=False),
    "bc_img": Form(None, decodes=True),
    "bc_full": Form(None, decodes=False),
}
PICTURES, STEPS = 60_000, 3000
DEMONSTRATED_FRAMES = 17_500  # as in the paper


def train(run: Run, out: Path) -> None:
    """The policy that `out` is named after."""
    torch.manual_seed(run.settings.seed)
    name, form = out.stem, FORMS[out.stem]
    network = CmvaeNetwork(form)
    flights = make_examples(run, "flights", run.scaled(DEMONSTRATED_FRAMES), partial(flight_examples, red_gate, None))
    if form.pose or form.decodes:
        pictures = make_examples(run, "poses", run.scaled(PICTURES), partial(pose_examples, red_gate))
        fit_perception(run, f"{name}_encoder", network.vae, pictures, STEPS)
        clone(run, f"{name}_policy", network, flights)
    else:
        clone_end_to_end(run, name, network, flights, STEPS)
    write_model(network, card_for(run, name, network), flights, out)
