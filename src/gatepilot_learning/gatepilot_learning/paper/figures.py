"""The paper's figures, as PNG files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from gatepilot_learning.cmvae.network import Perception
from gatepilot_learning.pose_evaluation import PARTS

STEPS = 9
TIED = ("range", "azimuth", "polar", "yaw")


def figure_7(offsets: Sequence[int], races: dict[str, list[dict[str, Any]]], path: Path) -> None:
    figure = Figure((8, 3.4), layout="constrained")
    axes, width = figure.subplots(), 0.85 / len(races)
    for index, (name, results) in enumerate(races.items()):
        shares = np.array([result["gates_percent"] for result in results])
        reach = np.abs(np.transpose([result["gates_percent_interval"] for result in results]) - shares)
        places = np.add(offsets, width * (index - (len(races) - 1) / 2))
        axes.bar(places, shares, width, yerr=reach, label=name, error_kw={"linewidth": 0.8, "capsize": 2})
    axes.set(xticks=offsets, xlabel="Random offset of each gate, m", ylabel="Gates passed, %", ylim=(0, 102))
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path)


def error_histograms(errors: dict[str, list[list[float]]], path: Path) -> None:
    figure = Figure((10, 2.6), layout="constrained")
    for part, (axes, label, reach) in enumerate(zip(figure.subplots(1, 4), PARTS, (1.5, 4, 4, 60), strict=True)):
        for name, rows in errors.items():
            values = np.reshape(rows, (-1, 4))[:, part]
            axes.hist(values, 40, range=(-reach, reach), histtype="step", label=None if part else name)
        axes.set(xlabel=label.replace("_", " error, "), yticks=[])
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path)


@torch.no_grad()
def latent_space(vae: Perception, shown: Tensor, many: Tensor, folder: Path) -> None:
    """Reconstructs the `shown` pictures, blends two of them, and sweeps each latent as far as `many` spread it."""
    latents, _ = vae.encode(shown)
    _grid({"seen": shown / 255, "decoded": vae.picture(latents)}, folder / "reconstructions.png")

    ends = latents[:, 1].argsort()[[0, -1]]  # the gates that lie furthest apart
    blend = vae.picture(torch.lerp(latents[ends[0]], latents[ends[1]], torch.linspace(0, 1, STEPS)[:, None]))
    seen = shown[ends] / 255
    _grid({"blend": torch.cat([seen[:1], blend, seen[1:]])}, folder / "interpolation.png")

    sweeps = vae.encode(many)[0].quantile(torch.linspace(0.05, 0.95, STEPS), dim=0)
    rows = {}
    for index in range(vae.latents):
        swept = latents.median(dim=0).values.repeat(STEPS, 1)
        swept[:, index] = sweeps[:, index]
        rows[TIED[index] if index < len(TIED) else f"free {index + 1}"] = vae.picture(swept)
    _grid(rows, folder / "traversals.png")


def _grid(rows: dict[str, Tensor], path: Path) -> None:
    mosaic = np.vstack([np.hstack(list(row.numpy(force=True))) for row in rows.values()])
    height, width, _ = mosaic.shape
    figure = Figure((width / 100 + 1, height / 100 + 0.2), layout="constrained")
    axes = figure.subplots()
    axes.imshow(mosaic)
    axes.set(xticks=[], yticks=(np.arange(len(rows)) + 0.5) * height / len(rows), yticklabels=list(rows))
    figure.savefig(path)
