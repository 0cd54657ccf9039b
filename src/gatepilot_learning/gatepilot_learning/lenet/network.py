"""The paper's network. Only the first convolution is unpadded, which gives its 12,160 features."""

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from gatepilot_core.camera import Calibration
from gatepilot_learning.layers import as_input

VIEW = Calibration.from_fov(320, 180, 80)  # about what a Bebop 2 streams
FEATURES = 12_160
STATE = ("vx", "vy", "vz", "altitude")


# Brightness, red against green, and blue against yellow, scaled to vary about equally in a picture.
WHITENING = torch.tensor([[0.15, 0.15, 0.15], [2.0, -2.0, 0.0], [-0.5, -0.5, 1.0]])


class WhitenedColours(nn.Module):
    def forward(self, kernels: Tensor) -> Tensor:
        return torch.einsum("ocyx,cd->odyx", kernels, WHITENING)


def _layer(convolution: nn.Conv2d, pool: int) -> nn.Sequential:
    # Pooling before tanh gives the paper's result for less work, since tanh is monotonic.
    return nn.Sequential(
        convolution, nn.MaxPool2d(pool), nn.BatchNorm2d(convolution.out_channels, affine=False), nn.Tanh()
    )


class LeNet(nn.Module):
    """Whitening and normalising only rescale the convolutions. Without them it needs hours on a CPU, not minutes."""

    centre: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        register_parametrization(first := nn.Conv2d(3, 16, 10), "weight", WhitenedColours())
        self.first = _layer(first, 4)
        self.rest = nn.Sequential(
            _layer(nn.Conv2d(16, 32, 5, padding=2), 2), _layer(nn.Conv2d(32, 64, 5, padding=2), 2), nn.Flatten()
        )
        self.head = nn.Linear(FEATURES, len(STATE))
        self.register_buffer("centre", torch.zeros(len(STATE)))
        self.register_buffer("spread", torch.ones(len(STATE)))

    def features(self, images: Tensor) -> Tensor:
        # Scaled down, or one step of Adam on so many weights would throw the output far past its target.
        return self.rest(self.first(as_input(images))) / 50

    def forward(self, image: Tensor) -> tuple[Tensor]:
        return (self.head(self.features(image[None]))[0] * self.spread + self.centre,)
