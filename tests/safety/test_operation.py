import math

import pytest
from pytest import approx

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.fence import LONGEST_STEP_S
from gatepilot_safety.filter import FRAME_WAIT_S, TICK_S
from gatepilot_safety.supervisor import Mode
from support.safety import FORWARD, Bench, drone, limits

MILLISECOND = SECOND // 1000
CLIMB = Command(vz=0.5)


def test_engaging_starts_from_the_measured_velocity_in_the_command_frame():
    bench = Bench()
    bench.run()
    bench.filter.on_odometry(bench.now + 1, drone(bench.now + 1, velocity=(0, 0.8, 0.2), yaw=math.pi / 2, yaw_rate=0.3))
    bench.filter.engage(bench.now + 1)
    assert bench.filter.on_policy(bench.now + MILLISECOND, 0, HOVER) == approx((0.8, 0, 0.2, 0.3), abs=1e-4)


def test_a_stale_velocity_is_not_started_from():
    bench = Bench()
    bench.velocity = (1, 0, 0)
    bench.run()
    bench.odometry = False
    bench.run(1.1)
    assert bench.filter.on_teleop(bench.now, 0, HOVER) == HOVER


def test_the_policy_s_command_is_smoothed_but_its_ramp_is_not_taken_for_the_deadband():
    bench = Bench(limits(vx__deadband=0.05, vx__jerk=10_000, smoothing__time=0.5, smoothing__jitter=1000))
    bench.command = Command(0.11)
    bench.run(1)
    assert bench.fly(0.05).sent == [approx((0.01, 0, 0, 0), abs=1e-4)]


def test_the_timer_s_period_leaves_braking_within_200_ms_and_no_command_standing_longer_than_the_fence_assumes():
    assert limits().faults.frame_timeout + TICK_S < 0.19  # and 10 ms for inference
    assert FRAME_WAIT_S + TICK_S <= LONGEST_STEP_S


def test_the_timer_steps_in_once_a_frame_is_70_ms_overdue():
    bench = Bench().fly(0)
    assert bench.filter.tick(bench.now + 70 * MILLISECOND - 1) is None
    assert bench.filter.tick(bench.now + 70 * MILLISECOND).vx > 0


def test_engaging_above_the_limits_starts_at_them():
    bench = Bench()
    bench.velocity, bench.command = (3, 0, 0), Command(9)
    assert bench.fly(0.05).sent == [Command(1.5)]


def test_engaging_while_still_braking_goes_on_from_the_output():
    bench = Bench().fly()
    bench.filter.stop(bench.now)
    braking = bench.run(0.1)
    assert bench.engage().accepted
    assert 0.5 < bench.run().vx < braking.vx


def test_each_policy_command_is_answered_and_the_timer_speaks_only_when_none_comes():
    bench = Bench().fly(0.5)
    assert len(bench.sent) == 10
    assert bench.filter.tick(bench.now + 68 * MILLISECOND) is None  # a 15 Hz camera is not overdue yet
    assert bench.filter.tick(bench.now + 72 * MILLISECOND).vx > bench.sent[-1].vx


@pytest.mark.parametrize(("request_name", "state"), [("stop", "idle: stopped"), ("disengage", "idle: disengaged")])
def test_disengaged_it_brakes_to_zero_and_falls_silent(request_name, state):
    bench = Bench().fly()
    assert getattr(bench.filter, request_name)(bench.now) == (True, state)
    bench.frames = False
    assert bench.run(1) == HOVER
    assert 8 < len(bench.sent) < 16
    assert bench.run(0.2) is None


def test_disengaging_does_not_end_a_landing():
    bench = Bench().fly(0.1)
    bench.filter.land(bench.now)
    assert bench.filter.disengage(bench.now) == (True, "landing: asked to land")


