"""How each kind of model turns one view into a command and a gate."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from gatepilot_core.state import HOVER, Command, DroneState, GatePose
from gatepilot_inference.model import Model

# Gentle, since a picture tells the altitude far less exactly than it tells the way to the gate.
CLIMB_GAIN = 0.25  # m/s for each metre between the predicted altitude and the measured one
MOST_CLIMB_CORRECTION = 0.2


class Moment(NamedTuple):
    """One frame, and what is known with it."""

    view: np.ndarray
    half_view: tuple[float, float]  # the tangents of half the angles, across and down, that hold a picture
    state: DroneState | None  # when the frame was taken
    latest: DroneState | None  # the same, or a newer one where video is slower than odometry
    dt: float  # since the frame before


class Policy(Protocol):
    """Holds whatever the model remembers, so a new one starts afresh."""

    def __init__(self, model: Model, gate_opening: float) -> None: ...

    def step(self, moment: Moment) -> tuple[Command, GatePose | None]: ...


class ReactivePolicy:
    def __init__(self, model: Model, gate_opening: float) -> None:
        self._model, self._scale = model, gate_opening / model.card.gate_opening

    def step(self, moment: Moment) -> tuple[Command, GatePose | None]:
        command, gate, *_ = self._model.run(image=moment.view)
        distance, azimuth, polar, yaw, seen = gate.tolist()
        reported = seen > 0 and math.isfinite(distance + azimuth + polar + yaw)
        pose = GatePose.from_spherical(distance * self._scale, azimuth, polar, yaw) if reported else None
        return Command(*command.tolist()), pose


class NextStatePolicy:
    """The model gives the velocity and the altitude that a pilot would have a moment later."""

    def __init__(self, model: Model, gate_opening: float) -> None:
        self._model = model

    def step(self, moment: Moment) -> tuple[Command, GatePose | None]:
        if moment.latest is None:
            return HOVER, None
        vx, vy, vz, altitude = self._model.run(image=moment.view)[0].tolist()
        correction = CLIMB_GAIN * (altitude - float(moment.latest.position[2]))
        return Command(vx, vy, vz + max(-MOST_CLIMB_CORRECTION, min(MOST_CLIMB_CORRECTION, correction))), None
