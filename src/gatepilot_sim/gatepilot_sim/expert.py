"""The CM-VAE paper's expert: a minimum-jerk path to the next gate, followed by pure pursuit. It knows the truth."""

import math

import numpy as np

from gatepilot_core.geometry import wrap_angle, yaw_matrix
from gatepilot_core.state import Command, DroneState

LOOK_AHEAD = 0.6  # how far along the path it aims
LEAD = 0.8  # the share of the velocity error added to the command, since the drone lags
YAW_GAIN = 3.0
MAX_YAW_RATE = 2.0
COMMIT_DISTANCE = 0.8  # nearer than this, bearings to the gate swing wildly


def minimum_jerk(start: np.ndarray, leave: np.ndarray, end: np.ndarray, arrive: np.ndarray, s: float) -> np.ndarray:
    """The point at `s`, from 0 to 1, of the quintic with these end tangents and no acceleration at its ends."""
    blend = s**3 * (10 - 15 * s + 6 * s**2)
    leaving, arriving = s - s**3 * (6 - 8 * s + 3 * s**2), s**3 * (-4 + 7 * s - 3 * s**2)
    return start + (end - start) * blend + leave * leaving + arrive * arriving


def expert_command(state: DroneState, gate: np.ndarray, speed: float = 3.5) -> Command:
    """Replans at every call, so it can label any state. It faces the gate, to keep it in the picture."""
    through = yaw_matrix(gate[3])[:, 0]
    ahead = float((gate[:3] - state.position) @ through)
    target = gate[:3] + through * max(0.0, COMMIT_DISTANCE - ahead)
    sight = target - state.position
    distance = float(np.linalg.norm(sight))
    aim = minimum_jerk(state.position, sight, target, through * min(distance, 3.0), LOOK_AHEAD) - state.position
    bearing = wrap_angle(math.atan2(sight[1], sight[0]) - state.attitude.yaw)
    pace = speed * max(0.2, math.cos(bearing)) ** 2
    direction = aim / np.linalg.norm(aim)
    drift = state.velocity - direction * (state.velocity @ direction)
    vx, vy, vz = ((pace * direction - LEAD * drift) @ yaw_matrix(state.attitude.yaw)).tolist()
    return Command(vx, vy, vz, max(-MAX_YAW_RATE, min(MAX_YAW_RATE, YAW_GAIN * bearing)))