def test_the_state_names_the_boundary_that_holds_the_drone_back():
    bench = Bench()
    bench.position, bench.command = (0, 0, 3.46), Command(1, 0, 0.5)
    assert bench.fly().sent[-1] == approx(FORWARD, abs=1e-3)
    assert bench.state == "flying: slowed by the ceiling"
    assert bench.filter.stop(bench.now).reason == "idle: stopped"
    assert bench.engage().reason == "flying: engaged"


def test_the_way_back_from_a_boundary_keeps_to_the_limits():
    bench = Bench(limits(vz__max=0.1))
    bench.position, bench.command = (0, 0, 0.2), HOVER
    assert bench.fly().sent[-1] == approx((0, 0, 0.1, 0))


def test_the_fence_counts_what_was_sent_since_engaging():
    slow, fast = Bench(), Bench()
    for bench in (slow, fast):
        bench.position, bench.odometry = (21, 0, 2), False
    slow.filter.on_odometry(slow.now, drone(slow.now, slow.position))
    fast.filter.on_odometry(fast.now, drone(fast.now, fast.position, (1, 0, 0)))
    assert slow.fly(0.2).sent[-1].vx > 0.2
    assert fast.fly(0.9).sent[-1] == HOVER
    slow.run(0.7)
    assert slow.sent[-1].vx < 0.8 < max(command.vx for command in slow.sent)


def test_limits_changed_in_flight_take_effect_smoothly():
    bench = Bench(limits(smoothing__keep_direction=False)).fly()
    bench.filter.set_limits(limits(speed=0.4, vx__deceleration=1, smoothing__keep_direction=False))
    assert bench.run(0.3).vx == approx(0.7, abs=0.01)
    assert bench.run(0.6) == approx((0.4, 0, 0, 0), abs=1e-9)
    bench.filter.set_limits(limits(fence__ceiling=1, faults__battery_low=0.9))
    assert bench.run(0.5).vz == approx(-0.3)
    bench.filter.on_battery(0.8)
    bench.run()
    assert bench.state == "holding: the battery is low"


def test_a_landing_descends_until_the_airframe_takes_it_over():
    bench = Bench().fly()
    bench.filter.on_airframe_state(AirframeState.FLYING)
    bench.command = CLIMB
    assert bench.filter.land(bench.now) == (True, "landing: asked to land")
    assert bench.run(1) == Command(vz=-0.5)
    assert all(command.vz <= 0 for command in bench.sent)
    assert bench.engage() == (False, "the drone is landing; stop first")
    assert bench.filter.why_not_take_off() == "the drone is landing"
    bench.filter.on_airframe_state(AirframeState.LANDING)
    assert not bench.filter.wants_airframe_to_land
    assert (bench.run(1), bench.run(), bench.state) == (HOVER, None, "landing: asked to land")
    bench.filter.on_airframe_state(AirframeState.LANDED)
    assert bench.state == "idle: the drone is on the ground"


def test_a_landing_does_not_start_from_a_measured_climb():
    bench = Bench()
    bench.velocity = (0.5, 0, 0.5)
    bench.run()
    bench.filter.land(bench.now)
    assert bench.run() == Command(0.5)


@pytest.mark.parametrize("flight", [Command(vx=-1), Command(vy=1)])
def test_a_landing_brakes_before_it_descends(flight):
    bench = Bench()
    bench.command = flight
    bench.fly().filter.land(bench.now)
    assert not bench.filter.wants_airframe_to_land
    assert (bench.run(0.1).vz, bench.filter.wants_airframe_to_land) == (0, False)
    assert bench.run(0.15).vz < 0 and bench.filter.wants_airframe_to_land


@pytest.mark.parametrize(("drift", "waits"), [((0.75, 0, 0), 0), ((0.76, 0, 0), 4), ((0, -0.76, 0), 4)])
def test_a_drone_that_will_not_stop_is_landed_all_the_same(drift, waits):
    bench = Bench()
    bench.velocity, bench.position = drift, (0, 0, 0.1)
    for _ in range(2):  # each landing starts afresh
        bench.filter.stop(bench.now)
        bench.run(1)
        bench.filter.land(bench.now)
        if waits:
            assert bench.run(waits - 0.05) == HOVER and not bench.filter.wants_airframe_to_land
            bench.run()
        assert bench.filter.wants_airframe_to_land
        bench.velocity = (1, 0, 0)  # a gust does not interrupt the descent
        assert (bench.run(1).vz, bench.filter.mode) == (-0.5, Mode.LANDING)
        bench.velocity = drift


