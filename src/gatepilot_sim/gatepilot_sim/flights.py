"""Demonstration flights, as the samples of a dataset."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import yaw_matrix
from gatepilot_core.state import Command, DroneState, GatePose
from gatepilot_sim.expert import expert_command
from gatepilot_sim.simulation import Simulation

Flier = Literal["expert", "person"]
LONGEST_LEG_S = 20.0
SHAKE = np.array([0.08, 0.2, 0.14, 0.04])  # of a person's sticks
SHAKE_S = 0.5


class Moment(NamedTuple):
    image: np.ndarray
    state: DroneState
    command: Command
    gate: GatePose


def careful_command(state: DroneState, gate: np.ndarray) -> Command:
    """As a person flies through one gate: keep the heading, line up, and press on once lined up."""
    ahead, left, up = ((gate[:3] - state.position) @ yaw_matrix(state.attitude.yaw)).tolist()
    off_line = math.hypot(left, up) / (0.3 + 0.25 * max(ahead, 0))
    return Command(0.3 + 0.9 * math.exp(-(off_line**2)), math.tanh(1.2 * left), 0.7 * math.tanh(1.6 * up), 0.0)


def demonstrate(simulation: Simulation, flier: Flier) -> Iterator[Moment]:
    """Flies the whole course, or as far as its first fault."""
    score, dt = simulation.score, 1 / simulation.settings.rate_hz
    rng, shake = np.random.default_rng(simulation.settings.seed), np.zeros(4)
    simulation.takeoff()
    while score.ending is None and simulation.time - (score.times or [0])[-1] < LONGEST_LEG_S:
        true, gate = simulation.drone.state(), score.next_gate
        if flier == "expert":
            command = expert_command(true, gate)
        else:
            shake = shake * math.exp(-dt / SHAKE_S) + rng.normal(0, SHAKE * math.sqrt(1 - math.exp(-2 * dt / SHAKE_S)))
            command = Command(*(shake + careful_command(true, gate)).tolist())
        measured = simulation.odometry(SECOND + nanoseconds(simulation.time))
        yield Moment(simulation.frame(), measured, command, true.relative(gate[:3], gate[3]))
        simulation.advance(command, dt)
