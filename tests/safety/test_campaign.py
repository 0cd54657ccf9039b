"""A slice of benchmarks/safety_campaign.py, and what the filter costs in good flight."""

import numpy as np
import pytest
from safety_audit import Audit
from safety_campaign import failures
from safety_flight import FAULTS, Flight, shipped

from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.filter import SafetyFilter
from gatepilot_safety.supervisor import Mode
from gatepilot_sim.expert import expert_command
from gatepilot_sim.simulation import SimSettings, Simulation


@pytest.mark.parametrize("seed", range(len(FAULTS)), ids=FAULTS)
def test_a_hostile_flight_stays_inside_the_limits_and_the_fence(seed):
    flight = Flight(seed).fly()
    assert failures(flight) == []
    if flight.fault in FAULTS[1 : FAULTS.index("no gate")] and flight.was_under_way:
        assert flight.reaction <= 0.2


@pytest.mark.parametrize(
    ("speeds", "limit"),
    [((0, 0.01, 0.05), "acceleration"), ((0, 0, 0.01), "jerk"), ((-1.1,), "velocity"), ((2,), "speed")],
)
def test_the_audit_notices_each_kind_of_violation(speeds, limit):
    audit = Audit(shipped("cautious"))
    for step, speed in enumerate(speeds):
        audit.sent(step * SECOND // 100, Command(speed))
    assert audit.violations[0].startswith(limit)


def lap_time(profile, speed):
    simulation = Simulation(SimSettings(airborne=True, laps=1, noise=0.5))
    gates, safety = simulation.course.poses(), SafetyFilter(shipped(profile or "race"), expects_gates=False)
    while simulation.score.passed < len(gates):
        now = nanoseconds(simulation.time)
        state = simulation.odometry(now)
        command = expert_command(simulation.drone.state(), gates[simulation.score.passed], speed)
        if profile:
            safety.on_odometry(now, state)
            command = safety.on_policy(now, now, command) or HOVER
            assert safety.mode is Mode.FLYING or (now == 0 and safety.engage(now).accepted)
        simulation.advance(command, 1 / 30)
        assert simulation.airframe_state == "flying" and simulation.time < 60
    return simulation.time


def test_the_race_limits_cost_a_fast_lap_almost_nothing():
    assert lap_time("race", 6) < 1.02 * lap_time(None, 6)


def test_a_fast_policy_flies_the_circle_slowly_under_the_cautious_limits():
    assert 2 * np.pi * 8 / lap_time("cautious", 6) == pytest.approx(1.4, abs=0.2)
