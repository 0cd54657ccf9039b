import numpy as np
import pytest
import torch

from gatepilot_core.errors import GatepilotError
from gatepilot_learning.layers import dense
from gatepilot_learning.training import loop
from gatepilot_learning.training.examples import make_examples
from gatepilot_learning.training.muon import Muon
from gatepilot_learning.training.run import Run, TrainSettings


def fitted(folder, optimiser=Muon, seed=0, interrupt_at=None, scale=1.0):
    torch.manual_seed(0)
    network, calls = dense(2, 32, 32, 1), []

    def losses(rng):
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        calls.append(points := torch.tensor(rng.normal(size=(64, 2)), dtype=torch.float32))
        return {
            "error": scale * (network(points)[:, 0] - points.abs().sum(dim=1) + 0.01 * torch.randn(64)).square().mean()
        }

    loop.fit(Run(folder, TrainSettings(recipe="toy", seed=seed)), "toy", network, losses, 120, 2e-2, optimiser)
    return network(torch.tensor([1.0, -0.5])).item(), len(calls)


@pytest.mark.parametrize("optimiser", [Muon, torch.optim.Adam])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, optimiser):
    whole, _ = fitted(tmp_path / "whole", optimiser)
    assert whole == pytest.approx(1.5, abs=0.1)
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path / "broken", optimiser, interrupt_at=50)
    assert fitted(tmp_path / "broken", optimiser) == (whole, 70)
    assert fitted(tmp_path / "broken", optimiser) == (whole, 0)


def test_the_seed_matters_and_a_folder_keeps_its_own(tmp_path):
    assert fitted(tmp_path / "a", seed=1) != fitted(tmp_path / "b", seed=2)
    with pytest.raises(GatepilotError, match="holds a run with seed 1"):
        fitted(tmp_path / "a", seed=2)


def test_a_loss_that_is_not_finite_ends_the_run(tmp_path):
    with pytest.raises(GatepilotError, match="not finite at step 0"):
        fitted(tmp_path, scale=float("nan"))


def test_only_missing_examples_are_made_again_and_they_are_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    run, made = Run(tmp_path, TrainSettings(recipe="toy")), []

    def make(rng, count):
        made.append(count)
        return rng.random(count).view([("value", float)])

    first = make_examples(run, "numbers", 2500, make)
    values = np.concatenate(list(first.batches(700)))
    first.paths[1].unlink()
    assert (make_examples(run, "numbers", 2500, make).take(np.arange(2500)) == values).all()
    assert (made, len(np.unique(values))) == ([1000, 1000, 500, 1000], 2500)
