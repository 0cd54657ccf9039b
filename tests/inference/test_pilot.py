"""The shipped models, through the pilot."""

import math

import numpy as np
import pytest

from gatepilot_bringup.profiles import model_path
from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import Picture
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot, PilotSettings
from gatepilot_sim.drone import Dynamics, Quadrotor
from gatepilot_sim.render.scene import LOOKS, Scene

LENS = Calibration.from_fov(320, 240, 90)
FRAME_NS = SECOND // 30


def pilot_for(name, **settings):
    return Pilot(Model(model_path(name)), PilotSettings(**settings))


def scene_with(*gates, opening=1.2):
    return Scene(np.random.default_rng(3), LOOKS["field"], np.array(gates, float).reshape(-1, 4), opening)


def hover_before(pilot, scene, frames=5, start_ns=SECOND, odometry=True):
    for stamp_ns in range(start_ns, start_ns + frames * FRAME_NS, FRAME_NS):
        state = DroneState(stamp_ns, np.array([0, 0, 2.0]), Attitude(), np.zeros(3))
        if odometry:
            pilot.add_odometry(state)
        decision = pilot.step(stamp_ns, Picture(scene.photograph(LENS, state.position, np.eye(3))))
    return decision


@pytest.mark.parametrize("name", ["racer", "cmvae", "lenet"])
@pytest.mark.parametrize(("left", "up"), [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_every_model_flies_towards_the_gate(name, left, up):
    command, gate, *_ = hover_before(pilot_for(name), scene_with((4, 1.2 * left, 2 + 0.7 * up, 0)))
    # cmvae expects the tilted camera of a drone at speed, so from a level hover all its climb rates are lower.
    neutral = hover_before(pilot_for(name), scene_with((4, 1.2 * left, 2, 0))).command.vz if name == "cmvae" else 0
    assert command.vx > 0 and command.vy * left > 0 and (command.vz - neutral) * up > 0
    if name != "lenet":
        assert command.yaw_rate * left > 0
        assert gate[:3] == pytest.approx((4, 1.2 * left, 0.7 * up), abs=0.6)


def test_the_gates_size_is_a_parameter():
    gate = hover_before(pilot_for("racer", gate_opening=2.4), scene_with((8, 1, 3, 0.5), opening=2.4)).gate
    assert gate[:3] == pytest.approx((8, 1, 1), abs=0.4)
    assert gate.yaw == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("name", ["racer", "lenet"])
def test_a_model_that_needs_odometry_hovers_without_it_and_says_so(name):
    pilot, scene = pilot_for(name), scene_with((4, 0, 2, 0))
    assert hover_before(pilot, scene).command != HOVER
    assert not pilot.lacks_odometry
    assert hover_before(pilot, scene, 35, SECOND + 5 * FRAME_NS, odometry=False).command == HOVER
    assert pilot.lacks_odometry


@pytest.mark.parametrize(("next_ns", "remembers"), [(5 * FRAME_NS, True), (2 * SECOND, False), (-FRAME_NS, False)])
def test_a_gap_or_time_running_backwards_clears_the_memory(next_ns, remembers):
    pilot = pilot_for("racer")
    hover_before(pilot, scene_with((5, 0, 2, 0)))
    decision = hover_before(pilot, scene_with(), 1, SECOND + next_ns)
    assert (decision.command.vx > 0.5, decision.gate) == (remembers, None)


def test_with_no_gate_the_racer_stops_looks_all_round_and_hovers():
    pilot, scene, drone, headings = pilot_for("racer"), scene_with(), Quadrotor(Dynamics(), (0, 0, 2)), []
    for frame in range(150):
        pilot.add_odometry(state := drone.state(SECOND + nanoseconds(frame / 15)))
        command = pilot.step(
            state.stamp_ns, Picture(scene.photograph(LENS, state.position, state.attitude.matrix()))
        ).command
        assert command._replace(yaw_rate=0) == Command()
        drone.step(command, 1 / 15)
        headings.append(drone.motion.yaw)
    assert np.ptp(headings) > math.tau
    assert command == HOVER


def test_the_racer_slows_and_then_stops_when_its_gate_vanishes():
    pilot = pilot_for("racer")
    assert hover_before(pilot, scene_with((7, 0, 2, 0)), 45).command.vx > 1.8, "well above the wary speed"
    assert 0 < hover_before(pilot, scene_with(), 26, SECOND + 45 * FRAME_NS).command.vx <= 1.5
    assert hover_before(pilot, scene_with(), 45, SECOND + 71 * FRAME_NS).command.vx == 0


def test_a_look_alike_is_never_reported_as_a_gate():
    pilot, scene = pilot_for("racer"), scene_with()  # it holds a frame with three sides
    assert not any(hover_before(pilot, scene, 1, SECOND + frame * FRAME_NS).gate for frame in range(90))
