"""What the CM-VAE learns from: pictures with gate poses, and flights with the expert's commands."""

import math
from itertools import islice
from pathlib import Path

import numpy as np

from gatepilot_core.images import Picture
from gatepilot_core.state import Command
from gatepilot_core.view import network_view
from gatepilot_inference.model import Model
from gatepilot_learning.cmvae.network import NO_GATE_DISTANCE, VIEW
from gatepilot_sim.drone import Dynamics
from gatepilot_sim.expert import expert_command
from gatepilot_sim.render.scene import RED, Look
from gatepilot_sim.sight import VISIBLE_SHARE, nearest_in_view, share_in_view
from gatepilot_sim.simulation import SimSettings, Simulation
from gatepilot_sim.stills import OPENING, Looks, random_lens, stills

RENDER_WIDTH = 160
IMAGE = ("image", np.uint8, (VIEW.height, VIEW.width, 3))
POSE_EXAMPLE = np.dtype([IMAGE, ("gate", np.float32, 4)])
FLIGHT_EXAMPLE = np.dtype([IMAGE, ("command", np.float32, 4)])
NO_GATE = (NO_GATE_DISTANCE, 0.0, math.pi / 2, 0.0)
SEARCH = Command(yaw_rate=-1.0)  # with no memory it can search only one way: the way that the paper's circle turns
FLIGHT_RATE_HZ = 15
FLIGHT_FRAMES = 100


def red_gate(rng: np.random.Generator) -> Look:
    """The paper's red gate, anywhere."""
    scenery = "outdoors" if rng.random() < 0.5 else None
    return Look.parse({"scenery": scenery, "gate_colour": RED, "gate_bar": rng.uniform(0.15, 0.25), "harshness": 0.6})


def pose_examples(look: Looks, rng: np.random.Generator, count: int) -> np.ndarray:
    examples = np.empty(count, POSE_EXAMPLE)
    for index, still in enumerate(islice(stills(rng, look, RENDER_WIDTH), count)):
        gate = nearest_in_view(still.poses, OPENING, still.state, still.lens, VIEW)
        examples[index] = network_view(Picture(still.image), VIEW, still.lens), gate.spherical() if gate else NO_GATE
    return examples


def _random_flight(look: Looks, rng: np.random.Generator) -> Simulation:
    lens = random_lens(rng, RENDER_WIDTH)
    settings = SimSettings(
        course=rng.choice(["circle", "circle_left", "s_shape", "winding"], p=(0.45, 0.25, 0.15, 0.15)),
        noise=rng.uniform(0, 2.2),
        seed=int(rng.integers(2**31)),
        airborne=True,
        width=lens.width,
        height=lens.height,
        fov_deg=math.degrees(2 * math.atan(lens.width / 2 / lens.fx)),
        look=look(rng),
        dynamics=Dynamics(velocity_lag_s=rng.uniform(0.2, 0.45), delay_s=rng.uniform(0, 0.05)),
    )
    return Simulation(settings)


def _label(flight: Simulation) -> Command:
    state, gate = flight.drone.state(), flight.score.next_gate
    close = np.linalg.norm(gate[:3] - state.position) < 1.5
    seen = share_in_view(gate[None], OPENING, state, flight.lens, VIEW)[0] >= VISIBLE_SHARE / 2
    return expert_command(state, gate) if close or seen else SEARCH


def flight_examples(look: Looks, learner: Path | None, rng: np.random.Generator, count: int) -> np.ndarray:
    """The expert's command for each frame. If there is a learner it does the flying, so its mistakes are labelled."""
    examples, index = np.empty(count, FLIGHT_EXAMPLE), 0
    model = Model(learner) if learner else None
    while index < count:
        flight, wander = _random_flight(look, rng), np.zeros(4)
        pace = 1.0 if rng.random() < 0.8 else rng.uniform(0.3, 1)  # as under a speed limit
        last = min(count, index + FLIGHT_FRAMES)
        while index < last and flight.score.ending is None:
            view, label = network_view(Picture(flight.frame()), VIEW, flight.lens), _label(flight)
            examples[index], index = (view, label), index + 1
            wander = 0.85 * wander + rng.normal(0, (0.1, 0.2, 0.15, 0.12))
            flown = np.add(label, wander) if model is None else model.run(image=view)[0] + wander / 3
            flight.advance(Command(*(pace * flown).tolist()), 1 / FLIGHT_RATE_HZ)
    return examples
