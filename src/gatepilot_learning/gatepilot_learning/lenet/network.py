"""The paper's network. Only the first convolution is unpadded, which gives its 12,160 features."""

import torch
from torch import Tensor, nn

from gatepilot_core.camera import Calibration
from gatepilot_learning.layers import as_input

VIEW = Calibration.from_fov(320, 180, 80)  # about what a Bebop 2 streams
FEATURES = 12_160
STATE = ("vx", "vy", "vz", "altitude")


class LeNet(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        # Pooling before tanh gives the paper's result for less work, since tanh is monotonic.
        self.first = nn.Sequential(nn.Conv2d(3, 16, 10), nn.MaxPool2d(4), nn.Tanh())
        self.rest = nn.Sequential(
            *(nn.Conv2d(16, 32, 5, padding=2), nn.MaxPool2d(2), nn.Tanh()),
            *(nn.Conv2d(32, 64, 5, padding=2), nn.MaxPool2d(2), nn.Tanh()),
            nn.Flatten(),
        )
        self.head = nn.Linear(FEATURES, len(STATE))
        self.register_buffer("centre", torch.zeros(len(STATE)))
        self.register_buffer("spread", torch.ones(len(STATE)))

    def features(self, images: Tensor) -> Tensor:
        # Scaled down, or one step of Adam on so many weights would throw the output far past its target.
        return self.rest(self.first(as_input(images))) / 20

    def forward(self, image: Tensor) -> tuple[Tensor]:
        return (self.head(self.features(image[None]))[0] * self.spread + self.centre,)
