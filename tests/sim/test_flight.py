import math

import numpy as np
import pytest

from gatepilot_bringup.profiles import SHARE
from gatepilot_core.airframe import AirframeState
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import HOVER, Command
from gatepilot_sim.course import LAYOUTS, Course, Gate, circle, make_course
from gatepilot_sim.drone import Dynamics, Quadrotor
from gatepilot_sim.expert import expert_command, minimum_jerk
from gatepilot_sim.score import Score
from gatepilot_sim.simulation import SimSettings, Simulation


def fly(simulation, command, seconds):
    for _ in range(round(seconds * 50)):
        simulation.advance(command, 0.02)


def test_the_drone_follows_commands_in_the_frame_of_its_heading():
    drone = Quadrotor(Dynamics(), yaw=math.pi / 2)
    for _ in range(400):
        drone.step(Command(2, 1, 0.5, 0), 0.01)
    assert drone.state().velocity == pytest.approx((-1, 2, 0.5), abs=0.01)


def test_it_lags_and_tilts_into_its_acceleration_no_further_than_its_limit():
    drone, pitches = Quadrotor(Dynamics(max_tilt_deg=20)), []
    for _ in range(50):
        drone.step(Command(vx=9), 0.01)
        pitches.append(math.degrees(drone.state().attitude.pitch))
    assert 19 < max(pitches) <= 20
    assert 0 < drone.state().velocity[0] < 0.5 * 9.81 * math.tan(math.radians(20))


def test_positive_roll_goes_right_and_positive_pitch_forward():
    drone = Quadrotor(Dynamics())
    for _ in range(200):
        drone.step_tilt(0.1, 0.2, 0, 0, 0.01)
    state = drone.state()
    assert state.velocity[0] > 1 and state.velocity[1] < -0.5
    assert state.attitude == pytest.approx((0.1, 0.2, 0), abs=1e-3)


def test_a_command_acts_only_after_the_delay():
    simulation = Simulation(SimSettings(airborne=True, dynamics=Dynamics(delay_s=0.2)))
    fly(simulation, Command(vx=2), 0.18)
    assert simulation.drone.motion.velocity == 0
    fly(simulation, Command(vx=2), 0.1)
    assert simulation.drone.motion.velocity.real > 0.05


def test_it_ignores_commands_on_the_ground_then_takes_off_and_lands():
    simulation = Simulation(SimSettings())
    fly(simulation, Command(1, 1, 1, 1), 1)
    assert not simulation.drone.position.any()
    simulation.takeoff()
    fly(simulation, HOVER, 4)
    assert simulation.airframe_state is AirframeState.FLYING
    assert simulation.drone.position[2] == pytest.approx(1.2, abs=0.2)
    simulation.land()
    fly(simulation, Command(vz=1), 4)
    assert (simulation.airframe_state, simulation.score.ending) == (AirframeState.LANDED, None)


def test_flying_into_the_ground_is_a_crash():
    simulation = Simulation(SimSettings(airborne=True))
    fly(simulation, Command(vz=-2), 2)
    assert (simulation.airframe_state, simulation.score.ending) == (AirframeState.EMERGENCY, "hit the ground")


@pytest.mark.parametrize(
    ("start", "end", "height", "passed", "ending"),
    [
        (0, 6, 2.0, 1, None),
        (0.35j, 6 + 0.35j, 1.65, 1, None),
        (0.45j, 6 + 0.45j, 2.0, 0, "hit a gate"),
        (0, 6, 2.95, 0, "hit a gate"),
        (1.1j, 6 + 1.1j, 2.0, 0, None),
        (6, 0, 2.0, 0, "took the wrong gate"),
        (6, 12, 2.0, 0, "took the wrong gate"),
        (0, 12, 2.0, 2, "finished"),
    ],
)
def test_scoring(start, end, height, passed, ending):
    score = Score(Course(gates=(Gate(x=4, y=0, z=2), Gate(x=10, y=0, z=2))), bar=0.2)
    path = np.linspace(complex(start), end, 241)
    for step in range(240):
        score.move(path[step], path[step + 1], height, step / 120)
    assert (score.passed, score.ending) == (passed, ending)
    assert score.speed == pytest.approx(6 if passed == 2 else 0, abs=0.1)


def test_the_circle_is_the_papers_and_turns_right():
    poses = circle(np.random.default_rng(0), 0).poses()
    assert np.linalg.norm(poses[:, :2] - (4, -8), axis=1) == pytest.approx(8)
    assert np.degrees(poses[:3, 3]) == pytest.approx((0, -45, -90))
    heights = np.concatenate([circle(np.random.default_rng(seed), 3).poses()[:, 2] for seed in range(20)])
    assert 2 <= heights.min() < 2.2 and 4.8 < heights.max() <= 5


def test_minimum_jerk_meets_its_ends():
    start, leave, end, arrive = np.random.default_rng(0).normal(size=(4, 3))
    a, b, c, d = (minimum_jerk(start, leave, end, arrive, s) for s in (0, 1e-5, 1 - 1e-5, 1))
    assert np.array([a, (b - a) / 1e-5, d, (d - c) / 1e-5]) == pytest.approx(
        np.array([start, leave, end, arrive]), abs=1e-4
    )


@pytest.mark.parametrize("course", [*LAYOUTS, str(SHARE / "config/courses/loop.yaml")])
def test_the_expert_completes_every_layout(course):
    simulation = Simulation(SimSettings(course=course, noise=1.5, laps=1, airborne=True))
    while simulation.score.ending is None and simulation.time < 60:
        simulation.advance(expert_command(simulation.drone.state(), simulation.score.next_gate), 1 / 30)
    assert simulation.score.ending == "finished"


def test_an_unknown_course_lists_the_known_ones():
    with pytest.raises(GatepilotError, match=r"'oval' is neither a file nor one of circle"):
        make_course("oval", np.random.default_rng(0))
