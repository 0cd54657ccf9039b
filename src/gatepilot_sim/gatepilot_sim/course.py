"""Courses. Each starts at the origin, facing along x, so the world frame is the odometry's too."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import Field

from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import wrap_angle, yaw_matrix
from gatepilot_core.parameters import Parameters

GATE_HEIGHT = 2.0
RUN_UP = 4.0


class Gate(Parameters):
    x: float = Field(ge=-1000, le=1000, description="The centre, in metres ahead of the start.")
    y: float = Field(ge=-1000, le=1000, description="The centre, in metres to the left of the start.")
    z: float = Field(gt=0, le=100, description="The centre's height in metres.")
    yaw_deg: float = Field(0.0, description="The way through it, anticlockwise from the start's heading.")


class Course(Parameters):
    gates: tuple[Gate, ...] = Field(min_length=1, max_length=200, description="In the order that they are flown.")
    laps: int = Field(1, ge=1, le=1000, description="More than one flies on from the last gate to the first.")
    opening: float = Field(1.2, ge=0.5, le=10, description="The side of the square hole, in metres.")
    start_height: float = Field(1.5, gt=0, le=100, description="Where a flight that starts in the air begins.")

    def poses(self) -> np.ndarray:
        """x, y, z and heading, a row for each gate."""
        return np.array([(gate.x, gate.y, gate.z, math.radians(gate.yaw_deg)) for gate in self.gates])


def _behind_first_gate(poses: np.ndarray, laps: int = 1) -> Course:
    centres = (poses[:, :3] - (*poses[0, :2], 0)) @ yaw_matrix(poses[0, 3]) + (RUN_UP, 0, 0)
    turns = poses[:, 3] - poses[0, 3]
    headings = np.degrees(wrap_angle(turns))
    gates = [Gate(x=x, y=y, z=z, yaw_deg=yaw) for (x, y, z), yaw in zip(centres, headings, strict=True)]
    return Course(gates=tuple(gates), laps=laps, start_height=max(1.0, gates[0].z - 0.5))


def circle(rng: np.random.Generator, noise: float, side: int = -1, radius: float = 8.0, count: int = 8) -> Course:
    """The CM-VAE paper's track: each gate's two radii move by up to `noise`, and it rises by up to as much."""
    angle = side * np.arange(count) * math.tau / count
    radius_x, radius_y = radius + rng.uniform(-noise, noise, (2, count))
    heading = np.arctan2(side * radius_y * np.cos(angle), -side * radius_x * np.sin(angle))
    height = GATE_HEIGHT + rng.uniform(0, noise, count)
    return _behind_first_gate(np.column_stack([radius_x * np.cos(angle), radius_y * np.sin(angle), height, heading]), 3)


def _along(rng: np.random.Generator, noise: float, turns: np.ndarray, legs: np.ndarray) -> Course:
    """Gates on a path that turns by these angles at them, each facing halfway through its turn."""
    leaving = np.cumsum(turns)
    places = np.cumsum(np.append(0, (legs * np.exp(1j * leaving))[:-1]))
    heading = leaving - turns / 2
    places += 1j * np.exp(1j * heading) * rng.uniform(-noise, noise, len(turns)) / 2
    height = GATE_HEIGHT + rng.uniform(-min(noise, 1) / 2, noise, len(turns))
    return _behind_first_gate(np.column_stack([places.real, places.imag, height, heading]))


def s_shape(rng: np.random.Generator, noise: float) -> Course:
    bends = np.radians([0, 35, 35, 0, -35, -35, -35, 0, 35, 35])
    return _along(rng, noise, rng.choice([-1, 1]) * bends, np.full(len(bends), 6.0))


def winding(rng: np.random.Generator, noise: float) -> Course:
    """Turns and spacings at random. Its heading stays within 100° of the first, so it never crosses itself."""
    headings = [0.0]
    while len(headings) < 12:
        headings.append(float(np.clip(headings[-1] + rng.uniform(-1, 1), -1.75, 1.75)))
    return _along(rng, noise, np.diff(headings, prepend=0), rng.uniform(4.5, 9, len(headings)))


def single(rng: np.random.Generator, noise: float) -> Course:
    """One gate, in view from a start at a random distance, side and height."""
    distance, bearing = rng.uniform(3, 7), rng.uniform(-0.4, 0.4)
    height, yaw_deg = GATE_HEIGHT + rng.uniform(-0.5, 0.5 + noise), rng.uniform(-15, 15)
    gate = Gate(x=distance * math.cos(bearing), y=distance * math.sin(bearing), z=height, yaw_deg=yaw_deg)
    return Course(gates=(gate,), start_height=rng.uniform(1, 2.5))


def off_line(rng: np.random.Generator, noise: float) -> Course:
    """One gate, from close by and badly lined up. A pilot who flies well never shows how to get out of this."""
    distance, height = rng.uniform(0.9, 2.8), GATE_HEIGHT + rng.uniform(-0.5, 0.5 + noise)
    left, up = rng.uniform(-1, 1, 2) * (0.4 + 0.3 * distance, 0.3 + 0.15 * distance)
    return Course(gates=(Gate(x=distance, y=left, z=height, yaw_deg=rng.uniform(-15, 15)),), start_height=height - up)


LAYOUTS: dict[str, Callable[[np.random.Generator, float], Course]] = {
    "circle": circle,
    "circle_left": lambda rng, noise: circle(rng, noise, side=1),
    "s_shape": s_shape,
    "winding": winding,
    "single": single,
    "off_line": off_line,
}


def make_course(name: str, rng: np.random.Generator, noise: float = 0.0) -> Course:
    """A layout by name, with its gates moved at random by up to `noise` metres, or a YAML file as it is."""
    if name in LAYOUTS:
        return LAYOUTS[name](rng, noise)
    if not Path(name).is_file():
        raise GatepilotError(f"course '{name}' is neither a file nor one of {', '.join(LAYOUTS)}")
    return Course.load(Path(name))
