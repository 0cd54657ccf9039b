"""The one training loop: seeded, resumable, and with a progress bar."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from gatepilot_core.errors import GatepilotError
from gatepilot_core.files import whole_file
from gatepilot_learning.training import team
from gatepilot_learning.training.muon import Muon
from gatepilot_learning.training.run import Run

Losses = Callable[[np.random.Generator], dict[str, Tensor]]
SAVE_EVERY_S = 60
WARM_UP, COOL_DOWN = 0.03, 0.6  # shares of the steps


def fit(
    run: Run,
    stage: str,
    network: nn.Module,
    losses: Losses,
    steps: int,
    rate: float,
    optimiser_type: Callable[..., torch.optim.Optimizer] = Muon,
) -> None:
    """Minimises the sum of `losses`, which draws its own batch. A stage that the run has finished is only loaded."""
    optimiser = optimiser_type(network.parameters(), lr=rate)
    checkpoint = run.folder / f"{stage}.checkpoint.safetensors"
    done = _restore(checkpoint, network, optimiser) if checkpoint.exists() else 0
    team.average([mean_done := torch.tensor(float(done))])
    if mean_done != done:
        raise GatepilotError(f"every process must see the same {run.folder}: put it on a shared disk")
    averages: dict[str, float] = {}
    saved_at = time.monotonic()
    network.train()
    for step in (bar := tqdm(range(done, steps), stage, steps, initial=done, mininterval=1, disable=team.rank() > 0)):
        rng = run.rng(stage, step * team.size() + team.rank())
        torch.manual_seed(int(rng.integers(2**63)))
        parts = losses(rng)
        optimiser.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        team.average(weight.grad for weight in network.parameters() if weight.grad is not None)
        if not nn.utils.clip_grad_norm_(network.parameters(), 5.0).isfinite():
            raise GatepilotError(f"the loss of '{stage}' is not finite at step {step}, so no model was written")
        for group in optimiser.param_groups:
            group["lr"] = rate * min(1, (step + 1) / (WARM_UP * steps), (steps - step) / (COOL_DOWN * steps))
        optimiser.step()
        for name, part in parts.items():
            averages[name] = 0.98 * averages.get(name, part.item()) + 0.02 * part.item()
        bar.set_postfix(averages, refresh=False)
        if team.rank() == 0 and step + 1 < steps and time.monotonic() - saved_at > SAVE_EVERY_S:
            _save(checkpoint, network, optimiser, step + 1)
            saved_at = time.monotonic()
    if done < steps:
        team.average(network.buffers())  # each process has kept its own batch statistics
        team.by_leader(partial(_save, checkpoint, network, optimiser, steps))
    network.eval()


def save_weights(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with whole_file(path) as draft:
        save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, draft, metadata)
        draft.chmod(0o644)


def _save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, done: int) -> None:
    state = optimiser.state_dict()["state"]
    moments = {f"optimiser/{index}/{name}": value for index in state for name, value in state[index].items()}
    save_weights(path, network.state_dict() | moments, {"done": str(done)})


def _restore(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    tensors, saved = load_file(path), optimiser.state_dict()
    for key in [key for key in tensors if key.startswith("optimiser/")]:
        _, index, name = key.split("/")
        saved["state"].setdefault(int(index), {})[name] = tensors.pop(key)
    network.load_state_dict(tensors)
    optimiser.load_state_dict(saved)
    with safe_open(path, "pt") as file:
        return int(file.metadata()["done"])
