"""Finds up to four gates in a picture, then measures each in a close-up.

The close-up is a virtual camera that looks straight at the candidate, upright and zoomed to its distance. So every
gate looks much alike to the second network, which can be small and yet exact.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from gatepilot_core.camera import Calibration
from gatepilot_learning.layers import dense

VIEW = Calibration.from_fov(320, 240, 90)
CANDIDATES = 4
CLOSE_UP = 48  # pixels
CLOSE_UP_REACH = 1.15  # metres from its centre to its edge, at the candidate's distance
LEVELS = ((16, 7.0), (32, 2.0))  # each map's stride in pixels, and the distance of the gates that it is for


def convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, padding=(size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def standardised(pictures: Tensor) -> Tensor:
    """Dim and washed-out pictures come out like any other."""
    centred = pictures - pictures.mean(dim=(2, 3), keepdim=True)
    return centred * (1 / (centred.abs().mean(dim=(2, 3), keepdim=True).mean(dim=1, keepdim=True) + 4))


def cells() -> Tensor:
    """For each cell of the finder's maps: its pixel x and y, its stride, and its level's log distance."""
    rows = [
        (stride * column + 3.5, stride * row + 3.5, stride, math.log(distance))
        for stride, distance in LEVELS
        for row in range(math.ceil(VIEW.height / stride))
        for column in range(VIEW.width // stride)
    ]
    return torch.tensor(rows)


def to_pixels(points: Tensor) -> Tensor:
    """From the body frame."""
    return torch.tensor([VIEW.cx, VIEW.cy]) - VIEW.fx * points[..., 1:] / points[..., :1].clamp(min=0.05)


def to_points(pixels: Tensor, distance: Tensor) -> Tensor:
    rays = torch.cat([torch.ones_like(distance), (torch.tensor([VIEW.cx, VIEW.cy]) - pixels) / VIEW.fx], dim=-1)
    return rays * (distance / length(rays))


def length(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(dim=-1, keepdim=True).sqrt()


class Finder(nn.Module):
    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            convolution(3, 16, 2, 4), convolution(16, 24, 2), convolution(24, 48, 2), convolution(48, 48)
        )
        self.coarse = nn.Sequential(
            convolution(48, 64, 2), convolution(64, 64), convolution(64, 64), convolution(64, 48)
        )
        self.merge = convolution(48, 32)
        self.heads = nn.ModuleList([nn.Conv2d(32, 4, 1), nn.Conv2d(48, 4, 1)])
        self.register_buffer("cells", cells(), persistent=False)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each cell: the logit of a gate there, its centre in pixels, and its log distance."""
        # The two are the same sum. torch is quick at the first, and onnxruntime at the second.
        if self.training:
            halved = functional.interpolate(pictures, scale_factor=0.5, mode="bilinear")
        else:
            halved = functional.avg_pool2d(pictures, 2)
        fine = self.fine(standardised(halved))
        coarse = self.coarse(fine)
        merged = self.merge(fine + functional.interpolate(coarse, scale_factor=2.0)[:, :, : fine.shape[2]])
        maps = torch.cat([self.heads[0](merged).flatten(2), self.heads[1](coarse).flatten(2)], dim=2).transpose(1, 2)
        return (
            maps[..., 0] - 4,
            self.cells[:, :2] + maps[..., 1:3] * self.cells[:, 2:3],
            self.cells[:, 3:] + maps[..., 3:] / 2,
        )


def best_candidates(logits: Tensor, pixels: Tensor, log_distance: Tensor) -> Tensor:
    """The likeliest places that are not the same gate twice, as points in the body frame."""
    log_distance = log_distance.clamp(-0.7, 3.3)
    # In these units, two cells that lie within 1 of each other speak of one gate.
    places, chosen = torch.cat([pixels, log_distance], dim=2), []
    for _ in range(CANDIDATES):
        best = places.gather(1, logits.argmax(dim=1)[:, None, None].expand(-1, 1, 3))
        gap = (places - best) ** 2
        apart = gap[..., :2].sum(dim=2) * (best[..., 2].exp() / (0.9 * VIEW.fx)) ** 2 + gap[..., 2] * 4
        logits = torch.where(apart < 1, -100.0, logits)
        chosen.append(best)
    best = torch.cat(chosen, dim=1)
    return to_points(best[..., :2], best[..., 2:].exp())


