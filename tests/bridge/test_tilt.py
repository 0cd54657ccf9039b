import math
from collections import deque

import numpy as np
import pytest

from gatepilot_bridge.profile import TiltSettings
from gatepilot_bridge.tilt import TiltController
from gatepilot_core.clock import nanoseconds
from gatepilot_core.state import Command
from gatepilot_sim.drone import Dynamics, Quadrotor

DT = 0.025


def fly(command, seconds=6, lag_s=0.2, drag=0.3, delay_s=0.05, trim=0.0):
    """The motion at each step, on odometry that comes five times a second and late."""
    drone, controller = Quadrotor(Dynamics(tilt_lag_s=lag_s, drag=drag), yaw=1.0), TiltController(TiltSettings())
    under_way, motions = deque(), []
    for step in range(round(seconds / DT)):
        now = nanoseconds(step * DT)
        if step % 8 == 0:
            under_way.append(drone.state(now))
        while under_way and under_way[0].stamp_ns <= now - nanoseconds(delay_s):
            controller.observe(under_way.popleft())
        forward, left = controller.steer(now, command)
        assert math.cos(forward) * math.cos(left) >= math.cos(math.radians(20.001))
        drone.step_tilt(-left, forward + trim, 0, command.yaw_rate, DT)
        motions.append(drone.state().as_command())
    return np.array(motions)


@pytest.mark.parametrize("lag_s", [0.1, 0.2, 0.35])
@pytest.mark.parametrize("drag", [0.05, 0.6])
@pytest.mark.parametrize("delay_s", [0.0, 0.2])
def test_a_step_settles_on_5_hz_odometry_though_the_drone_is_not_as_the_profile_says(lag_s, drag, delay_s):
    speeds = fly(Command(vx=1.5), lag_s=lag_s, drag=drag, delay_s=delay_s)[:, 0]
    assert speeds[round(1.5 / DT)] > 1.5 * 0.8
    assert speeds.max() < 1.5 * 1.3
    assert speeds[-40:] == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize("delay_s", [0.0, 0.2])
def test_with_the_right_profile_a_step_is_quick_and_does_not_overshoot(delay_s):
    speeds = fly(Command(vx=1.5), delay_s=delay_s)[:, 0]
    assert speeds[round((0.9 + delay_s) / DT)] > 1.5 * 0.9
    assert speeds.max() < 1.5 * 1.01


def test_wind_or_a_crooked_sensor_leaves_no_drift():
    assert fly(Command(), trim=math.radians(5))[-1] == pytest.approx(0, abs=0.01)


def test_a_steady_turn_does_not_slip_sideways():
    assert fly(Command(2.0, 0, 0, 0.5))[-1] == pytest.approx((2.0, 0, 0, 0.5), abs=0.02)


def test_a_speed_out_of_reach_winds_nothing_up():
    assert fly(Command(30, -30), seconds=3)[-1, 0] > 3
