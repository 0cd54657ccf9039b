import shutil

import numpy as np
import pytest
import yaml

from gatepilot_bringup.cli import main
from gatepilot_bringup.profiles import model_path
from gatepilot_core.dataset import FlightInfo, Sample, write_flight
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import decode_compressed, encode_jpeg
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot, PilotSettings
from gatepilot_learning.adaptation.survey import SURE, alike, choose_frames, gates_in, survey, write_backdrops
from gatepilot_sim.flights import demonstrate
from gatepilot_sim.render.scene import LOOKS
from gatepilot_sim.simulation import SimSettings, Simulation

BLUE, RED = LOOKS["depot"].gate_colour, LOOKS["field"].gate_colour


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    for seed in range(4):
        simulation = Simulation(SimSettings(course="single", look=LOOKS["depot"], seed=seed, airborne=True, rate_hz=8))
        samples = (Sample(state.stamp_ns, encode_jpeg(image)) for image, state, *_ in demonstrate(simulation, "expert"))
        write_flight(folder / f"{seed}.parquet", FlightInfo(source={}), samples)
    return folder


def test_the_survey_finds_the_gates_colour_and_paints_them_out(footage, tmp_path):
    finder, frames = Model(model_path("racer")), choose_frames([str(footage)], 100)
    site = survey(frames, finder, None)
    assert alike(np.array(site.colour), np.array(BLUE))
    with_gate = sum(bool(gates) and gates[0].confidence > SURE for gates in site.gates)
    assert with_gate > len(frames) / 2
    write_backdrops(site, finder.card.view, tmp_path)
    backdrops = [decode_compressed(path.read_bytes()).rgb() for path in tmp_path.iterdir()]
    left = [gate for picture in backdrops for gate in gates_in(finder, picture, Attitude())]
    assert sum(gate.sighting.confidence > SURE and alike(gate.colour, np.array(BLUE)) for gate in left) < with_gate / 5
    assert sum(map(bool, survey(frames, finder, (20, 200, 20)).gates)) < with_gate / 5


def test_a_paint_is_known_in_haze_and_shade_and_told_from_others():
    seen = np.array([(200, 110, 105), (60, 12, 10), (230, 100, 20), BLUE, (128, 128, 128), (40, 160, 40)], float)
    assert alike(seen, np.array(RED)).tolist() == [True, True, True, False, False, False]
    assert alike(seen, np.array([250, 250, 250])).tolist() == [False, False, False, False, True, False]


@pytest.mark.parametrize("name", ["cmvae", "racer"])
def test_one_command_adapts_exports_and_reports(footage, tmp_path, name, capsys):
    told = ["--gate-colour", *map(str, BLUE), "--gate-opening=1.5", "--gate-bar=0.25"]
    assert main(["adapt", str(footage), f"--model={name}", "--effort=0.002", f"--out={tmp_path}", *told]) == 0
    report = yaml.safe_load(capsys.readouterr().out)
    assert report["gate_colour"] == list(BLUE)
    assert 0 <= report["after"]["simulated_site_gates_percent"] <= 100
    assert (report["before"]["surveyed_gates_found_percent"] > 80) == (name == "racer")  # cmvae knows only red gates
    adapted = Model(tmp_path / f"{name}.onnx")
    assert (Pilot(adapted).gate_opening, Pilot(adapted, PilotSettings(gate_opening=2)).gate_opening) == (1.5, 2)
    assert str(footage).encode() not in (tmp_path / f"{name}.onnx").read_bytes()


def test_what_cannot_be_adapted_is_refused_before_any_training(footage, tmp_path, capsys):
    write_flight(tmp_path / "few/a.parquet", FlightInfo(source={}), [Sample(1, b"")])
    bare = shutil.copy(model_path("cmvae"), tmp_path)
    for arguments, complaint in [
        ([str(footage), "--model=lenet"], "lenet cannot"),
        ([str(footage), f"--model={bare}"], "needs the model's own weights"),
        ([str(footage), "--gate-colour", "0", "0", "300"], "'gate_colour.2' should be less"),
        ([str(tmp_path / "few")], "at least 20 frames, and the footage has 1"),
        ([str(tmp_path / "none")], "is not a dataset"),
    ]:
        assert main(["adapt", *arguments, f"--out={tmp_path}/run"]) == 1
        assert complaint in capsys.readouterr().err
