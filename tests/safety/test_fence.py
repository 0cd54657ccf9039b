import math

import pytest
from pytest import approx

from gatepilot_core.state import HOVER, Command
from gatepilot_safety.fence import Fence
from gatepilot_safety.odometry import Fix
from support.safety import limits

# With the default limits the output needs 0.25 s and then brakes at 3 m/s², so stopping from this speed takes:
SPEED, STOP = 0.6, 0.6 * 0.25 + 0.6**2 / (2 * 3)
MARGIN, HEIGHT_MARGIN = 0.25, 0.05
FAST = Command(1.2, 0, 0, 0.8)
ROOM = {"fence__min_x": -5, "fence__max_x": 6, "fence__min_y": -7, "fence__max_y": 8}


def fix(x=0.0, y=0.0, z=2.0, vx=0.0, vy=0.0, vz=0.0, yaw=0.0, time=0.0):
    return Fix(time, x, y, z, vx, vy, vz, yaw)


def restrain(command, at, fence=None, **changes):
    fence = fence or Fence(limits(**changes))
    fence.on_fix(at)
    return fence.restrain(command, at)


@pytest.mark.parametrize("command", [HOVER, Command(1.2, -0.5, 0.7, 1), Command(vz=-0.7)])
def test_far_from_every_boundary_nothing_changes(command):
    assert restrain(command, fix()) == (command, "")


@pytest.mark.parametrize("yaw", [0, 1, 2, -2])
def test_near_the_circle_the_whole_command_slows_whichever_way_it_points(yaw):
    at = fix(3 + 0.6 * (22 - MARGIN - STOP), -4 + 0.8 * (22 - MARGIN - STOP), yaw=yaw)
    allowed, boundary = restrain(Command(0.72, 0.96, 0.4, 0.8), at, fence__centre_x=3, fence__centre_y=-4)
    assert (allowed, boundary) == (approx((0.36, 0.48, 0.2, 0.4)), "geofence")


GAP = MARGIN + STOP


@pytest.mark.parametrize(("x", "y"), [(-5 + GAP, 0), (6 - GAP, 0), (0, -7 + GAP), (0, 8 - GAP)])
def test_each_wall_slows_the_drone(x, y):
    assert restrain(FAST, fix(x, y), **ROOM)[0].vx == approx(SPEED)


@pytest.mark.parametrize(
    ("x", "y", "way_in", "changes"),
    [
        (-6, 0, 0, ROOM),
        (7, 0, 180, ROOM),
        (0, -8, 90, ROOM),
        (0, 9, -90, ROOM),
        (-30, -30, 45, {}),
    ],
)
@pytest.mark.parametrize(("off", "speed"), [(0, 0.3), (58, 0.3), (-58, 0.3), (62, 0), (-62, 0), (180, 0)])
def test_outside_the_geofence_only_a_slow_return_is_allowed(x, y, way_in, changes, off, speed):
    sideways = math.atan2(0.8, 0.6)
    at = fix(x, y, yaw=math.radians(way_in + off) - sideways)
    assert restrain(Command(0.6, 0.8), at, **changes)[0] == approx((0.6 * speed, 0.8 * speed, 0, 0))


def test_the_way_back_may_not_turn_fast_or_lead_through_another_wall():
    assert restrain(Command(0.2, 0, 0, -1), fix(-6), **ROOM)[0] == approx((0.06, 0, 0, -0.3))
    assert restrain(Command(0.2), fix(-6), **ROOM) == (Command(0.2), "")
    assert restrain(Command(1, 1), fix(-6, 7.9), **ROOM)[0] == HOVER


def test_turning_on_the_spot_is_allowed_outside():
    assert restrain(Command(yaw_rate=1), fix(30)) == (Command(yaw_rate=1), "")


@pytest.mark.parametrize(
    "changes", [{"vx__deceleration": 30, "vy__jerk": 200}, {"vy__deceleration": 30, "vx__jerk": 200}]
)
def test_the_weaker_horizontal_axis_sets_the_braking_distance(changes):
    assert restrain(FAST, fix(22 - GAP), **changes)[0].vx == approx(SPEED)


