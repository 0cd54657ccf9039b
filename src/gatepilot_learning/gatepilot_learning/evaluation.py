"""Scores a model in closed loop, through the same pilot and safety filter that fly. It needs no torch."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.images import Picture
from gatepilot_core.state import HOVER
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot, PilotSettings
from gatepilot_learning.parallel import parallel_map
from gatepilot_safety.filter import SafetyFilter
from gatepilot_safety.limits import Limits
from gatepilot_safety.supervisor import Mode
from gatepilot_sim.simulation import SimSettings, Simulation

PATIENCE_S = 20.0  # for the next gate


class Race(NamedTuple):
    passed: int
    total: int
    speed: float
    ending: str
    holds: int  # times that the safety filter stopped the drone


def race(model_path: Path, limits: Limits | None, settings: SimSettings) -> Race:
    """One flight from a hover, to the finish or the first fault. With no limits, the policy flies unfiltered."""
    simulation, model = Simulation(settings.changed({"airborne": True})), Model(model_path)
    pilot = Pilot(model, PilotSettings(gate_opening=simulation.course.opening))
    pilot.set_lens(simulation.lens)
    safety = limits and SafetyFilter(limits, expects_gates=model.card.reports_gates)
    score, engaged, holds = simulation.score, False, 0
    while score.ending is None:
        now = SECOND + nanoseconds(simulation.time)
        pilot.add_odometry(state := simulation.odometry(now))
        decision = pilot.step(now, Picture(simulation.frame()))
        command = decision.command
        if safety:
            was = safety.mode
            safety.on_odometry(now, state)
            safety.on_picture_health(decision.health)
            if decision.gate:
                safety.on_gate(now)
            command = safety.on_policy(now, now, command) or HOVER
            holds += was is Mode.FLYING and safety.mode is not Mode.FLYING
            engaged = engaged or safety.engage(now).accepted
        simulation.advance(command, 1 / settings.rate_hz)
        if simulation.time - (score.times or [0])[-1] > PATIENCE_S:
            score.end("lost the course")
    return Race(score.passed, score.total, score.speed, score.ending, holds)


def evaluate(model_path: Path, limits: Limits | None, settings: SimSettings, trials: int) -> dict[str, Any]:
    """Races on consecutive seeds."""
    seeds = [settings.changed({"seed": settings.seed + trial}) for trial in range(trials)]
    races = parallel_map(partial(race, model_path, limits), seeds, "racing")
    shares, speeds = [race.passed / race.total for race in races], [race.speed for race in races if race.speed]
    return {
        "trials": trials,
        "gates_percent": round(100 * float(np.mean(shares)), 1),
        "gates_percent_interval": [round(100 * end, 1) for end in share_interval(shares)],
        "speed": round(float(np.mean(speeds)), 2) if speeds else None,
        "safety_holds": sum(race.holds for race in races),
        "endings": dict(Counter(race.ending for race in races).most_common()),
    }


def share_interval(shares: Sequence[float]) -> tuple[float, float]:
    """Wilson's 90% interval, counting each race as one trial, since one fault loses all of a race's later gates."""
    mean, pull = float(np.mean(shares)), 1.645**2 / len(shares)
    reach = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    return max(0.0, (mean + pull / 2 - reach) / (1 + pull)), min(1.0, (mean + pull / 2 + reach) / (1 + pull))
