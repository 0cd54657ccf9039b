"""Runs a tracking model: its sightings go into the map, and the map tells its policy where to fly."""

import math
from types import SimpleNamespace

import numpy as np

from gatepilot_core.geometry import GRAVITY, Attitude
from gatepilot_core.state import HOVER, Command, DroneState, GatePose
from gatepilot_inference.model import Model
from gatepilot_inference.policies import Moment
from gatepilot_inference.tracking.gate_map import GateMap, Sighting
from gatepilot_inference.tracking.route import Route
from gatepilot_inference.tracking.search import Search
from gatepilot_inference.tracking.situation import MEMORY_SIZE, SITUATION_SIZE, situation

LEAST_CONFIDENCE = 0.7  # for the map, which waits for more sightings
SURE_ALONE = 0.9  # to report a gate from one picture. One simulated picture in 100 holds a phantom this sure.
LONGEST_STEP_S = 0.1
SPEED_WHEN_MISSED = (0.3, 0.8), (12.0, 1.5)  # seconds, and m/s
_NOTHING_KNOWN = {
    "up": np.array([0, 0, 1], np.float32),
    "situation": np.zeros(SITUATION_SIZE, np.float32),
    "memory": np.zeros(MEMORY_SIZE, np.float32),
}


def look(model: Model, view: np.ndarray, attitude: Attitude) -> np.ndarray:
    """A row for each sighting, however doubtful."""
    return model.run(
        image=view, look=np.array(True), **_NOTHING_KNOWN | {"up": attitude.matrix()[2].astype(np.float32)}
    )[1]


class TrackingPolicy:
    def __init__(self, model: Model, gate_opening: float) -> None:
        self._model = model
        scale = gate_opening / model.card.gate_opening
        self._to_metres = np.array([1, scale, scale, scale, 1, scale, scale, 1])
        self._map, self._route = GateMap(gate_opening), Route(gate_opening)
        self._search: Search | None = None
        self._memory = np.zeros(MEMORY_SIZE, np.float32)
        self._now = 0.0

    def step(self, moment: Moment) -> tuple[Command, GatePose | None]:
        state, latest, dt = moment.state, moment.latest, min(moment.dt, LONGEST_STEP_S)
        self._now += moment.dt
        rows = look(self._model, moment.view, state.attitude if state else Attitude())
        sightings = [
            Sighting(*row)
            for row in (rows * self._to_metres).tolist()
            if row[0] >= LEAST_CONFIDENCE and math.isfinite(sum(row))
        ]
        if state is None or latest is None:
            return HOVER, _nearest(sightings)
        self._map.update(sightings, state, moment.half_view, self._now, dt)
        if known := self._situation(latest, dt):
            told = {"situation": np.array(known, np.float32), "memory": self._memory}
            command, _, self._memory = self._model.run(image=moment.view, **_NOTHING_KNOWN | told)
            self._search = None
            return self._wary(Command(*command.tolist())), self._target(state) if sightings else None
        self._memory = np.zeros_like(self._memory)  # it would otherwise hold commands that were never flown
        self._search = self._search or Search(latest, self._route, self._now)
        return self._search.command(latest, self._route, self._now), _nearest(sightings)

    def _situation(self, state: DroneState, dt: float) -> tuple[float, ...] | None:
        gates = self._map.confirmed()
        self._route.update(gates, state, self._now)
        if self._route.waypoint is None:
            return None
        (x, y, z), (vx, vy, vz), thrust = (
            state.position.tolist(),
            state.velocity.tolist(),
            state.attitude.matrix()[:, 2],
        )
        drone = SimpleNamespace(
            place=complex(x, y),
            height=z,
            velocity=complex(vx, vy),
            climb=vz,
            push=GRAVITY * complex(thrust[0], thrust[1]) / max(thrust[2], 0.5),
            yaw=state.attitude.yaw,
            yaw_rate=state.yaw_rate,
        )
        return situation(drone, self._route.waypoint, *self._route.after(gates, self._now), dt)

    def _wary(self, command: Command) -> Command:
        """Slows down while the gate is not where it should be seen."""
        assert self._route.target is not None
        most = float(np.interp(self._route.target.missed_for, *SPEED_WHEN_MISSED))
        scale = most / max(most, math.hypot(*command[:3]))
        return Command(*(scale * part for part in command))

    def _target(self, state: DroneState) -> GatePose:
        target, waypoint = self._route.target, self._route.waypoint
        assert target is not None and waypoint is not None
        return state.relative(target.centre, math.atan2(waypoint.through.imag, waypoint.through.real))


def _nearest(sightings: list[Sighting]) -> GatePose | None:
    """For when the map has no target. A reported gate keeps the safety filter flying, so a doubtful one is not."""
    sure = [sighting for sighting in sightings if sighting.confidence >= SURE_ALONE]
    return min(sure, key=lambda sighting: math.hypot(*sighting[1:4])).pose() if sure else None
