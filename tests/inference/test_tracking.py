import cmath
import math

import numpy as np
import pytest

from gatepilot_core.geometry import Attitude
from gatepilot_core.state import DroneState
from gatepilot_inference.odometry import OdometryHistory
from gatepilot_inference.tracking.gate_map import Gate, GateMap, Sighting
from gatepilot_inference.tracking.route import Route

DT = 1 / 30


def at(x, y=0.0, yaw=0.0, stamp_ns=0, velocity=(0, 0, 0), yaw_rate=0.0):
    return DroneState(stamp_ns, np.array([x, y, 2.0]), Attitude(yaw=yaw), np.array(velocity, float), yaw_rate)


def show(gate_map, places, state, start, frames):
    sightings = [Sighting(0.95, x, y, 0, 0.2, 0.03, 0.1, 0.1) for x, y in places]
    for frame in range(frames):
        gate_map.update(sightings, state, (1.0, 0.75), start + frame * DT, DT)


def gate(x, y, heading=0.0):
    return Gate(np.array([x, y, 2.0]), np.eye(3), cmath.rect(1, 2 * heading), seen_at=0, evidence=1)


def test_two_gates_stay_two_and_are_remembered_out_of_view():
    gate_map = GateMap(1.2)
    show(gate_map, [(5, 1), (6, -2)], at(1, 1, math.pi / 2), 0, 5)
    show(gate_map, [], at(1, 1, -math.pi / 2), 1, 100)
    first, second = gate_map.confirmed()
    assert (*first.centre, *second.centre) == pytest.approx((0, 6, 2, 3, 7, 2))
    assert cmath.phase(first.through(1j)) == pytest.approx(math.pi / 2 + math.atan2(1, 5) + 0.2)


def test_one_sighting_is_not_a_gate_and_one_that_vanishes_is_dropped():
    gate_map = GateMap(1.2)
    show(gate_map, [(5, 0)], at(0), 0, 1)
    assert not gate_map.confirmed()
    show(gate_map, [(5, 0)], at(0), DT, 60)
    assert gate_map.confirmed()
    show(gate_map, [], at(0), 3, 70)
    assert not gate_map.gates


def test_the_route_takes_gates_in_order_and_never_turns_back():
    gates = [gate(10, -2, -0.7), gate(4, 0), gate(-3, 0), gate(13, -7, -1.5)]
    route = Route(1.2)
    route.update(gates, at(0), 0)
    assert route.target is gates[1]
    assert route.after(gates, 0)[0].place == gates[0].place
    route.update(gates, at(4.3), 1)
    assert route.target is gates[0]
    assert cmath.phase(route.waypoint.through) == pytest.approx(-0.7)


def test_it_commits_to_one_of_two_gates():
    left, right, route = gate(6, 1.5), gate(6.1, -1.5), Route(1.2)
    route.update([left, right], at(0), 0)
    route.update([left, right], at(0.5, -0.3), 0.1)
    assert route.target is left


def test_odometry_is_interpolated_the_short_way_round_and_carried_forward():
    history = OdometryHistory()
    history.add(at(0, yaw=3.0, stamp_ns=1_000_000_000))
    history.add(at(1, yaw=-3.0, stamp_ns=1_200_000_000, velocity=(5, 0, 0), yaw_rate=1))
    between, ahead = history.at(1_100_000_000), history.at(1_300_000_000)
    assert (between.position[0], between.attitude.yaw) == pytest.approx((0.5, math.pi))
    assert (ahead.position[0], ahead.attitude.yaw) == pytest.approx((1.5, -2.9))
    assert history.at(0) is history.newest, "a stamp from another clock gets the newest state"


def test_a_finished_course_is_not_flown_in_reverse():
    gates, route = [gate(4, 0), gate(10, 0), gate(16, 0)], Route(1.2)
    for x in np.arange(0, 18, 0.5):
        route.update(gates, at(x), 0)
    route.exit = None
    route.update(gates, at(18, yaw=math.pi), 1)
    assert [each.flown for each in gates] == pytest.approx([1, 1, 1])
    assert route.target is None


def test_a_bar_of_the_gate_being_passed_does_not_become_another_gate():
    gate_map = GateMap(1.2)
    show(gate_map, [(3, 0)], at(0), 0, 10)
    show(gate_map, [(1, 1.4)], at(2.2), 10 * DT, 10)
    assert len(gate_map.gates) == 1
