import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from gatepilot_bringup.cli import main
from gatepilot_core.errors import GatepilotError
from gatepilot_inference.model import Model
from gatepilot_learning.cmvae import perception
from gatepilot_learning.cmvae.examples import pose_examples, red_gate
from gatepilot_learning.cmvae.network import CONSTRAINED, CmvaeNetwork, Perception
from gatepilot_learning.paper.recipe import FORMS
from gatepilot_learning.training.examples import make_examples
from gatepilot_learning.training.run import Run, TrainSettings


def test_one_command_writes_the_table_and_the_figures_and_a_second_run_trains_nothing(tmp_path, capsys):
    arguments = ["reproduce", "--effort=0.001", f"--out={tmp_path}"]
    assert main(arguments) == 0
    page = (tmp_path / "results.md").read_text()
    rows = [line.split(" | ")[0][2:] for line in page.splitlines() if line.startswith(("| bc", "| racer"))]
    assert rows == ["bc_con", "bc_unc", "bc_reg", "racer", *FORMS, "racer"]
    assert "| racer | 100 (" in page
    assert len(list(tmp_path.glob("*.png"))) == page.count("![") == 5
    cards = [Model(tmp_path / f"{name}.onnx").card for name in FORMS]
    assert [(card.reports_gates, card.decodes) for card in cards] == [(1, 1), (1, 1), (1, 0), (0, 1), (0, 0)]
    capsys.readouterr()
    assert main(arguments) == 0
    assert (tmp_path / "results.md").read_text() == page
    assert "encoder" not in capsys.readouterr().err


def test_the_five_are_of_one_size():
    def flying_weights(network):
        return sum(weight.numel() for part in (network.vae.encoder, network.policy) for weight in part.parameters())

    sizes = [flying_weights(CmvaeNetwork(form)) for form in FORMS.values()]
    assert max(sizes) / min(sizes) < 1.01


def test_two_torchrun_ranks_end_with_the_same_weights(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    script = Path(__file__).with_name("ranked_training.py")
    command = ["env", "GLOO_SOCKET_IFNAME=lo", *torchrun, f"--master-port={port}", script, tmp_path]
    subprocess.run(command, check=True, timeout=240)
    first, second, exported = (load_file(tmp_path / f"{name}.safetensors") for name in ("rank_0", "rank_1", "bc_con"))
    torch.manual_seed(0)
    assert not torch.equal(first["policy.0.weight"], CmvaeNetwork().policy[0].weight)
    assert all(torch.equal(first[name], second[name]) and torch.equal(first[name], exported[name]) for name in first)


def test_the_papers_kl_weight_collapses_the_latent_and_that_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(perception, "KL_WEIGHT", 8.0)
    monkeypatch.setattr(perception, "BATCH", 16)
    run = Run(tmp_path, TrainSettings(recipe="toy"))
    examples = make_examples(run, "poses", 100, partial(pose_examples, red_gate))
    with pytest.raises(GatepilotError, match="has collapsed"):
        perception.fit_perception(run, "vae", Perception(CONSTRAINED), examples, 120, 1e-2)
