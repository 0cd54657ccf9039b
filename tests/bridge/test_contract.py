"""What every airframe must do. A new one joins by a line in RIGS."""

import math

import numpy as np
import pytest

from bridge.rigs import HEADING, RIGS
from gatepilot_core.airframe import AirframeState
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import yaw_matrix
from gatepilot_core.state import HOVER, Command

ONWARD = Command(0.8, 0.5, 0.3, 0.4)


@pytest.fixture(params=RIGS)
def rig(request, keep):
    return keep(RIGS[request.param]())


def test_connecting_neither_takes_off_nor_moves_whatever_is_commanded(rig):
    assert rig.airframe.state == AirframeState.DISCONNECTED
    with pytest.raises(GatepilotError):
        rig.airframe.takeoff(rig.now)
    assert not rig.run(3, ONWARD, until=lambda: rig.drone.told != HOVER)
    assert rig.airframe.state == rig.drone.airframe_state == AirframeState.LANDED
    assert rig.airframe.problem(rig.now) == ""
    has_battery = rig.__class__.__name__ != "BebopDriverRig"
    assert rig.airframe.battery == pytest.approx(0.95 if has_battery else math.nan, nan_ok=True)


def test_each_axis_is_followed_and_measured_with_the_right_sign_and_size(rig):
    rig.fly()
    for command in (Command(0.8, 0, 0.4, 0), Command(0, 0.6, 0, 0.5), Command(-0.4, -0.7, -0.2, -0.3)):
        rig.run(2.5, command)
        assert rig.motion == pytest.approx(command, abs=0.13)
        assert rig.odometry[-1].as_command()[:3] == pytest.approx(rig.motion[:3], abs=0.1)
    rig.run(2, HOVER)
    true, first, last = rig.drone.drone.state(), rig.odometry[0], rig.odometry[-1]
    assert np.abs(true.position[:2]).max() > 1
    in_our_axes = yaw_matrix(first.attitude.yaw - HEADING) @ true.position
    assert last.position == pytest.approx(in_our_axes, abs=0.15)
    assert math.sin(last.attitude.yaw - first.attitude.yaw) == pytest.approx(
        math.sin(true.attitude.yaw - HEADING), abs=0.03
    )
    assert (np.diff([state.stamp_ns for state in rig.odometry]) > 0).all()


def test_it_brakes_within_200_ms_of_the_last_command(rig):
    rig.fly().run(1.5, ONWARD)
    rig.run(0.2)
    assert rig.drone.told.vz == rig.drone.told.yaw_rate == 0
    assert rig.drone.told.vx <= 0
    assert rig.drone.told.vy <= 0
    rig.run(2)
    assert rig.motion == pytest.approx(HOVER, abs=0.08)
    for wild in (Command(math.nan, 1, 1, 1), Command(1, 1, math.inf, 1), Command(1e308, 0, 0, 0)):
        rig.run(0.3, wild)
        assert rig.motion == pytest.approx(HOVER, abs=0.08)


def test_a_landing_goes_through_whatever_is_commanded(rig):
    rig.fly().run(1, Command(vz=0.7))
    with pytest.raises(GatepilotError, match="flying"):
        rig.airframe.takeoff(rig.now)
    rig.airframe.land(rig.now)
    assert rig.airframe.state == AirframeState.LANDING
    rig.reach(AirframeState.LANDED, Command(1, 0, 1, 0))
    assert rig.drone.airframe_state == AirframeState.LANDED
    rig.airframe.land(rig.now)
    assert rig.airframe.state == AirframeState.LANDED
    rig.run(0.5)
    rig.take_off()
    rig.reach(AirframeState.FLYING)


def test_a_landing_straight_after_a_take_off_wins(rig):
    rig.connect().take_off()
    rig.run(0.8)
    rig.run(5, until=lambda: rig.airframe.state != AirframeState.OVERRIDDEN)  # where the pilot takes off
    rig.airframe.land(rig.now)
    rig.run(0.1)
    rig.reach(AirframeState.LANDED, Command(vz=1))
    assert rig.drone.airframe_state == AirframeState.LANDED


def test_a_silent_drone_is_disconnected_and_stopped_until_it_is_heard_again(rig):
    rig.fly().run(1, ONWARD)
    rig.connected = False
    rig.reach(AirframeState.DISCONNECTED, ONWARD, seconds=1.3)
    assert rig.airframe.problem(rig.now)
    rig.run(1.3, ONWARD)
    assert rig.motion == pytest.approx(HOVER, abs=0.15)
    rig.connected = True
    rig.reach(AirframeState.FLYING, seconds=2)


def test_closing_leaves_it_hovering(rig):
    rig.fly().run(1, ONWARD)
    rig.airframe.close(rig.now)
    rig.airframe.close = lambda now: None
    for _ in range(2):
        rig.step_drone()
        rig.now += 1
    assert rig.drone.told.vz == rig.drone.told.yaw_rate == 0
    assert rig.drone.told.vx <= 0
