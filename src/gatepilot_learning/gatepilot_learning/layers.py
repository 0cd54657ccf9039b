"""Small pieces that several networks use."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn


def tensor(values: np.ndarray) -> Tensor:
    return torch.as_tensor(np.array(values))


def as_input(images: Tensor) -> Tensor:
    """A batch of RGB bytes, to channels first and -1 to 1."""
    return images.permute(0, 3, 1, 2).float() / 127.5 - 1


def dense(*widths: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    """Fully connected layers, the last of them linear."""
    return nn.Sequential(*[layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())][:-1])