def test_a_landing_needs_no_odometry():
    bench = Bench()
    bench.odometry = False
    bench.filter.land(bench.now)
    assert bench.run(0.1).vz < 0
    assert (bench.run(3), bench.filter.mode) == (Command(vz=-0.5), Mode.LANDING)


@pytest.mark.parametrize(("airframe", "state"), [(None, "idle: landed"), ("flying", "landing: asked to land")])
def test_an_airframe_that_reports_nothing_has_landed_after_two_seconds_at_ground_height(airframe, state):
    bench = Bench()
    if airframe:
        bench.filter.on_airframe_state(AirframeState(airframe))
    bench.position = (0, 0, 0.2)
    bench.filter.land(bench.now)
    bench.run(2.55)
    bench.position = (0, 0, 0.1)
    bench.run(1.95)
    assert bench.filter.mode is Mode.LANDING
    bench.run()
    assert bench.state == state


def test_time_spent_on_the_ground_does_not_end_a_landing_or_a_pilot_s_flight():
    bench = Bench()
    bench.position, bench.teleop = (0, 0, 0), HOVER
    bench.run(2.5)
    assert bench.filter.mode is Mode.MANUAL
    bench.filter.land(bench.now)
    bench.run(1.5)
    assert bench.filter.mode is Mode.LANDING


@pytest.mark.parametrize(
    ("airframe", "state", "lands"),
    [
        ("landed", "idle: the drone is on the ground", (True, "the drone is on the ground")),
        ("taking_off", "idle: the drone is taking off", (True, "landing: asked to land")),
        ("landing", "landing: the airframe is landing", (True, "landing: asked to land")),
        (
            "overridden",
            "manual: the drone's own remote control has it",
            (False, "the drone's own remote control has it"),
        ),
        ("emergency", "idle: the airframe reports an emergency", (False, "the airframe reports an emergency")),
    ],
)
def test_an_airframe_that_follows_no_command_ends_the_flight(airframe, state, lands):
    bench = Bench().fly(0.5)
    bench.filter.on_airframe_state(AirframeState(airframe))
    assert (bench.run(1), bench.run(), bench.state) == (HOVER, None, state)
    assert bench.engage() == (False, state.split(": ")[1])
    assert bench.filter.land(bench.now) == lands


@pytest.mark.parametrize("before", ["landed", "taking_off", "overridden", "landing"])
def test_an_airframe_that_flies_again_waits_to_be_engaged(before):
    bench = Bench()
    bench.filter.on_airframe_state(AirframeState(before))
    bench.filter.on_airframe_state(AirframeState.FLYING)
    assert (bench.run(), bench.state) == (None, "idle: not engaged yet")
    assert bench.engage().accepted


def test_an_airframe_s_report_does_not_undo_an_order():
    bench = Bench()
    bench.filter.on_airframe_state(AirframeState.TAKING_OFF)
    bench.filter.land(bench.now)
    for report in (AirframeState.TAKING_OFF, AirframeState.FLYING):
        bench.filter.on_airframe_state(report)
        assert bench.state == "landing: asked to land"


def test_taking_off_is_refused_with_the_reason():
    bench = Bench()
    assert bench.filter.why_not_take_off() == ""
    assert bench.fly(0.1).filter.why_not_take_off() == "the policy is engaged"
    bench.filter.on_airframe_state(AirframeState.LANDING)
    bench.filter.stop(bench.now)
    assert bench.filter.why_not_take_off() == "the drone is landing"
    bench.filter.on_airframe_state(AirframeState.LANDED)
    bench.filter.on_battery(0.15)
    assert bench.filter.why_not_take_off() == "the battery is low"
