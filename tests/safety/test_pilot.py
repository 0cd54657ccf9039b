import math

import pytest
from pytest import approx

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.limits import Sticks
from gatepilot_safety.pilot import PilotInput
from gatepilot_safety.supervisor import Mode
from support.safety import FORWARD, Bench, limits

LEFT = Command(vy=0.5)
CENTRED, PUSHED = [0.1, -0.15, 1, 0, 0, 1], [0, 0, 1, 0.575, 0, 1]  # the triggers, 2 and 5, rest at 1
STICKS = Sticks(speed=2, yaw_rate=3)
TAKEN = "manual: the pilot has taken over"


def steer(bench, how, steering=True):
    if how == "teleop":
        bench.teleop = LEFT if steering else HOVER
    else:
        bench.joy = (PUSHED if steering else CENTRED, [])


@pytest.mark.parametrize("how", ["teleop", "joy"])
def test_the_pilot_takes_over_at_once_and_stays_in_charge_until_engaged_again(how):
    bench = Bench().fly()
    steer(bench, how)
    bench.run()
    assert (len(bench.sent), bench.state) == (2, TAKEN)
    assert bench.sent[0].vy > 0
    assert bench.run(1) == approx(LEFT)
    assert len(bench.sent) == 40  # each of the pilot's messages is answered at once
    assert bench.engage() == (False, "the pilot is steering")
    bench.teleop = bench.joy = None
    assert bench.run(0.45) == approx(LEFT)
    assert (bench.run(1), bench.state) == (HOVER, TAKEN)
    assert bench.fly().sent[-1] == approx(FORWARD, abs=1e-3)


def test_the_pilot_is_held_to_the_speed_limits_but_needs_no_sensor_and_has_no_fence():
    bench = Bench()
    bench.position, bench.teleop = (99, 0, 9), Command(0, 0, 7, 1)
    bench.run()
    bench.frames = bench.odometry = False
    assert bench.run(1.5) == approx((0, 0, 0.7, 0.1))


def test_a_zero_twist_takes_over_but_a_stream_of_them_does_not_undo_engaging():
    bench = Bench().fly()
    bench.teleop = HOVER
    assert (bench.run(1), bench.state) == (HOVER, TAKEN)
    assert bench.fly().state == "flying: engaged"


def test_sticks_at_rest_do_not_take_over():
    bench = Bench()
    steer(bench, "joy", steering=False)
    assert bench.fly(0.2).state == "flying: engaged"


@pytest.mark.parametrize("how", ["teleop", "joy"])
@pytest.mark.parametrize(("order", "mode"), [("stop", Mode.IDLE), ("land", Mode.LANDING)])
@pytest.mark.parametrize("lets_go", ["centres", "falls silent"])
def test_an_order_wins_over_a_stuck_stick_until_it_is_let_go(how, order, mode, lets_go):
    bench = Bench()
    steer(bench, how)
    bench.run()
    getattr(bench.filter, order)(bench.now)
    bench.run(0.6)
    assert bench.filter.mode is mode
    bench.teleop = bench.joy = None
    if lets_go == "centres":
        steer(bench, how, steering=False)
    bench.run(0.05 if lets_go == "centres" else 0.6)
    steer(bench, how)
    bench.run()
    assert bench.state == TAKEN


def test_the_pilot_cannot_climb_while_the_airframe_lands():
    bench = Bench()
    bench.filter.on_airframe_state(AirframeState.LANDING)
    bench.teleop = Command(0.5, 0, 0.5)
    assert (bench.run(1), bench.state) == (Command(0.5), TAKEN)


def test_the_dead_man_button_must_be_held_and_heard():
    bench = Bench(limits(sticks__dead_man_button=0))
    for joy in (None, (CENTRED, []), (CENTRED, [0, 1])):
        bench.joy = joy
        bench.run()
        assert bench.engage() == (False, "the dead-man button is not held")
    for release, seconds in (((CENTRED, [0]), 0.05), (None, 0.55)):
        bench.joy = CENTRED, [1, 0]
        assert bench.fly(0.2).state == "flying: engaged"
        bench.joy = release
        bench.run(seconds)
        assert bench.state == "idle: the dead-man button was released"


@pytest.mark.parametrize(
    ("axes", "command"),
    [
        ([0, 0, 0, 0, 1], (2, 0, 0, 0)),
        ([0, 0, 0, -0.575, 0], (0, -1, 0, 0)),
        ([0, 7, 0, 0, 0], (0, 0, 2, 0)),
        ([0.575, math.nan, 0, math.inf], (0, 0, 0, 1.5)),
    ],
)
def test_the_sticks_are_mode_2_with_the_signs_of_ros_joy(axes, command):
    pilot = PilotInput()
    assert not pilot.on_joy(0, CENTRED, [], STICKS)
    assert pilot.on_joy(1, axes, [], STICKS)
    assert pilot.command(1, STICKS) == approx(command)


def test_a_trigger_mapped_as_a_stick_takes_over_but_moves_nothing():
    pilot = PilotInput()
    assert pilot.on_joy(1, [0, 0, 0, 0, 1], [], STICKS)
    assert pilot.is_steering(1, STICKS)
    assert pilot.command(1, STICKS) == HOVER
    pilot.on_teleop(1, 0, LEFT, STICKS)
    assert pilot.command(1, STICKS) == LEFT


def test_the_sticks_outrank_teleop_and_each_holds_for_the_timeout():
    pilot, sticks = PilotInput(), Sticks(dead_man_button=0)
    pilot.on_joy(1, PUSHED, [1], sticks)
    pilot.on_teleop(1.25, 0, FORWARD, sticks)
    assert [pilot.command(now, sticks) for now in (1.5, 1.75, 1.76)] == [approx(LEFT), FORWARD, HOVER]
    assert [pilot.allows_the_policy(now, sticks) for now in (1.5, 1.51)] == [True, False]
    assert [pilot.on_teleop(now, 0, HOVER, sticks) for now in (1.75, 2.26)] == [False, True]


def test_a_repeated_teleop_message_does_not_take_over_again():
    pilot = PilotInput()
    assert [pilot.on_teleop(now, 7, LEFT, STICKS) for now in (1, 2)] == [True, False]


def test_teleop_that_is_not_finite_takes_over_and_hovers():
    bench = Bench().fly()
    bench.teleop = Command(math.nan, 1)
    assert (bench.run(1), bench.state) == (HOVER, TAKEN)


@pytest.mark.parametrize(("stamp_ns", "last"), [(0, LEFT), (1, HOVER)])
def test_teleop_is_obeyed_whatever_its_clock_but_not_when_it_repeats_a_stamp(stamp_ns, last):
    bench = Bench()
    for step in range(30):
        bench.filter.on_teleop(step * SECOND // 20, stamp_ns, LEFT)
        sent = bench.filter.tick(step * SECOND // 20)
    assert (sent, bench.state) == (last, TAKEN)


def test_a_flight_ends_a_second_after_the_console_that_engaged_it_falls_silent():
    bench = Bench()
    bench.filter.on_console(bench.now)
    assert bench.fly(0.9).state == "flying: engaged"
    bench.filter.on_console(bench.now)
    assert (bench.run(0.95), bench.state) == (approx(FORWARD, abs=1e-3), "flying: engaged")
    bench.run(0.1)
    assert bench.state == "idle: the console was lost"
    assert bench.fly(3).state == "flying: engaged"  # engaged again by something else, it waits for no console


def test_a_console_that_is_lost_just_after_engaging_is_missed_too():
    bench = Bench()
    bench.filter.on_console(bench.now)
    assert bench.fly(1.05).state == "idle: the console was lost"
