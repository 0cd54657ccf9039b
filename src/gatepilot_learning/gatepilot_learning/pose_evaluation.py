"""Scores the gate that a model reports from one picture."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import wrap_angle
from gatepilot_core.images import Picture
from gatepilot_core.state import GatePose
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot, PilotSettings
from gatepilot_sim.render.scene import Look
from gatepilot_sim.sight import seen_from, share_in_view
from gatepilot_sim.stills import OPENING, Still, stills

DISTANCES, MOST_TURNED = (1.5, 10.0), np.radians(60)
PARTS = ("range_m", "azimuth_deg", "polar_deg", "yaw_deg")


def _fair_pictures(look: Look, seed: int) -> Iterator[tuple[Still, GatePose | None]]:
    """Those with no gate in view, and those with just one, most of which is in view."""
    for still in stills(np.random.default_rng([seed, *b"evaluation"]), lambda _: look, 320):
        shares = share_in_view(still.poses, OPENING, still.state, still.lens)
        if not shares.any():
            yield still, None
        elif np.count_nonzero(shares) == 1 and shares.max() >= 0.7:
            gate = seen_from(still.state, still.poses[shares.argmax()])
            distance, azimuth, _, yaw = gate.spherical()
            if DISTANCES[0] <= distance <= DISTANCES[1] and abs(yaw - azimuth) <= MOST_TURNED:
                yield still, gate


def evaluate_poses(model_path: Path, look: Look, seed: int, pictures: int) -> dict[str, Any]:
    return summarise_poses(measure_poses(model_path, look, seed, pictures))


def measure_poses(model_path: Path, look: Look, seed: int, pictures: int) -> dict[str, list[Any]]:
    """Whether a gate was reported in each picture with and without one, and the signed errors of those found."""
    model = Model(model_path)
    if not model.card.reports_gates:
        raise GatepilotError(f"the {model.card.name} model reports no gates, so it has no poses to score")
    measured: dict[str, list[Any]] = {"found": [], "invented": [], "errors": []}
    for still, truth in tqdm(islice(_fair_pictures(look, seed), pictures), "pictures", pictures):
        pilot = Pilot(model, PilotSettings(gate_opening=OPENING))
        pilot.set_lens(still.lens)
        pilot.add_odometry(still.state)
        gate = pilot.step(0, Picture(still.image)).gate
        measured["found" if truth else "invented"].append(gate is not None)
        if truth and gate:
            distance, azimuth, polar, yaw = np.subtract(gate.spherical(), truth.spherical()).tolist()
            measured["errors"].append([distance, *np.degrees([azimuth, polar, wrap_angle(2 * yaw) / 2]).tolist()])
    return measured


def summarise_poses(measured: dict[str, list[Any]]) -> dict[str, Any]:
    """Mean absolute errors, each with its standard error."""
    found, invented = measured["found"], measured["invented"]
    return {
        "with_gate": len(found),
        "reported_percent": round(100 * sum(found) / max(len(found), 1), 1),
        "without_gate": len(invented),
        "reported_anyway_percent": round(100 * sum(invented) / max(len(invented), 1), 1),
        **{
            name: {
                "mean": round(float(part.mean()), 3),
                "standard_error": round(float(part.std() / len(part) ** 0.5), 3),
            }
            for name, part in zip(PARTS, np.abs(measured["errors"]).T, strict=False)
        },
    }
