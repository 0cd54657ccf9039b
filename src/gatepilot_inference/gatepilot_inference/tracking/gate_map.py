"""Every gate seen so far, in the odometry's frame, each with a Kalman filter."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gatepilot_core.state import DroneState, GatePose

CONFIRMED, MOST_EVIDENCE = 0.09, 1.0  # seconds of being seen, less those of being missed
WANDER = 0.02  # m² a second. Errors persist from frame to frame, so old sightings must fade.
MOST_GATES = 48
CLOSE, SURE_TO_SEE = 2.0, 7.5  # openings away
_IDENTITY = np.eye(3)


class Sighting(NamedTuple):
    """One row of a model's `sightings`. The yaw is the gate's from the line of sight, and spreads are mean errors."""

    confidence: float
    x: float
    y: float
    z: float
    yaw: float
    spread_across: float
    spread_along: float
    spread_yaw: float

    def pose(self) -> GatePose:
        return GatePose(self.x, self.y, self.z, math.atan2(self.y, self.x) + self.yaw)


@dataclass(eq=False, slots=True)
class Gate:
    centre: np.ndarray
    covariance: np.ndarray
    axis: complex  # at twice its heading, since both sides look alike, and as long as it is certain
    seen_at: float
    evidence: float = 0.0
    missed_for: float = 0.0  # seconds in view since it was last seen
    flown: complex = 0j  # the way that it was passed, once it has been

    @property
    def place(self) -> complex:
        return complex(self.centre[0], self.centre[1])

    def through(self, roughly: complex) -> complex:
        """The unit vector through it that is nearer to this direction."""
        way = cmath.rect(1, cmath.phase(self.axis) / 2)
        return way if (way.conjugate() * roughly).real >= 0 else -way


class GateMap:
    def __init__(self, opening: float) -> None:
        self.gates: list[Gate] = []
        self._opening = opening
        self._spacing = 0.9 * opening  # two gates cannot stand closer

    def confirmed(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.evidence >= CONFIRMED]

    def update(
        self, sightings: list[Sighting], state: DroneState, half_view: tuple[float, float], now: float, dt: float
    ) -> None:
        """`half_view` holds the tangents of half the angles, across and down, that the camera covers."""
        attitude = state.attitude.matrix()
        for sighting in sightings:
            self._add(sighting, attitude @ sighting[1:4], state.position, now, dt)
        if unseen := [gate for gate in self.gates if gate.seen_at != now]:
            offsets = np.array([gate.centre for gate in unseen]) - state.position
            for gate, offset, body in zip(unseen, offsets.tolist(), (offsets @ attitude).tolist(), strict=True):
                facing = abs(cmath.phase(gate.axis * complex(offset[0], -offset[1]) ** 2)) < 2
                self._miss(gate, body, half_view if facing else (0.0, 0.0), dt)
        self.gates = [gate for gate in self.gates if gate.evidence > 0]
        if len(self.gates) > MOST_GATES:
            self.gates.remove(min(self.gates, key=lambda gate: gate.seen_at))

    def _miss(self, gate: Gate, body: list[float], half_view: tuple[float, float], dt: float) -> None:
        """Doubts a gate that should have been seen."""
        x, y, z = (metres / self._opening for metres in body)
        in_view = x > 1.5 and abs(y) + 0.6 < x * half_view[0] and abs(z) + 0.6 < x * half_view[1]
        gate.missed_for += dt * in_view
        if in_view and x < SURE_TO_SEE:
            gate.evidence -= dt / 2
        elif gate.evidence < CONFIRMED:
            gate.evidence -= dt / 20

    def _add(self, sighting: Sighting, offset: np.ndarray, eye: np.ndarray, now: float, dt: float) -> None:
        distance = math.hypot(*sighting[1:4])
        centre, sight = eye + offset, offset / distance
        # The attitude's own error moves a far gate sideways.
        across, along = (sighting.spread_across + 0.01 * distance) ** 2, (sighting.spread_along + 0.02 * distance) ** 2
        noise = (across * _IDENTITY + (along - across) * sight[:, None] * sight) * (2 / sighting.confidence**2)
        axis = cmath.rect(dt / (sighting.spread_yaw + 0.03) ** 2, 2 * (math.atan2(offset[1], offset[0]) + sighting.yaw))
        gate = self._match(centre, noise, now)
        if gate is None:
            if distance < CLOSE * self._opening and any(
                math.dist(known.centre, eye) < CLOSE * self._opening for known in self.confirmed()
            ):
                return  # one bar of the gate being passed fills the picture, and looks like part of another
            self.gates.append(gate := Gate(centre, noise, axis, now))
        elif gate.seen_at == now:
            return
        else:
            prior = gate.covariance + min(WANDER * (now - gate.seen_at), 0.5) * _IDENTITY
            gain = prior @ np.linalg.inv(prior + noise)
            gate.centre, gate.covariance = gate.centre + gain @ (centre - gate.centre), prior - gain @ prior
            gate.axis, gate.seen_at, gate.missed_for = gate.axis * math.exp(-dt / 0.7) + axis, now, 0.0
        gate.evidence = min(MOST_EVIDENCE, gate.evidence + min(dt, CONFIRMED / 1.5) * sighting.confidence)
        for twin in [other for other in self.gates if math.dist(other.centre, gate.centre) < self._spacing]:
            if twin is not gate:
                gate.flown = twin.flown = gate.flown or twin.flown
                (gate if gate.evidence < twin.evidence else twin).evidence = 0.0

    def _match(self, centre: np.ndarray, noise: np.ndarray, now: float) -> Gate | None:
        best, least = None, 9.0
        for gate in self.gates:
            if math.dist(gate.centre, centre) < 6:
                slack = (self._spacing / 3) ** 2 + min(WANDER * (now - gate.seen_at), 0.3)
                gap = centre - gate.centre
                if (misfit := gap @ np.linalg.solve(gate.covariance + noise + slack * _IDENTITY, gap)) < least:
                    best, least = gate, misfit
        return best