def close_up_axes(candidates: Tensor, up: Tensor) -> Tensor:
    """Rows: to the candidate, then the close-up's left and up, a metre long. All in the body frame."""
    forward = candidates / length(candidates)
    left = torch.linalg.cross(up[:, None].expand_as(forward), forward)
    left = left / (length(left) + 1e-6)
    return torch.stack([candidates, left, torch.linalg.cross(forward, left)], dim=2)


class Measurer(nn.Module):
    raster: Tensor
    to_grid: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            convolution(3, 16, 2, 4),
            convolution(16, 32, 2, 4),
            convolution(32, 32),
            convolution(32, 64, 2),
            convolution(64, 64),
            convolution(64, 64, 2),
            nn.Flatten(),
        )
        self.head = dense(64 * 9 + 2, 128, 128, 16, activation=nn.SiLU)
        steps = torch.linspace(1, -1, CLOSE_UP) * CLOSE_UP_REACH
        above, left = torch.meshgrid(steps, steps, indexing="ij")
        self.register_buffer("raster", torch.stack([torch.ones_like(left), left, above]).flatten(1), persistent=False)
        to_grid = torch.diag(torch.tensor([1, -2 * VIEW.fx / VIEW.width, -2 * VIEW.fy / VIEW.height]))
        self.register_buffer("to_grid", to_grid, persistent=False)

    def close_ups(self, pictures: Tensor, axes: Tensor) -> Tensor:
        rays = (axes @ self.to_grid).transpose(2, 3) @ self.raster
        grid = (rays[:, :, 1:] / rays[:, :, :1].clamp(min=1e-3)).transpose(2, 3)
        sampled = functional.grid_sample(pictures, grid, align_corners=False)
        return sampled.transpose(1, 2).reshape(-1, 3, CLOSE_UP, CLOSE_UP)

    def forward(self, pictures: Tensor, axes: Tensor, up: Tensor) -> Tensor:
        """For each close-up: a logit; offsets left and up; log distance ratio; yaw; three log spreads; four corners."""
        distance = length(axes[:, :, 0])
        rise = (axes[:, :, 0] * up[:, None]).sum(dim=2, keepdim=True) / distance
        close_ups = standardised(self.close_ups(pictures, axes)).contiguous(memory_format=torch.channels_last)
        context = torch.cat([4 * rise, 2 * distance.log() - 3], dim=2).flatten(0, 1)
        output = self.head(torch.cat([self.features(close_ups), context], dim=1)).unflatten(0, axes.shape[:2])
        return output * _OUTPUT_SCALE + _OUTPUT_START


_OUTPUT_SCALE = torch.tensor([2.0, 0.2, 0.2, 0.15, 0.5, 0.5, 0.5, 0.5, *[0.2] * 8])
_OUTPUT_START = torch.tensor([0.0, 0, 0, 0, 0, -2.5, -2.5, -1.2, *[0] * 8])


class GateEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder, self.measurer = Finder(), Measurer()

    def forward(self, images: Tensor, up: Tensor) -> Tensor:
        """RGB bytes, and the world's up in the body frame, to the sightings that docs/models.md describes."""
        pictures = images.permute(0, 3, 1, 2).float()
        axes = close_up_axes(best_candidates(*self.finder(pictures)), up)
        output = self.measurer(pictures, axes, up)
        towards = axes[:, :, 0] + output[..., 1:2] * axes[:, :, 1] + output[..., 2:3] * axes[:, :, 2]
        distance = length(axes[:, :, 0]) * output[..., 3:4].exp()
        spread = output[..., 5:8].exp()
        parts = [towards * (distance / length(towards)), output[..., 4:5], spread[..., :1], spread[..., 1:2] * distance]
        return torch.cat([output[..., :1].sigmoid(), *parts, spread[..., 2:]], dim=2)
