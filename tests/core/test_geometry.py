import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepilot_core.geometry import Attitude, wrap_angle
from gatepilot_core.ros.messages import odometry_message
from gatepilot_core.state import DroneState, GatePose

tilts, headings = st.floats(-1.4, 1.4), st.floats(-3.1, 3.1)
attitudes = st.builds(Attitude, tilts, tilts, headings)
vectors = st.tuples(*[st.floats(-20, 20)] * 3).map(np.array)


def test_signs_follow_rep_103():
    assert Attitude(yaw=math.pi / 2).matrix() @ (1, 0, 0) == pytest.approx((0, 1, 0))
    assert (Attitude(pitch=0.3).matrix() @ (1, 0, 0))[2] < 0, "positive pitch is nose down"
    assert (Attitude(roll=0.3).matrix() @ (0, 1, 0))[2] > 0, "positive roll lifts the left side"
    assert Attitude(yaw=math.pi / 2).quaternion() == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5))


@given(attitudes, st.floats(0.1, 10))
def test_attitude_survives_quaternions_of_any_length_and_matrices(attitude, length):
    assert Attitude.from_quaternion(*np.multiply(attitude.quaternion(), length)) == pytest.approx(attitude, abs=1e-9)
    assert Attitude.from_matrix(attitude.matrix()) == pytest.approx(attitude, abs=1e-9)


def test_a_quaternion_of_zeros_is_not_taken_for_level():
    assert all(map(math.isnan, Attitude.from_quaternion(0, 0, 0, 0)))


@given(attitudes, vectors, vectors, st.floats(-3, 3))
def test_state_survives_an_odometry_message(attitude, position, velocity, yaw_rate):
    state = DroneState.from_odometry(
        odometry_message(DroneState(12_000_000_345, position, attitude, velocity, yaw_rate))
    )
    assert state.stamp_ns == 12_000_000_345
    assert (*state.position, *state.velocity, state.yaw_rate) == pytest.approx(
        (*position, *velocity, yaw_rate), abs=1e-8
    )


def test_the_command_frame_turns_with_the_heading_and_does_not_tilt():
    state = DroneState(0, np.zeros(3), Attitude(0.2, 0.5, math.pi / 2), np.array([-1.0, 3.0, 0.5]), 0.1)
    assert state.as_command() == pytest.approx((3, 1, 0.5, 0.1))


def test_a_level_gate_is_above_a_nose_that_points_down():
    gate = DroneState(0, np.array([0, 0, 2.0]), Attitude(pitch=0.3), np.zeros(3)).relative(np.array([5, 0, 2.0]), 0.4)
    assert gate.spherical() == pytest.approx((5, 0, math.pi / 2 - 0.3, 0.4))
    assert GatePose.from_spherical(*gate.spherical()) == pytest.approx(gate)


def test_angles_wrap():
    assert wrap_angle(np.array([0.1, 3.5, -7.0])) == pytest.approx([0.1, 3.5 - math.tau, math.tau - 7])
