"""The recurrent policy, and the whole network that flies."""

import torch
from torch import Tensor, nn

from gatepilot_inference.tracking.situation import MEMORY_SIZE
from gatepilot_learning.layers import dense
from gatepilot_learning.racer.encoder import GateEncoder

HIDDEN = MEMORY_SIZE - 4  # the rest is the recent command
RECENT_S = 0.08
# Each of the situation's entries is divided by its scale and squashed. Some come twice, to tell centimetres apart.
_COARSE = torch.tensor([8.0, 5, 3, 7, 4, 3, 7, 7, 1.5, 1, 2, 8, 6, 3, 1.5, 1.5, 1, 1.5, 7])
_FINE_ENTRIES, _FINE = torch.tensor([0, 1, 2, 4, 5]), torch.tensor([2.0, 0.6, 0.5, 1, 0.8])
COMMAND_SCALE = torch.tensor([4.0, 4.0, 2.0, 1.5])
MOST_COMMAND = torch.tensor([9.0, 6.5, 4.0, 2.6])
_TO_AIM = torch.tensor([0.6, 0, 0])


class RacingPolicy(nn.Module):
    """Corrects plain pursuit of the gate. Its memory learns how this drone answers, at any frame rate."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            dense(len(_COARSE) + len(_FINE) + 5 + MEMORY_SIZE, 128, 128, activation=nn.SiLU), nn.SiLU()
        )
        self.steer, self.remember = nn.Linear(128, 4), nn.Linear(128, 2 * HIDDEN)
        self.log_haste = nn.Parameter(torch.linspace(-0.7, 2.7, HIDDEN))
        nn.init.zeros_(self.steer.weight)
        nn.init.zeros_(self.steer.bias)

    def forward(self, situation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        cos, sin, dt = situation[:, 8], situation[:, 9], situation[:, 19:]
        zero, one = torch.zeros_like(cos), torch.ones_like(cos)
        to_body = torch.stack([cos, -sin, zero, sin, cos, zero, zero, zero, one], dim=1).unflatten(1, (3, 3))
        aim = _TO_AIM - situation[:, :3]
        aim = aim * ((aim * aim).sum(dim=1, keepdim=True) + 0.05).rsqrt()
        bearing = (aim[:, :, None] * to_body).sum(dim=1)
        scaled = torch.cat([situation[:, :19] / _COARSE, situation[:, _FINE_ENTRIES] / _FINE], dim=1)
        features = self.body(2 * torch.cat([scaled.tanh(), aim, bearing[:, :2], memory], dim=1))
        correction = self.steer(features) * COMMAND_SCALE
        velocity = ((3.5 * aim + correction[:, :3])[:, :, None] * to_body).sum(dim=1)
        command = torch.cat([velocity, 2.5 * bearing[:, 1:2] + correction[:, 3:]], dim=1)
        command = (command / MOST_COMMAND).tanh() * MOST_COMMAND
        candidate, haste = self.remember(features).chunk(2, dim=1)
        rates = torch.cat([2 * haste.sigmoid() * self.log_haste.exp(), torch.full_like(command, 1 / RECENT_S)], dim=1)
        wanted = torch.cat([candidate.tanh(), command / MOST_COMMAND], dim=1)
        return command, wanted + (memory - wanted) * (-rates * dt).exp()


class RacerNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.policy = GateEncoder(), RacingPolicy()

    def forward(self, image: Tensor, up: Tensor, situation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        command, memory = self.policy(situation[None], memory[None])
        return command[0], self.encoder(image[None], up[None])[0], memory[0]
