"""Surveys the footage, builds a simulated site from it, fine-tunes there, and reports before and after."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import wrap_angle
from gatepilot_core.images import Picture
from gatepilot_core.state import DroneState
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot
from gatepilot_learning.adaptation.survey import SURE, Survey, choose_frames, survey, views, write_backdrops
from gatepilot_learning.adaptation.tuning import tune_cmvae, tune_racer
from gatepilot_learning.cmvae.network import CmvaeNetwork
from gatepilot_learning.evaluation import evaluate
from gatepilot_learning.racer.network import RacerNetwork
from gatepilot_learning.training import team
from gatepilot_learning.training.run import Run
from gatepilot_sim.render.scene import Look
from gatepilot_sim.simulation import SimSettings
from gatepilot_sim.stills import OPENING

TUNERS: dict[str, tuple[Any, Any]] = {"cmvae": (CmvaeNetwork, tune_cmvae), "racer": (RacerNetwork, tune_racer)}
MOST_FRAMES, TRIALS = 4000, 10
SAME_GATE = np.radians(5)


def adapt(run: Run, finder: Path) -> dict[str, Any]:
    """`finder` is the `racer` model that surveys the footage."""
    settings = run.settings
    base = Path(str(settings.base))
    card = Model(base).card
    if card.name not in TUNERS:
        raise GatepilotError(f"{' and '.join(TUNERS)} can be adapted, and {card.name} cannot")
    network_type, tune = TUNERS[card.name]
    network = _with_weights(network_type(), base.with_suffix(".safetensors"))
    surveyor = Model(finder)
    site = survey(choose_frames(settings.data, run.scaled(MOST_FRAMES)), surveyor, settings.gate_colour)
    team.by_leader(partial(write_backdrops, site, surveyor.card.view, backdrops := run.folder / "backdrops"))
    bar = settings.gate_bar and min(2.0, settings.gate_bar * OPENING / settings.gate_opening)
    look = Look(photos=backdrops, gate_colour=site.colour, gate_bar=bar, harshness=0.6)
    training = run.provenance() | {"footage_frames": len(site.frames), "gate_colour": site.colour}
    card = card.changed({"site_opening": settings.gate_opening, "training": training})
    tune(run, network, card, site, partial(_varied, look), out := run.folder / f"{card.name}.onnx")
    if team.rank():
        return {}
    return {
        "model": str(out),
        "frames": len(site.frames),
        "gate_colour": site.colour and list(site.colour),
        "before": _score(run, base, site, look, surveyor),
        "after": _score(run, out, site, look, surveyor),
    }


def _with_weights(network: nn.Module, path: Path) -> nn.Module:
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError):
        raise GatepilotError(f"adapting needs the model's own weights in {path}, as training writes them") from None
    return network


def _varied(site: Look, rng: np.random.Generator) -> Look:
    """Some scenery is made up, so that the model still flies where the footage did not look."""
    return site if rng.random() < 0.65 else site.changed({"photos": None})


def _score(run: Run, path: Path, site: Survey, look: Look, surveyor: Model) -> dict[str, Any]:
    track = SimSettings(noise=1, seed=9000, rate_hz=30, laps=min(3, run.scaled(3)), look=look)
    races = evaluate(path, None, track, min(TRIALS, run.scaled(TRIALS)))
    model, agreed = Model(path), []
    for frame, view, gates in zip(site.frames, views(site.frames, surveyor.card.view), site.gates, strict=True):
        if sure := [gate.pose().spherical()[1:3] for gate in gates if gate.confidence >= SURE]:
            pilot = Pilot(model)
            pilot.set_lens(surveyor.card.view)
            pilot.add_odometry(DroneState(0, np.zeros(3), frame.attitude, np.zeros(3)))
            gate = pilot.step(0, Picture(view)).gate
            agreed.append(gate and np.hypot(*wrap_angle(np.subtract(sure, gate.spherical()[1:3])).T).min() < SAME_GATE)
    return {
        "simulated_site_gates_percent": races["gates_percent"],
        "surveyed_gates_found_percent": round(100 * sum(map(bool, agreed)) / len(agreed), 1) if agreed else None,
    }
