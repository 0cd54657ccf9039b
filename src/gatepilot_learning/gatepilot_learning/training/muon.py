"""Adam, with Muon's orthogonalised step for the hidden weight matrices. On a CPU, steps are what is scarce."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

NARROW = 16  # a matrix with a shorter side is an input or output layer, which Muon does not suit
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations that bring every singular value near to one."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """torch's own takes no convolution kernels, and works in bfloat16, which most CPUs emulate."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float = 0.03) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    self._update(weight, weight.grad, group["lr"], group["weight_decay"])

    def _update(self, weight: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        state = self.state[weight]
        if not state:
            state.update(mean=torch.zeros_like(weight), square=torch.zeros_like(weight))
        state["mean"].lerp_(gradient, 1 - MOMENTUM)
        if weight.ndim > 1 and min(len(weight), weight[0].numel()) >= NARROW:
            direction = orthogonalised(gradient.lerp(state["mean"], MOMENTUM).flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5  # as large as Adam's step, so that one rate serves both
            weight.mul_(1 - rate * decay).sub_(direction.reshape(weight.shape), alpha=rate * size)
        else:
            state["square"].lerp_(gradient.square(), 1 - SQUARE_MOMENTUM)
            weight.addcdiv_(state["mean"], state["square"].sqrt() + 1e-10, value=-rate / 2)
