"""Which gate is next, and which comes after it. It commits to one, and notices when it has been passed."""

import cmath
import math

from gatepilot_core.state import DroneState
from gatepilot_inference.tracking.gate_map import Gate
from gatepilot_inference.tracking.situation import PAST_THE_GATE, Waypoint, guess_after

SHARPEST_TURN = math.radians(110)
SHORTEST_LEG = 1.7  # openings
LONGEST_LEG = 22.0  # metres
LOYALTY = 1.15  # how many times better a rival must be
COMMITTED_WITHIN = 2.5  # metres, inside which no rival counts
GIVE_UP_AFTER_S = 3.0  # of being in view and not seen
FORGET_AFTER_S = 30.0  # by then odometry may have drifted by a gate's width


def _cost(start: Waypoint, gate: Gate) -> float:
    """Its distance, stretched by the turns that reaching it and lining up with it would take."""
    leg = gate.place - start.place
    turn = cmath.phase(leg / start.through)
    backwards = (leg * gate.flown.conjugate()).real < 0  # or it would fly a finished course in reverse
    if backwards or abs(turn) > SHARPEST_TURN or not 0 < abs(leg) < LONGEST_LEG:
        return math.inf
    skew = cmath.phase(leg / gate.through(leg))
    doubt = 1 + 0.5 * max(0.0, 1 - gate.evidence / 0.3)
    return math.hypot(abs(leg), gate.centre[2] - start.height) * (1 + 0.2 * turn**2 + 0.2 * skew**2) * doubt


def _waypoint(gate: Gate, roughly: complex) -> Waypoint:
    return Waypoint(gate.place, float(gate.centre[2]), gate.through(roughly))


def _reached_from(start: Waypoint, gate: Gate) -> Waypoint:
    leg = gate.place - start.place
    return _waypoint(gate, gate.flown or leg + 0.5 * abs(leg) * start.through)


class Route:
    def __init__(self, opening: float) -> None:
        self.target: Gate | None = None
        self.waypoint: Waypoint | None = None  # the target, with the way through it
        self.exit: Waypoint | None = None  # the gate just passed, from which the next is chosen
        self.bend = 0.0  # how the course has lately turned from gate to gate
        self._opening = opening

    def update(self, gates: list[Gate], state: DroneState, now: float) -> None:
        place = complex(state.position[0], state.position[1])
        self._notice_passing(place, state.position[2])
        start = self.exit or Waypoint(place, state.position[2], cmath.rect(1, state.attitude.yaw))
        costs = {gate: _cost(start, gate) for gate in self._open(gates, now, self.exit)}
        if self.target not in costs:
            self.target = None
        best = min(costs, key=costs.__getitem__, default=None)
        if self.target and self.waypoint and abs(place - self.target.place) < COMMITTED_WITHIN:
            self.waypoint = _waypoint(self.target, self.waypoint.through)  # the way through must not flip now
            return
        if best and costs[best] < (costs[self.target] / LOYALTY if self.target else math.inf):
            self.target = best
        self.waypoint = _reached_from(start, self.target) if self.target else None

    def after(self, gates: list[Gate], now: float) -> tuple[Waypoint, bool]:
        """The gate after the target, and whether it has been seen or is a guess."""
        start = self.waypoint
        assert start is not None
        cost, gate = min(
            ((_cost(start, gate), gate) for gate in self._open(gates, now, start)),
            key=lambda pair: pair[0],
            default=(math.inf, None),
        )
        return (_reached_from(start, gate), True) if gate and cost < 14 else (guess_after(start, self.bend), False)

    def _open(self, gates: list[Gate], now: float, beyond: Waypoint | None) -> list[Gate]:
        return [
            gate
            for gate in gates
            if now - gate.seen_at < FORGET_AFTER_S
            and gate.missed_for < GIVE_UP_AFTER_S
            and not (beyond and abs(gate.place - beyond.place) < SHORTEST_LEG * self._opening)
        ]

    def _notice_passing(self, place: complex, height: float) -> None:
        if self.target is None or self.waypoint is None:
            return
        beyond = (place - self.waypoint.place) / self.waypoint.through
        if beyond.real < PAST_THE_GATE:
            return
        if math.hypot(beyond.imag, height - self.waypoint.height) > 1.5 * self._opening:
            self.exit = None  # it went by, and starts afresh from where it is
        else:
            if self.exit:
                self.bend = 0.4 * self.bend + 0.6 * cmath.phase(self.waypoint.through / self.exit.through)
            self.exit, self.target.flown = self.waypoint, self.waypoint.through
        self.target = self.waypoint = None
