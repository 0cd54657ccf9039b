"""Single pictures from random viewpoints, with the truth about each, for training perception."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gatepilot_core.camera import Calibration
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import DroneState
from gatepilot_sim.course import LAYOUTS
from gatepilot_sim.render.scene import Look, Scene

Looks = Callable[[np.random.Generator], Look]
OPENING = 1.2
STYLES_A_SCENE, PICTURES_A_STYLE = 6, 4
_LAYOUT_ODDS = {"circle": 0.2, "circle_left": 0.15, "s_shape": 0.1, "winding": 0.15, "single": 0.33, "none": 0.07}


class Still(NamedTuple):
    image: np.ndarray
    lens: Calibration
    state: DroneState
    poses: np.ndarray  # of all the gates, seen or not


def random_lens(rng: np.random.Generator, width: int) -> Calibration:
    """From a 70° lens with a wide, short picture to a 120° one. A 90° lens gets `width` pixels."""
    if rng.random() < 0.5:
        return Calibration.from_fov(width, width * 3 // 4, 90)
    fov = rng.uniform(70, 95) if rng.random() < 0.7 else rng.uniform(95, 120)
    width = 2 * round(width * rng.uniform(0.9, 1.15) * (1.25 if fov > 95 else 1) / 2)
    return Calibration.from_fov(width, 2 * round(width * rng.choice([0.5, 0.5625, 0.5625, 0.75]) / 2), fov)


def _gates(rng: np.random.Generator) -> np.ndarray:
    layout = rng.choice(list(_LAYOUT_ODDS), p=list(_LAYOUT_ODDS.values()))
    if layout == "none":
        return np.zeros((0, 4))
    poses = LAYOUTS[layout](rng, rng.uniform(0, 3)).poses()[:8]
    heights = poses[:, 2] + rng.uniform(-1.2, 1.5)
    poses[:, 2] = heights.clip(min=0.9)
    return poses


def _viewpoint(rng: np.random.Generator, poses: np.ndarray, lens: Calibration) -> DroneState:
    """Mostly with a gate in the picture, and often about to fly through it."""
    half_width, half_height = math.atan(lens.width / 2 / lens.fx), math.atan(lens.height / 2 / lens.fy)
    while True:
        gate = poses[rng.integers(len(poses))] if len(poses) else np.array([0, 0, 2, rng.uniform(0, math.tau)])
        approaching = rng.random() < 0.5
        distance = rng.uniform(0.3, 7.5) if approaching else rng.uniform(1.3, 11.5)
        bearing = gate[3] + (rng.normal(0, 0.4) if approaching else rng.uniform(-1.2, 1.2))
        rise = rng.normal(0, 0.15 if approaching else 0.3)
        position = gate[:3] - distance * Attitude(0, -rise, bearing).matrix()[:, 0]
        aside = rng.normal(0, 0.3) if approaching else rng.uniform(-1.1, 1.1) * half_width
        attitude = Attitude(rng.normal(0, 0.25), rng.normal(0.03, 0.2), bearing + aside)
        if rng.random() < 0.06:
            attitude = attitude._replace(yaw=rng.uniform(0, math.tau))
        if 0.3 < position[2] < 8 and abs(rise + attitude.pitch) < 1.15 * half_height:
            return DroneState(0, position, attitude, np.zeros(3))


def stills(rng: np.random.Generator, look: Looks, width: int) -> Iterator[Still]:
    """Never ends."""
    while True:
        poses, lens = _gates(rng), random_lens(rng, width)
        scene = Scene(rng, look(rng), poses, OPENING)
        for _ in range(STYLES_A_SCENE):
            for _ in range(PICTURES_A_STYLE):
                state = _viewpoint(rng, poses, lens)
                yield Still(scene.photograph(lens, state.position, state.attitude.matrix()), lens, state, poses)
            scene.restyle(rng)
