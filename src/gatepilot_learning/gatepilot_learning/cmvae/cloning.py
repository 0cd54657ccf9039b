"""Teaches a policy the expert's commands."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gatepilot_inference.card import ModelCard
from gatepilot_learning.cmvae.examples import flight_examples
from gatepilot_learning.cmvae.network import VIEW, CmvaeNetwork
from gatepilot_learning.layers import tensor
from gatepilot_learning.training import team
from gatepilot_learning.training.examples import Examples, make_examples
from gatepilot_learning.training.export import export
from gatepilot_learning.training.loop import fit
from gatepilot_learning.training.run import Run
from gatepilot_sim.stills import Looks

ROUNDS = 3


def _command_loss(given: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    return {"command": functional.smooth_l1_loss(given, wanted, beta=0.2)}


def clone(run: Run, stage: str, network: CmvaeNetwork, flights: Examples) -> None:
    """On the frozen encoder's latents."""
    with torch.no_grad():
        pairs = [
            (network.vae.encode(tensor(chunk["image"]))[0], tensor(chunk["command"])) for chunk in flights.batches(500)
        ]
    latents, commands = map(torch.cat, zip(*pairs, strict=True))

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        rows = torch.from_numpy(rng.integers(len(latents), size=team.share(256)))
        return _command_loss(network.policy(latents[rows]), commands[rows])

    fit(run, stage, network.policy, losses, run.scaled(5000), 4e-3)


def clone_end_to_end(run: Run, stage: str, network: CmvaeNetwork, flights: Examples, steps: int) -> None:
    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        batch = flights.sample(rng, team.share(128))
        return _command_loss(network.policy(network.vae.encode(tensor(batch["image"]))[0]), tensor(batch["command"]))

    fit(run, stage, network, losses, run.scaled(steps), 4e-3)


def clone_in_rounds(run: Run, network: CmvaeNetwork, card: ModelCard, look: Looks, frames: int, out: Path) -> None:
    """DAgger: the expert flies the first round, and the policy so far flies the others."""
    learner, paths = run.folder / "learner.onnx", list[Path]()
    for index in range(ROUNDS):
        make = partial(flight_examples, look, learner if index else None)
        paths += make_examples(run, f"flights_{index}", run.scaled(frames), make).paths
        clone(run, f"policy_{index}", network, flights := Examples(paths))
        write_model(network, card, flights, out if index == ROUNDS - 1 else learner)


def card_for(run: Run, name: str, network: CmvaeNetwork) -> ModelCard:
    pose, decodes = network.vae.form
    return ModelCard(
        name=name, kind="reactive", view=VIEW, finds_gates=bool(pose), decodes=decodes, training=run.provenance()
    )


def write_model(network: CmvaeNetwork, card: ModelCard, flights: Examples, path: Path) -> None:
    export(network, card, (flights.take(np.arange(1))["image"][0],), path)
