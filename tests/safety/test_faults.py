import math

import pytest
from pytest import approx

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.filter import SafetyFilter
from gatepilot_safety.limits import Faults, Limits
from gatepilot_safety.odometry import OdometryWatch
from gatepilot_safety.perception import PerceptionWatch
from gatepilot_safety.supervisor import Mode, Supervisor
from support.safety import FORWARD, Bench, drone, limits

STALE = "frames are stale: the camera or inference has stopped"
LATE = "late, repeated, or on a clock behind ours"
AGAIN = "; engage again to fly on"

# How to cause each, how to mend it, how long it takes to show, and what is said.
FAULTS = {
    "frames": (lambda b, bad: setattr(b, "frames", not bad), 0.2, STALE),
    "odometry": (lambda b, bad: setattr(b, "odometry", not bad), 1.05, "odometry is stale"),
    "command": (
        lambda b, bad: setattr(b, "command", Command(1, math.nan) if bad else FORWARD),
        0.05,
        "the policy's command is not finite",
    ),
    "position": (
        lambda b, bad: setattr(b, "position", (0, math.inf if bad else 0, 2)),
        0.05,
        "odometry is not finite",
    ),
    "velocity": (lambda b, bad: setattr(b, "velocity", (1e300 * bad, 0, 0)), 0.05, "odometry is not finite"),
    "frozen": (
        lambda b, bad: b.filter.on_picture_health(PictureHealth("frozen" if bad else "ok")),
        0.05,
        "the picture is frozen",
    ),
    "covered": (
        lambda b, bad: b.filter.on_picture_health(PictureHealth("covered" if bad else "ok")),
        0.05,
        "the lens is covered",
    ),
    "blinded": (
        lambda b, bad: b.filter.on_picture_health(PictureHealth("blinded" if bad else "ok")),
        0.05,
        "the camera is blinded",
    ),
    "battery": (lambda b, bad: b.filter.on_battery(0.1 if bad else 0.2), 0.05, "the battery is low"),
    "link": (
        lambda b, bad: b.filter.on_airframe_state(AirframeState("disconnected" if bad else "flying")),
        0.05,
        "the link to the drone is lost",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_short_fault_brakes_and_resumes_by_itself(name):
    spoil, shows_after, reason = FAULTS[name]
    bench = Bench().fly(1)
    spoil(bench, True)
    bench.run(shows_after - 0.05)
    assert bench.state == "flying: engaged"
    assert 0.75 < bench.run().vx < 0.99  # it does not jump to zero
    assert bench.state == f"holding: {reason}"
    assert bench.engage() == (False, reason)
    bench.run(0.2)
    spoil(bench, False)
    slowest = bench.run(0.2).vx
    assert bench.state == f"holding: {reason}"
    assert bench.run(0.1).vx <= slowest + 0.15
    assert bench.run(1.5) == approx(FORWARD, abs=1e-3)
    assert bench.state == "flying: resumed"


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_that_stays_holds_a_hover_and_then_lands(name):
    spoil, shows_after, reason = FAULTS[name]
    bench = Bench(limits(faults__land_after=2)).fly(1)
    spoil(bench, True)
    assert bench.run(shows_after + 1.9) == HOVER
    assert bench.state == f"holding: {reason}{AGAIN}"
    assert bench.run(1) == Command(vz=-0.5)
    assert bench.state == f"landing: {reason}"
    assert bench.filter.wants_airframe_to_land


def test_a_long_fault_needs_engaging_again():
    bench = Bench().fly()
    bench.frames = False
    bench.run(1.5)
    bench.frames = True
    bench.run(0.4)
    assert (bench.run(), bench.state) == (None, f"idle: {STALE}{AGAIN}")
    bench.fly(0.1).frames = False
    bench.run(0.3)
    assert bench.state == f"holding: {STALE}"


def test_a_flickering_fault_counts_as_one_long_one():
    bench = Bench(limits(faults__land_after=2)).fly(0.1)
    for _ in range(12):
        bench.frames = False
        bench.run(0.2)
        assert bench.filter.mode is not Mode.FLYING
        bench.frames = True
        bench.run()
    assert bench.filter.mode is Mode.LANDING


def test_the_supervisor_escalates_exactly_on_time():
    supervisor, faults, modes = Supervisor(), Faults(), []
    for fault_times, good_time in (([5, 5.75], 6), ([7, 8], 8.25)):
        supervisor.enter(Mode.FLYING, "")
        for time in fault_times:
            supervisor.on_fault(time, "x", faults)
        supervisor.on_no_fault(good_time)
        modes.append(supervisor.mode)
    supervisor.enter(Mode.FLYING, "")
    supervisor.on_fault(10, "x", faults)
    supervisor.on_fault(20, "x", faults)
    assert [*modes, supervisor.mode] == [Mode.FLYING, Mode.IDLE, Mode.LANDING]


def test_engaging_is_refused_until_the_inputs_are_live():
    bench = Bench()
    assert (bench.state, bench.engage()) == ("idle: not engaged yet", (False, "no frames yet"))
    bench.odometry = False
    assert bench.run() is None
    assert bench.engage() == (False, "no odometry yet")


def test_engaging_is_refused_on_late_stamps():
    safety, now = SafetyFilter(Limits()), 100 * SECOND
    safety.on_policy(now, now - SECOND, FORWARD)
    safety.on_odometry(now, drone(now - SECOND))
    assert safety.engage(now) == (False, f"frames are stale by their stamps: {LATE}")
    safety.on_policy(now, now - SECOND // 2, FORWARD)
    assert safety.engage(now) == (False, f"odometry is stale by its stamps: {LATE}")
    safety.on_odometry(now, drone(now - SECOND // 2))
    assert safety.engage(now).accepted


def test_a_repeated_old_command_is_answered_but_does_not_keep_the_drone_flying():
    bench = Bench().fly()
    answers = [bench.filter.on_policy(bench.now + step * SECOND // 20, bench.now, Command(1.5)) for step in range(18)]
    assert max(answer.vx for answer in answers) <= 1
    assert (answers[-1], bench.state) == (HOVER, f"holding: frames are stale by their stamps: {LATE}")


def test_timeouts_end_exactly_on_time():
    settings = limits(faults__frame_timeout=0.25)
    perception, odometry = PerceptionWatch(True), OdometryWatch()
    perception.update(1, 2 * SECOND, 3 * SECOND // 2, FORWARD, settings.faults)
    odometry.update(1, 2 * SECOND, drone(3 * SECOND // 2), HOVER, settings.faults)
    assert [perception.fault(now, 0, settings) for now in (1.25, 1.26)] == ["", STALE]
    assert [odometry.fault(now, settings.faults) for now in (2, 2.01)] == ["", "odometry is stale"]
    perception.health = PictureHealth.FROZEN
    assert [perception.fault(1, moving_for, settings) for moving_for in (0.7, 0.71)] == ["", "the picture is frozen"]
    perception.gate_seen = 1
    assert [perception.gate_fault(now, settings.faults) for now in (11, 11.01)] == ["", "no gate is in sight"]


def test_a_still_picture_is_no_fault_until_the_drone_should_have_moved():
    bench = Bench()
    bench.filter.on_picture_health(PictureHealth.FROZEN)
    bench.run(2)
    assert bench.fly(0.7).state == "flying: engaged"
    bench.run(0.3)
    assert bench.state == "holding: the picture is frozen"


@pytest.mark.parametrize(
    ("velocity", "yaw_rate", "sent", "moving"),
    [
        ((0.3, 0, 0), 0, Command(0.1), False),
        ((0.31, 0, 0), 0, HOVER, True),
        ((0, 0.31, 0), 0, HOVER, True),
        ((0, 0, -0.31), 0, HOVER, True),
        ((0, 0, 0), -0.31, HOVER, True),
        ((0, 0, 0), 0, Command(yaw_rate=0.11), True),
    ],
)
def test_measured_or_commanded_motion_counts_as_moving(velocity, yaw_rate, sent, moving):
    watch = OdometryWatch()
    assert watch.moving_for == 0
    for now in (1, 1.25, 1.5):
        watch.update(now, 0, drone(0, velocity=velocity, yaw_rate=yaw_rate), sent, Faults())
    assert watch.moving_for == 0.5 * moving


def test_no_gate_for_too_long_holds_until_one_is_seen():
    bench = Bench(limits(faults__gate_timeout=1))
    bench.gates = False
    bench.run(2)
    assert bench.fly(0.95).state == "flying: engaged"
    bench.run(0.15)
    assert bench.state == "holding: no gate is in sight"
    bench.gates = True
    bench.run(0.35)
    assert bench.state == "flying: resumed"


def test_a_model_that_reports_no_gates_is_not_asked_for_one():
    bench = Bench(limits(faults__gate_timeout=0.1), expects_gates=False)
    bench.gates = False
    assert bench.fly(0.3).state == "flying: engaged"


def test_an_odometry_jump_needs_engaging_again():
    bench = Bench().fly()
    bench.position = (1, 0, 2)
    bench.run()
    assert bench.state == f"holding: odometry jumped, and the fence with it{AGAIN}"
    assert (bench.run(1), bench.filter.mode) == (HOVER, Mode.IDLE)
    bench.position = (0, 0, 2)
    assert bench.fly().state == "flying: engaged"  # while disengaged, it may restart anywhere


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(("error", "jumped"), [(1.5, False), (1.55, True), (-1.5, False), (-1.55, True)])
def test_a_jump_is_a_move_that_velocity_noise_and_lost_packets_do_not_explain(axis, error, jumped):
    """Allowed: 0.5 m, 0.1 s at 4 m/s, and 0.625 m of unseen acceleration in half a second."""

    def along(value):
        return [value * (index == axis) for index in range(3)]

    watch = OdometryWatch()
    watch.update(1, 9 * SECOND, drone(9 * SECOND, along(7), along(2)), HOVER, Faults())
    assert not watch.jumped
    late = drone(nanoseconds(9.5), along(7 + 1.5 + error), along(4))
    assert watch.update(1.75, nanoseconds(9.75), late, HOVER, Faults()).time == 1.5
    assert watch.jumped is jumped


def test_a_move_of_just_the_limit_is_no_jump():
    watch = OdometryWatch()
    for x in (0, 0.5):
        watch.update(1, 0, drone(0, (x, 0, 2)), HOVER, Faults())
    assert not watch.jumped


@pytest.mark.parametrize("spoilt", [{"yaw": math.nan}, {"yaw_rate": math.inf}, {"position": (1e8, 0, 0)}])
def test_odometry_that_makes_no_sense_is_a_fault(spoilt):
    watch = OdometryWatch()
    assert watch.update(1, 0, drone(0, **spoilt), HOVER, Faults()) is None
    assert watch.fault(1, Faults()) == "odometry is not finite"


def test_an_empty_battery_lands_at_once_and_an_unknown_one_changes_nothing():
    bench = Bench().fly(0.1)
    for unknown in (math.nan, -0.01):
        bench.filter.on_battery(unknown)
        bench.run()
        assert bench.state == "flying: engaged"
    bench.filter.on_battery(0.0)
    bench.filter.on_battery(math.nan)
    bench.run()
    assert bench.state == "landing: the battery is empty"


def test_an_empty_battery_lands_a_disengaged_drone_once():
    bench = Bench()
    bench.filter.on_airframe_state(AirframeState.FLYING)
    states = [bench.filter.on_battery(charge) or bench.state for charge in (0.15, 0.09)]
    assert states == ["idle: not engaged yet", "landing: the battery is empty"]
    bench.filter.stop(bench.now)
    bench.filter.on_battery(0.08)
    assert bench.state == "idle: stopped"


@pytest.mark.parametrize(("airframe", "teleop", "mode"), [("landed", None, "idle"), ("flying", FORWARD, "manual")])
def test_an_empty_battery_leaves_a_landed_or_piloted_drone_alone(airframe, teleop, mode):
    bench = Bench()
    bench.filter.on_airframe_state(AirframeState(airframe))
    bench.teleop = teleop
    bench.run()
    bench.filter.on_battery(0.05)
    assert bench.filter.mode == mode


def test_sim_time_may_start_at_zero_and_pause():
    bench = Bench(start_ns=0)
    bench.filter.on_odometry(0, drone(0))
    bench.filter.on_policy(0, 0, FORWARD)
    assert bench.engage().accepted
    before, remembered = bench.run(0.3), len(bench.filter._output.fence._history)
    assert [bench.filter.on_policy(bench.now, bench.now, FORWARD) for _ in range(3)] == [before] * 3
    assert len(bench.filter._output.fence._history) == remembered  # or a long pause would fill the memory
    assert bench.run().vx > before.vx


def test_a_looped_bag_brakes_and_can_be_engaged_again():
    bench = Bench().fly()
    bench.now = SECOND
    assert bench.filter.tick(bench.now) == approx(FORWARD, abs=1e-3)
    assert bench.filter.mode is Mode.HOLDING
    assert bench.engage() == (False, STALE)
    bench.position = (9, 9, 2)
    assert (bench.run(1), bench.state) == (HOVER, f"idle: the clock ran backwards{AGAIN}")
    assert bench.fly().state == "flying: engaged"


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_step_of_the_wall_clock_does_not_disturb_the_flight(step):
    bench = Bench()
    bench.filter.clock_offset_ns = 1_800_000_000 * SECOND
    bench.fly().filter.clock_offset_ns += step * SECOND
    assert (bench.run(1.2), bench.state) == (approx(FORWARD, abs=1e-3), "flying: engaged")


def test_lateness_is_judged_by_the_ros_clock_when_time_is_steady():
    safety = SafetyFilter(Limits())
    safety.clock_offset_ns = 1000 * SECOND
    safety.on_policy(SECOND, 1000 * SECOND, FORWARD)
    safety.on_odometry(SECOND, drone(1000 * SECOND))
    assert safety.engage(SECOND).reason.startswith("frames are stale by")
    safety.on_policy(SECOND, 1001 * SECOND, FORWARD)
    assert safety.engage(SECOND).reason.startswith("odometry is stale by")
