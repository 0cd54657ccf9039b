"""Trains the five policies, scores them, and writes the tables and figures. Each finished part is kept."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import load_file

from gatepilot_core.files import whole_file
from gatepilot_learning.cmvae.examples import pose_examples
from gatepilot_learning.cmvae.network import CmvaeNetwork
from gatepilot_learning.evaluation import evaluate
from gatepilot_learning.layers import tensor
from gatepilot_learning.paper import figures, recipe
from gatepilot_learning.pose_evaluation import PARTS, measure_poses, summarise_poses
from gatepilot_learning.training import team
from gatepilot_learning.training.run import Run
from gatepilot_sim.render.scene import LOOKS
from gatepilot_sim.simulation import SimSettings

OFFSETS = (0, 1, 2, 3)
TRACKS, LAPS, PICTURES = 10, 3, 1000
FIRST_SEED = 7000


def reproduce(run: Run, racer: Path) -> Path:
    """Returns the page of results."""
    models = {name: run.folder / f"{name}.onnx" for name in recipe.FORMS}
    for path in [path for path in models.values() if not path.with_suffix(".safetensors").exists()]:
        recipe.train(run, path)
    page = run.folder / "results.md"
    team.by_leader(partial(_report, run, models | {"racer": racer}, page))
    return page


def _kept(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        with whole_file(path) as draft:
            draft.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def _report(run: Run, models: dict[str, Path], page: Path) -> None:
    (scores := run.folder / "scores").mkdir(exist_ok=True)
    pictures, look = max(20, min(PICTURES, run.scaled(PICTURES))), LOOKS["field"]
    poses = {
        name: _kept(scores / f"{name}_poses.json", partial(measure_poses, path, look, FIRST_SEED, pictures))
        for name, path in models.items()
        if name == "racer" or recipe.FORMS[name].pose
    }
    track = SimSettings(seed=FIRST_SEED, rate_hz=30, laps=min(LAPS, run.scaled(LAPS)))
    races = {
        name: [
            _kept(
                scores / f"{name}_{offset}m.json",
                partial(evaluate, path, None, track.changed({"noise": offset}), min(TRACKS, run.scaled(TRACKS))),
            )
            for offset in OFFSETS
        ]
        for name, path in models.items()
    }
    network = CmvaeNetwork().eval()
    network.load_state_dict(load_file(models["bc_con"].with_suffix(".safetensors")))
    examples = pose_examples(lambda _: look, run.rng("figures"), 200)
    near = examples[np.abs(examples["gate"][:, 0] - 3).argsort()[:8]]
    figures.figure_7(OFFSETS, races, run.folder / "figure_7.png")
    figures.error_histograms({name: measured["errors"] for name, measured in poses.items()}, run.folder / "errors.png")
    figures.latent_space(network.vae, tensor(near["image"]), tensor(examples["image"]), run.folder)
    page.write_text(_page({name: summarise_poses(measured) for name, measured in poses.items()}, races))


def _page(poses: dict[str, dict[str, Any]], races: dict[str, list[dict[str, Any]]]) -> str:
    def error(part: dict[str, float] | None) -> str:
        return f"{part['mean']:.2f} ± {part['standard_error']:.3f}" if part else "none reported"

    def share(result: dict[str, Any]) -> str:
        return "{:.0f} ({:.0f} to {:.0f})".format(result["gates_percent"], *result["gates_percent_interval"])

    table_1 = _table(
        ["Encoder of", "Range, m", "Azimuth, °", "Polar, °", "Yaw, °", "Reported, %"],
        [[name, *(error(row.get(part)) for part in PARTS), row["reported_percent"]] for name, row in poses.items()],
    )
    figure_7 = _table(
        ["Policy", *(f"{offset} m" for offset in OFFSETS), "Speed at 0 m, m/s"],
        [[name, *map(share, row), row[0]["speed"] or "-"] for name, row in races.items()],
    )
    images = ("figure_7", "errors", "reconstructions", "traversals", "interpolation")
    return "\n\n".join(
        [
            "## Table I: mean error of the gate's pose, and its standard error",
            table_1,
            "## Figure 7: per cent of gates passed at each offset, with 90% intervals",
            figure_7,
            *(f"![{name}]({name}.png)" for name in images),
        ]
    )


def _table(heads: list[str], rows: list[list[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heads, ["---"] * len(heads), *rows))
