"""Rendered pictures with every gate's pose, and the changes that make each one new whenever it is drawn."""

from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor

from gatepilot_core.geometry import wrap_angle
from gatepilot_core.images import Picture
from gatepilot_core.view import network_view
from gatepilot_learning.layers import tensor
from gatepilot_learning.racer.encoder import VIEW
from gatepilot_learning.training.examples import Examples
from gatepilot_sim.render.scene import Look
from gatepilot_sim.sight import share_in_view
from gatepilot_sim.stills import OPENING, Looks, stills

MOST_GATES = 8
JPEG_ROOM = 48_000
NO_GATE = (100.0, 0.0, 0.0, 0.0, 0.0)
# A gate's row: its centre in the body frame, its yaw from the line of sight, and the share of it that is in view.
EXAMPLE = np.dtype([("jpeg", np.uint8, JPEG_ROOM), ("up", np.float32, 3), ("gates", np.float32, (MOST_GATES, 5))])


class Batch(NamedTuple):
    images: Tensor
    up: Tensor
    gates: Tensor


def any_look(rng: np.random.Generator) -> Look:
    return Look(harshness=1.0 if rng.random() < 0.6 else rng.uniform(0, 0.6))


def stored_jpeg(view: np.ndarray) -> np.ndarray:
    """Colour is kept at full resolution, since a gate may differ from its background in nothing else."""
    options = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444, cv2.IMWRITE_JPEG_QUALITY
    tries = (cv2.imencode(".jpg", view, (*options, quality))[1] for quality in (95, 85, 60, 20))
    jpeg = next(jpeg for jpeg in tries if jpeg.size <= JPEG_ROOM)
    return np.pad(jpeg.ravel(), (0, JPEG_ROOM - jpeg.size))


def picture_examples(look: Looks, rng: np.random.Generator, count: int) -> np.ndarray:
    examples = np.zeros(count, EXAMPLE)
    examples["gates"][:] = NO_GATE
    for example, (image, lens, state, poses) in zip(
        examples, islice(stills(rng, look, VIEW.width), count), strict=True
    ):
        example["jpeg"] = stored_jpeg(network_view(Picture(image), VIEW, lens))
        attitude, offsets = state.attitude.matrix(), poses[:, :3] - state.position
        yaw = wrap_angle(2 * (poses[:, 3] - np.arctan2(offsets[:, 1], offsets[:, 0]))) / 2
        example["up"] = attitude[2]
        example["gates"][: len(poses)] = np.column_stack(
            [offsets @ attitude, yaw, share_in_view(poses, OPENING, state, lens, VIEW)]
        )
    return examples


def _relit(rng: np.random.Generator, image: np.ndarray, any_hue: bool) -> np.ndarray:
    if any_hue and rng.random() < 0.3:
        image = cv2.transform(image, np.eye(3)[rng.permutation(3)])
    if rng.random() < 0.4:  # shadows, glare and vignetting
        patches = rng.normal(128, rng.uniform(10, 45), (rng.integers(2, 24), rng.integers(2, 32))).clip(20, 255)
        gain = cv2.cvtColor(cv2.resize(patches.astype(np.uint8), image.shape[1::-1]), cv2.COLOR_GRAY2RGB)
        image = cv2.multiply(image, gain, scale=1 / 128)
    if rng.random() < 0.4:
        curve = 255 * rng.uniform(0.8, 1.4) * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.35)
        image = cv2.LUT(image, curve.clip(0, 255).astype(np.uint8))
    return image


def draw_batch(examples: Examples, rng: np.random.Generator, count: int, any_hue: bool = True) -> Batch:
    records = examples.sample(rng, count)
    images = np.empty((count, VIEW.height, VIEW.width, 3), np.uint8)
    for index, record in enumerate(records):
        image = _relit(rng, np.asarray(cv2.imdecode(record["jpeg"], cv2.IMREAD_COLOR)), any_hue)
        images[index] = cv2.flip(image, 1) if index % 2 else image
    records["up"][1::2, 1] *= -1
    records["gates"][1::2, :, 1::2] *= -1
    return Batch(tensor(images), tensor(records["up"]), tensor(records["gates"]))
