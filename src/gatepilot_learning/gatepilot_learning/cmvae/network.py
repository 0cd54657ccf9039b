"""The Dronet encoder, the image and gate decoders, and the policy."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from gatepilot_core.camera import Calibration
from gatepilot_learning.layers import as_input, dense

# A 90° picture of shape 4:3, squeezed square as the paper's is.
VIEW = Calibration.from_fov(256, 192, 90).resized(64, 64)
LATENTS = 10

# The gate decoders give log distance, azimuth, polar angle and yaw, each scaled to about -1 to 1.
CODE_CENTRE = torch.tensor([1.5, 0.0, torch.pi / 2, 0.0])
CODE_SCALE = torch.tensor([1.0, 0.7, 0.7, 1.5])
NO_GATE_DISTANCE = 25.0  # the label of a picture with no gate
FURTHEST_REPORTED = 14.0


class Form(NamedTuple):
    """How an encoder is taught. Those that the paper compares differ in nothing else."""

    pose: Literal["constrained", "unconstrained", "regressed"] | None
    decodes: bool  # a VAE, with an image decoder


CONSTRAINED = Form("constrained", decodes=True)


def to_code(spherical: Tensor) -> Tensor:
    return (torch.cat([spherical[:, :1].log(), spherical[:, 1:]], dim=1) - CODE_CENTRE) / CODE_SCALE


def from_code(code: Tensor) -> Tensor:
    values = code * CODE_SCALE + CODE_CENTRE
    return torch.cat([values[:, :1].exp(), values[:, 1:]], dim=1)


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.ReLU(),
            nn.Conv2d(inputs, outputs, 3, stride=2, padding=1),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, padding=1),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride=2)

    def forward(self, features: Tensor) -> Tensor:
        return self.body(features) + self.shortcut(features)


def dronet(outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(3, 32, 5, stride=2, padding=2),
        nn.MaxPool2d(2),
        ResidualBlock(32, 32),
        ResidualBlock(32, 64),
        ResidualBlock(64, 128),
        nn.Flatten(),
        nn.ReLU(),
        dense(512, 64, 32, outputs),
    )


def image_decoder() -> nn.Sequential:
    """Six transposed convolutions, as in the paper, but each doubles the side, at a thirtieth of the cost."""
    layers: list[nn.Module] = [nn.Linear(LATENTS, 128), nn.Unflatten(1, (128, 1, 1))]
    for inputs, outputs in ((128, 64), (64, 48), (48, 32), (32, 16), (16, 16), (16, 3)):
        layers += [nn.ReLU(), nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)]
    return nn.Sequential(*layers, nn.Tanh())


class Perception(nn.Module):
    """In the constrained form, each of the first four latents alone gives one part of the gate's pose."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self.form, self.latents = form, 4 if form.pose == "regressed" else LATENTS
        self.encoder = dronet(self.latents * (2 if form.decodes else 1))
        if form.decodes:
            self.image_decoder = image_decoder()
        if form.pose == "constrained":
            self.gate_decoders = nn.ModuleList(dense(1, 64, 32, 1) for _ in range(4))
        elif form.pose == "unconstrained":
            self.gate_decoder = nn.Linear(LATENTS, 4)

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Means and, from a VAE, log-variances. Starting nearly noiseless, pose is learnt sooner."""
        output = self.encoder(as_input(images))
        return output[:, : self.latents], output[:, self.latents :] - 6

    def gate_code(self, latent: Tensor) -> Tensor:
        if self.form.pose == "constrained":
            parts = [decode(latent[:, index : index + 1]) for index, decode in enumerate(self.gate_decoders)]
            return latent[:, :4] / 2 + torch.cat(parts, dim=1) / 4  # the skip keeps each decoder monotonic
        return self.gate_decoder(latent) if self.form.pose == "unconstrained" else latent

    def picture(self, latent: Tensor) -> Tensor:
        """RGB from 0 to 1, channels last."""
        return self.image_decoder(latent).permute(0, 2, 3, 1) / 2 + 0.5


class CmvaeNetwork(nn.Module):
    """What flies. It uses the latents' means, where the paper samples them."""

    def __init__(self, form: Form = CONSTRAINED) -> None:
        super().__init__()
        self.vae = Perception(form).to(memory_format=torch.channels_last)
        self.policy = dense(self.vae.latents, 256, 16, 4)

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        latent, _ = self.vae.encode(image[None])
        command, gate = self.policy(latent)[0], torch.zeros(5)
        if self.vae.form.pose:
            spherical = from_code(self.vae.gate_code(latent))[0]
            gate = torch.cat([spherical, FURTHEST_REPORTED - spherical[:1]])
        return (command, gate, self.vae.picture(latent)[0]) if self.vae.form.decodes else (command, gate)
