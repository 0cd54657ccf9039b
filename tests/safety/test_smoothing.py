import math
import random
import statistics
from itertools import pairwise

import pytest
from pytest import approx

from gatepilot_core.state import HOVER, Command
from gatepilot_safety.axis import Axis
from gatepilot_safety.limits import AxisLimits
from gatepilot_safety.smoother import Smoother
from support.safety import limits

DT = 0.01
RATES = AxisLimits(acceleration=2, deceleration=4, jerk=10)


def follow(axis, target, seconds, dt=DT):
    return [axis.step(target, dt) or axis.velocity for _ in range(round(seconds / dt))]


def rates(values, dt=DT):
    return [(after - before) / dt for before, after in pairwise(values)]


def moving(velocity, axis_limits=RATES):
    axis = Axis(axis_limits)
    axis.start(velocity)
    return axis


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("start", "target", "rate"), [(0, 3, 2), (0.5, 3, 2), (3, 0, 4), (3, 0.5, 4)])
def test_an_axis_arrives_in_the_least_time_that_its_limits_allow(sign, start, target, rate):
    path = follow(moving(sign * start), sign * target, 3)
    least = abs(target - start) / rate + rate / RATES.jerk
    assert path.index(sign * target) * DT == approx(least, abs=0.06)
    assert max(map(abs, rates(path))) == approx(rate)
    assert max(map(abs, rates(rates(path)))) == approx(RATES.jerk)
    assert path == sorted(path, reverse=sign * (target - start) < 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_braking_eases_to_the_acceleration_limit_just_as_the_direction_changes(sign):
    path = [sign * value for value in follow(moving(sign * 3), -sign * 3, 3)]
    for velocity, rate in zip(path[1:], rates(path), strict=True):
        if 0 < velocity < 2:
            assert -rate == approx(min(4, math.sqrt(2**2 + 2 * 10 * velocity)))
        elif -2 < velocity < 0:
            assert -rate == approx(2)


def test_a_deceleration_below_the_acceleration_holds_down_to_zero():
    gentle = AxisLimits(acceleration=4, deceleration=1, jerk=1000)
    path = follow(moving(0.5, gentle), -1, 0.5)
    assert rates([0.5, *path]) == approx([-1] * 50)
    assert follow(Axis(gentle), -1, DT) == approx([-4 * DT])


def test_an_axis_that_is_passing_its_target_does_not_stop_dead():
    axis = Axis(RATES)
    passing = follow(axis, 3, 0.5)[-1]
    assert not moving(1).is_still()
    assert axis.reach == approx(passing + 2**2 / (2 * 10))
    assert follow(axis, passing, DT) == approx([passing + (2 - 10 * DT) * DT])


def test_an_axis_is_not_still_while_it_passes_through_zero():
    axis = moving(0.25, AxisLimits(acceleration=1, deceleration=1, jerk=100))
    assert follow(axis, -1, 0.25, 0.25) == [0]
    assert not axis.is_still()
    assert Axis(RATES).is_still()


def test_a_lower_jerk_limit_set_while_accelerating_causes_no_overshoot():
    axis = Axis(RATES)
    follow(axis, 1, 0.4)
    axis.limits = AxisLimits(acceleration=2, deceleration=4, jerk=0.5)
    path = follow(axis, 1, 3)
    assert max(path) == approx(1) == path[-1]
    assert max(map(abs, rates(rates(path[25:])))) == approx(0.5)


def test_a_higher_jerk_limit_acts_at_once():
    axis = Axis(RATES)
    before = follow(axis, 3, 0.05)
    axis.limits = AxisLimits(acceleration=2, deceleration=4, jerk=50)
    assert rates(rates([*before[-2:], *follow(axis, 3, DT)])) == approx([50])


@pytest.mark.parametrize(
    ("asked", "allowed"),
    [
        ((0.5, -0.3, 0.2, 0.4), (0.5, -0.3, 0.2, 0.4)),
        ((6, 0, 0, 2), (1.5, 0, 0, 0.5)),
        ((-4, 1, 1, 2), (-1, 0.25, 0.25, 0.5)),
        ((0.5, -2, 0, 1), (0.25, -1, 0, 0.5)),
        ((1, 0, 1.4, 1), (0.5, 0, 0.7, 0.5)),
        ((1, 1, 0, -4), (0.25, 0.25, 0, -1)),
        ((1.2, 1, 0.6, 1), [1.5 / math.sqrt(2.8) * value for value in (1.2, 1, 0.6, 1)]),
        ((1.7e308, 0, 0, 1.7e308), (1, 0, 0, 1)),
    ],
)
def test_a_limit_scales_the_whole_command_so_that_the_path_keeps_its_shape(asked, allowed):
    assert Smoother(limits()).fit(Command(*asked)) == approx(allowed)


def test_a_forbidden_direction_leaves_the_other_axes_alone():
    assert Smoother(limits(vx__min=0)).fit(Command(-1, 0.5, 0, 0.5)) == (0, 0.5, 0, 0.5)


def test_a_command_within_the_deadband_is_zero():
    smoother = Smoother(limits(vx__deadband=0.1, vy__deadband=0.1))
    assert smoother.fit(Command(-0.1, 0.11, 0.01, 0)) == (0, 0.11, 0.01, 0)


@pytest.mark.parametrize(("start", "target"), [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)])
def test_speed_stays_limited_while_a_quick_axis_takes_over_from_a_slow_one(start, target):
    names = ("vx", "vy", "vz")
    wide = {f"{name}__max": 3 for name in names}
    smoother = Smoother(limits(speed=3, **wide, **{f"{names[target]}__acceleration": 50}))
    smoother.start(Command(**{names[start]: 3}))
    for _ in range(100):
        smoother.step(Command(**{names[target]: 3}), 0.02)
        assert math.hypot(*smoother.output) <= 3 + 1e-9
    assert smoother.output == approx(Command(**{names[target]: 3}))


