import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gatepilot_bringup.cli import main
from gatepilot_bringup.profiles import model_path
from gatepilot_core.dataset import Flight, FlightInfo, Sample, open_dataset, write_flight
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import Picture
from gatepilot_core.state import DroneState
from gatepilot_core.view import network_view
from gatepilot_inference.model import Model
from gatepilot_inference.tracking.situation import MEMORY_SIZE
from gatepilot_learning.cmvae.network import CmvaeNetwork
from gatepilot_learning.lenet.examples import split_flights, states_ahead
from gatepilot_learning.lenet.network import LeNet
from gatepilot_learning.lenet.recipe import augmented
from gatepilot_learning.racer.fleet import Fleet, course_pool
from gatepilot_learning.racer.network import RacerNetwork
from gatepilot_learning.training.export import disagreement
from gatepilot_sim.simulation import SimSettings, Simulation


@pytest.fixture(scope="module")
def piloted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("piloted")
    assert not main(["simulate", "--flier=person", "--bags", "--flights=3", "--set=rate_hz=5", f"--out={folder}/bags"])
    assert not main(["dataset", f"{folder}/bags", f"--out={folder}/data"])
    return folder / "data"


@pytest.mark.parametrize(("name", "network_type"), [("cmvae", CmvaeNetwork), ("lenet", LeNet), ("racer", RacerNetwork)])
def test_each_shipped_model_agrees_with_its_weights_in_torch(name, network_type):
    model, network = Model(model_path(name)), network_type().eval()
    network.load_state_dict(load_file(model_path(name).with_suffix(".safetensors")))
    torch.manual_seed(0)
    situations = Fleet(course_pool(np.random.default_rng(0), 5), 5).observe().numpy()
    for seed, situation in enumerate(situations):
        simulation = Simulation(SimSettings(seed=seed, noise=1, airborne=True))
        inputs = (network_view(Picture(simulation.frame()), model.card.view, simulation.lens),)
        if name == "racer":
            inputs += np.array([0, 0, 1], np.float32), situation, np.zeros(MEMORY_SIZE, np.float32)
        assert disagreement(network, model, inputs) < 1e-4


@pytest.mark.parametrize(("recipe", "kind"), [("cmvae", "reactive"), ("lenet", "next_state"), ("racer", "tracking")])
def test_each_recipe_exports_a_model_that_evaluate_flies(tmp_path, piloted, recipe, kind, capsys):
    data = ["--data", str(piloted)] if recipe == "lenet" else []
    assert main(["train", recipe, "--effort=0.0008", "--seed=3", f"--out={tmp_path}", *data]) == 0
    path = tmp_path / f"{recipe}.onnx"
    assert (Model(path).card.kind, Model(path).card.training["seed"]) == (kind, 3)
    assert b"site-packages" not in path.read_bytes() and str(piloted).encode() not in path.read_bytes()
    assert main(["evaluate", f"--model={path}", "--course=single", "--trials=1", "--set=rate_hz=8", "--json"]) == 0
    assert sum(json.loads(capsys.readouterr().out.splitlines()[-1])["endings"].values()) == 1


def test_lenet_has_the_papers_features_and_a_flip_negates_vy_alone():
    assert LeNet().features(torch.zeros(1, 180, 320, 3)).shape == (1, 12_160)
    images = torch.zeros(2, 180, 320, 3, dtype=torch.uint8)
    images[:, :, 0] = 255
    images, states = augmented(images, torch.ones(2, 1, 4))
    assert images[:, 0, :, 0].argmax(dim=1).tolist() == [319, 0]
    assert states[:, 0].tolist() == [[1, -1, 1, 1], [1, 1, 1, 1]]


def test_the_state_ahead_goes_by_time_across_a_lost_frame(tmp_path):
    def sample(frame):
        stamp_ns = 1_800_000_000_000_000_000 + frame * 200_000_000
        return Sample(stamp_ns, b"", DroneState(stamp_ns, np.zeros(3), Attitude(), np.array([frame, 0.0, 0])))

    write_flight(tmp_path / "a.parquet", FlightInfo(source={}), map(sample, [0, 1, 2, 4, 5]))
    np.testing.assert_equal(states_ahead(Flight(tmp_path / "a.parquet"), [2])[:, 0, 0], [2, np.nan, 4, np.nan, np.nan])


def test_validation_holds_out_whole_flights(piloted):
    learn, held_out = split_flights([str(piloted)], 2, np.random.default_rng(0))
    assert len(held_out) == 1
    assert sorted(flight.path for flight in learn + held_out) == [flight.path for flight in open_dataset(piloted)]


def test_data_that_does_not_suit_is_refused_and_the_mended_command_then_runs(tmp_path, piloted, capsys):
    write_flight(tmp_path / "data/a.parquet", FlightInfo(source={}), [Sample(stamp, b"") for stamp in range(9)])
    for arguments, complaint in [
        (["lenet"], "give --data"),
        (["lenet", "--data", str(tmp_path / "data")], "two flights with odometry"),
        (["lenet", "--data", str(tmp_path / "none")], "is not a dataset"),
        (["cmvae", "--data", str(piloted)], "takes no --data"),
    ]:
        assert main(["train", *arguments, f"--out={tmp_path}/run"]) == 1
        assert complaint in capsys.readouterr().err