@pytest.mark.parametrize(("speed", "coasts"), [(0.5, 0.5 * 0.6), (2.4, 2.4 * 0.6 + (2.4 - 1.5 * 0.6) ** 2 / (2 * 1.5))])
def test_the_airframe_s_own_coasting_is_allowed_for(speed, coasts):
    at = fix(22 - GAP - coasts, vx=0.6 * speed, vy=-0.8 * speed, vz=0.1)
    assert restrain(FAST, at)[0].vx == approx(SPEED)


@pytest.mark.parametrize(("sign", "limit", "name"), [(1, 3.5, "ceiling"), (-1, 0.5, "floor")])
@pytest.mark.parametrize(("towards", "coasts"), [(0, 0), (-0.5, 0), (0.5, 0.5 * 0.5)])
def test_floor_and_ceiling_slow_only_the_climb(sign, limit, name, towards, coasts):
    at = fix(z=limit - sign * (HEIGHT_MARGIN + STOP + coasts), vz=sign * towards)
    assert restrain(Command(1, 0, sign * 0.7, 1), at) == (approx((1, 0, sign * SPEED, 1)), name)
    assert restrain(Command(vz=-sign * 0.7), at) == (Command(vz=-sign * 0.7), "")


@pytest.mark.parametrize(
    ("z", "asked", "allowed", "boundary"),
    [
        (0.4, -0.5, 0.1, "floor"),
        (0.15, 0, 0.3, "floor"),
        (0.4, 0.5, 0.5, ""),
        (0.1, -0.5, 0, "floor"),
        (0.1, 0, 0, ""),
        (3.6, 0.5, -0.1, "ceiling"),
        (9, 0, -0.3, "ceiling"),
        (9, -0.5, -0.5, ""),
    ],
)
def test_a_drone_past_floor_or_ceiling_is_led_back_but_never_lifted_off_the_ground(z, asked, allowed, boundary):
    assert restrain(Command(vz=asked), fix(z=z)) == (approx((0, 0, allowed, 0)), boundary)


@pytest.mark.parametrize(("speed", "overrun"), [(0.5, (0, 0)), (1.5, (0.6**2 / 3, 0.75**2 / 3))])
@pytest.mark.parametrize(("axis", "sign"), [("vx", 1), ("vy", 1), ("vz", 1), ("vz", -1)])
def test_commands_that_the_odometry_does_not_show_yet_count_as_flown(axis, sign, speed, overrun):
    fence = Fence(limits(response__delay=0.25, fence__floor=-50, fence__ceiling=50, fence__radius=50))
    for time in (1, 1.25, 1.5, 1.75, 2):
        fence.record(time, Command(**{axis: sign * speed}))
    unseen = (2.5 - (1.75 - 0.25)) * speed
    if axis == "vz":
        at = fix(z=sign * (50 - HEIGHT_MARGIN - STOP - unseen - overrun[1]), time=1.75)
    else:
        at = fix(x=50 - GAP - unseen - overrun[0], z=0, time=1.75)
    fence.on_fix(at)
    fence.record(2.5, HOVER)
    fence.record(2.75, HOVER)
    assert getattr(fence.restrain(Command(**{axis: sign}), at)[0], axis) == approx(sign * SPEED)


def test_the_first_command_counts_from_when_it_was_sent():
    fence = Fence(limits())
    fence.record(5, Command(0.5, 0, 0.5))
    assert restrain(FAST, fix(22 - GAP), fence)[0].vx == approx(SPEED)
    assert restrain(Command(vz=1), fix(z=3.5 - HEIGHT_MARGIN - STOP), fence)[0].vz == approx(SPEED)
    assert restrain(Command(vz=-1), fix(z=0.5 + HEIGHT_MARGIN + STOP), fence)[0].vz == approx(-SPEED)


def test_a_long_flight_with_no_odometry_does_not_fill_the_memory():
    fence = Fence(limits())
    for time in range(100):
        fence.record(time, FAST)
    assert len(fence._history) == 10