def test_an_axis_may_use_all_of_the_speed_limit_that_the_others_leave():
    stuck = {f"{name}__{limit}": value for name in ("vx", "vy") for limit, value in (("max", 9), ("jerk", 0.01))}
    smoother = Smoother(limits(speed=13, vz__max=13, vz__acceleration=1000, vz__jerk=10_000, **stuck))
    smoother.start(Command(3, 4))
    for _ in range(10):
        smoother.step(Command(vz=13), DT)
    assert smoother.output == approx((3, 4, 12, 0), abs=1e-3)


def test_a_lower_speed_limit_does_not_stop_an_axis_that_is_already_within_it():
    smoother = Smoother(limits())
    smoother.start(Command(1.4, -0.1, 0.1))
    smoother.set_limits(limits(speed=0.5))
    smoother.step(Command(0.4, -0.1, 0.1), DT)
    assert smoother.output == approx((1.4 - 20 * DT**2, -0.1, 0.1, 0))


def test_jitter_is_halved_and_a_manoeuvre_passes_at_once():
    noise, smoother = random.Random(0), Smoother(limits(smoothing__keep_direction=False))
    calmed = [smoother.calm(Command(noise.gauss(0, 0.05)), 1 / 60).vx for _ in range(200)]
    assert statistics.stdev(calmed) < 0.025
    assert smoother.calm(Command(1.5), 1 / 60).vx > 1.3


def test_a_change_of_the_jitter_size_has_half_the_time_constant():
    smoother = Smoother(limits(smoothing__time=0.1, smoothing__keep_direction=False))
    smoother.start(Command(1))
    assert smoother.calm(Command(1.12, 0, 0, 0.16), 0.05) == approx((1.06, 0, 0, 0.08))
    smoother.forget_aim()
    assert smoother.calm(Command(1.4), 0.02) == approx((1.2, 0, 0, 0))


@pytest.mark.parametrize("dt", [0, DT])
def test_smoothing_can_be_turned_off(dt):
    smoother = Smoother(limits(smoothing__time=0, smoothing__keep_direction=False))
    assert smoother.calm(Command(0.01), dt) == Command(0.01)


@pytest.mark.parametrize(
    ("start", "wanted", "aim"),
    [
        (HOVER, (1, 0.5, 0, 1), (0.02, 0.01, 0, 0.02)),
        ((0.5, 0, 0, 0), (1, 0, 0.25, 0), (0.52, 0, 0.01, 0)),
        ((0.5, 0.25, 0, 0), HOVER, (0.47, 0.235, 0, 0)),
        ((-0.5, 0, 0, 0), (-0.25, 0, 0, 0), (-0.47, 0, 0, 0)),
    ],
)
def test_all_axes_change_in_step_at_the_pace_of_the_slowest(start, wanted, aim):
    smoother = Smoother(limits(smoothing__time=0))
    smoother.start(Command(*start))
    assert smoother.calm(Command(*wanted), DT) == approx(aim)
