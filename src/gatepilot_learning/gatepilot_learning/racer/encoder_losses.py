"""What the encoder is asked: where the gates are, exactly how each stands, and how far it may be trusted."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gatepilot_learning.racer.encoder import (
    CANDIDATES,
    LEVELS,
    VIEW,
    GateEncoder,
    best_candidates,
    close_up_axes,
    length,
    to_pixels,
)
from gatepilot_learning.racer.pictures import draw_batch
from gatepilot_learning.training import team
from gatepilot_learning.training.examples import Examples
from gatepilot_sim.sight import VISIBLE_SHARE
from gatepilot_sim.stills import OPENING

BATCH = 24
FURTHEST, MOST_TURNED = 20.0, 1.35  # beyond these a gate is neither asked for nor held against the network
LEVEL_SPLIT = (2.6, 3.6)  # gates between these distances go to both of the finder's maps
CORNERS = torch.tensor([[1.0, 1], [1, -1], [-1, -1], [-1, 1]]) * OPENING / 2


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _pick(values: Tensor, index: Tensor) -> Tensor:
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[2]))


def _finder_losses(cells: Tensor, found: tuple[Tensor, ...], gates: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    logits, pixels, log_distance = found
    centres, distance = to_pixels(gates[..., :3]), length(gates[..., :3])
    on_map = torch.minimum(centres.clamp(min=4), torch.tensor([VIEW.width - 12, VIEW.height - 12]))
    gap = ((on_map[:, :, None] - cells[:, :2]) / cells[:, 2:3]).abs().amax(dim=3)
    suits = torch.where(cells[:, 2] == LEVELS[0][0], distance > LEVEL_SPLIT[0], distance < LEVEL_SPLIT[1])
    owns = (gap < 0.75) & suits & wanted[..., None]
    cost, owner = torch.where(owns, distance, torch.inf).min(dim=1)
    positive = cost.isfinite()
    spared = ((gap < 1.3) & (gates[..., 4:] > 0) & (suits | (distance < 5))).any(dim=1) & ~positive
    weight = (8 / _pick(distance, owner)[..., 0]).clamp(max=1) * positive
    miss = torch.where(positive, 1 - logits.sigmoid(), logits.sigmoid())
    focal = functional.binary_cross_entropy_with_logits(logits, positive.float(), reduction="none") * miss**2
    metres = (pixels - _pick(centres, owner)).abs().sum(dim=2) * _pick(distance, owner)[..., 0] / VIEW.fx
    place = metres.clamp(max=4) + 2 * (log_distance - _pick(distance, owner).log()).abs()[..., 0]
    return {
        "find": 2 * (focal * torch.where(positive, weight, (~spared).float())).sum() / weight.sum().clamp(min=1),
        "place": _mean(place, weight),
    }


def _training_candidates(proposed: Tensor, gates: Tensor, wanted: Tensor) -> Tensor:
    """Half are the finder's, mostly its worst mistakes. Half are true gates, moved as it moves them."""
    odds = wanted / length(gates[..., :3])[..., 0].clamp(min=7) ** 3 + 1e-12
    index = torch.multinomial(odds, CANDIDATES // 2, replacement=True)
    true = _pick(gates[..., :3], index)
    moved = (true + 0.13 * torch.randn_like(true)) * (0.13 * torch.randn_like(true[..., :1])).exp()
    mistaken = (torch.cdist(proposed, gates[..., :3]) > 0.3 * length(proposed) + 0.3).all(dim=2)
    keenness = 1.5 * mistaken - 0.3 * torch.arange(CANDIDATES) + 2 * torch.rand(mistaken.shape)
    first, second = _pick(proposed, keenness.argsort(dim=1, descending=True)).chunk(2, dim=1)
    usable = wanted.gather(1, index)[..., None] & (moved[..., :1] > 0.2)
    return torch.cat([torch.where(usable, moved, second), first], dim=1)


def _measurer_losses(
    output: Tensor, axes: Tensor, gates: Tensor, wanted: Tensor, up: Tensor, exact: Tensor
) -> dict[str, Tensor]:
    to_close_up = torch.linalg.inv(axes)
    local = gates[:, None, :, :3] @ to_close_up
    offset = local[..., 1:] / local[..., :1].clamp(min=1e-3)
    ratio = (length(gates[:, None, :, :3]) / length(axes[:, :, None, 0])).log()
    misfit = torch.maximum(length(offset) / 0.65, ratio.abs() / 0.45)[..., 0].masked_fill(gates[:, None, :, 4] == 0, 9)
    misfit, match = misfit.min(dim=2)
    gate = _pick(gates, match)
    positive = (misfit < 1) & wanted.gather(1, match)
    truth = torch.cat([offset, ratio], dim=3).gather(2, match[..., None, None].expand(-1, -1, 1, 3))[:, :, 0]
    errors = (output[..., 1:5] - torch.cat([truth, gate[..., 3:4]], dim=2)).abs()
    errors = torch.cat([errors[..., :2].mean(dim=2, keepdim=True), errors[..., 2:]], dim=2)
    weight = positive * (11 / length(gate[..., :3])[..., 0]).clamp(max=1) ** 2

    _, left, _ = close_up_axes(gate[..., :3], up).unbind(dim=2)
    ahead = torch.linalg.cross(left, up[:, None].expand_as(left))
    across = left * gate[..., 3:4].cos() - ahead * gate[..., 3:4].sin()
    corners = (gate[..., None, :3] + CORNERS @ torch.stack([across, up[:, None].expand_as(left)], dim=2)) @ to_close_up
    corners = (corners[..., 1:] / corners[..., :1].clamp(min=0.2) - CORNERS).flatten(2).clamp(-1, 1)

    # Some gates are lost in the dark or the clutter. A bounded loss on them does not teach the network to guess.
    missed = (
        (1 - (0.3 * functional.logsigmoid(output[..., 0])).exp()) / 0.3 * weight * (gate[..., 4] / 0.6).clamp(max=1)
    )
    invented = functional.softplus(output[..., 0]) * ((misfit > 1.25) | (gate[..., 4] < VISIBLE_SHARE))
    spread = output[..., 5:8]
    return {
        "judge": 4 * (missed + 1.5 * invented).mean(),
        "centre": 4 * _mean(errors[..., 0], weight),
        "range": 8 * _mean(errors[..., 1], weight * exact),
        "yaw": 3 * _mean(errors[..., 2], weight * exact),
        "corners": 6 * _mean((output[..., 8:] - corners).abs().mean(dim=2), weight),
        "spread": 0.15 * _mean((errors.detach() / spread.exp() + spread).mean(dim=2), positive * exact),
    }


def encoder_losses(
    encoder: GateEncoder, examples: Examples, rng: np.random.Generator, any_hue: bool = True
) -> dict[str, Tensor]:
    images, up, gates = draw_batch(examples, rng, team.share(BATCH), any_hue)
    wanted = (gates[..., 4] >= VISIBLE_SHARE) & (length(gates[..., :3])[..., 0] < FURTHEST)
    wanted &= (gates[..., 3].abs() < MOST_TURNED) & (gates[..., 0] > 0.3)
    pictures = images.permute(0, 3, 1, 2).float()
    found = encoder.finder(pictures)
    with torch.no_grad():
        # Some come as from a drone that is wrong about its attitude and its lens, where a gate is still a gate.
        exact = torch.rand(len(images), 1) > 0.15
        believed_up = functional.normalize(up + torch.randn_like(up) * torch.where(exact, 0.02, 0.2), dim=1)
        axes = close_up_axes(_training_candidates(best_candidates(*found), gates, wanted), believed_up)
        axes[:, :, 1:] += (
            0.14 * ~exact[..., None, None] * torch.randn(len(images), CANDIDATES, 2, 2).clamp(-2, 2) @ axes[:, :, 1:]
        )
    output = encoder.measurer(pictures, axes, believed_up)
    return _finder_losses(encoder.finder.cells, found, gates, wanted) | _measurer_losses(
        output, axes, gates, wanted, up, exact
    )
