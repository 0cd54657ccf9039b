import pytest
from pytest import approx

from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_safety.stream import Stream
from gatepilot_safety.timeline import SimClock, Timeline

EPOCH = 1_800_000_000


class Listener:
    """Times are seconds. `ahead` is how far our ROS clock is ahead of the timeline."""

    def __init__(self):
        self.stream, self.ahead = Stream(), EPOCH

    def hears(self, now, stamp):
        return self.stream.accept(now, nanoseconds(now) + self.ahead * SECOND, stamp, 0.5)

    def hears_all(self, times, offset, late=0.0):
        return [self.hears(now, nanoseconds(now - late) + offset * SECOND) for now in times]


def eighths(start, end):
    return [step / 8 for step in range(round(8 * start), round(8 * end))]


@pytest.mark.parametrize(("late", "good"), [(0, True), (0.25, True), (0.5, True), (0.625, False), (10, False)])
def test_a_message_is_judged_by_its_age_on_arrival(late, good):
    listener = Listener()
    assert listener.hears_all([1, 2, 9000], EPOCH, late) == [good] * 3
    assert listener.stream.delay == late
    assert (listener.stream.heard == 9000) is good


def test_video_that_falls_behind_is_never_taken_for_another_clock():
    listener = Listener()
    assert listener.hears_all([1], EPOCH) == [True]
    assert not any(listener.hears_all([20, 21, 22, 23, 9000], EPOCH, late=12))
    assert listener.stream.delay == 12


@pytest.mark.parametrize("offset", [0, EPOCH - 11, EPOCH, EPOCH + 1, 2 * EPOCH])
def test_stamps_from_any_clock_are_live_while_they_keep_pace(offset):
    listener = Listener()
    assert listener.hears_all([1, 2], offset) == [True, True]
    assert listener.stream.delay == approx(0, abs=1e-6)
    assert listener.hears_all([3], offset, late=0.25) == [True]
    assert listener.stream.delay == approx(0.25, abs=1e-3)
    assert listener.hears_all([4], offset, late=0.75) == [False]


@pytest.mark.parametrize(("slow", "good"), [(0.9e-4, True), (1.5e-4, False)])
def test_another_clock_may_run_a_hundred_millionths_slow(slow, good):
    listener = Listener()
    assert [listener.hears(now, nanoseconds(now * (1 - slow))) for now in (1, 30_000)] == [True, good]


@pytest.mark.parametrize("offset", [0, EPOCH, 2 * EPOCH])
@pytest.mark.parametrize("old", [(1.125,), (1, 1.125)])
def test_old_stamps_that_are_repeated_are_not_live(offset, old):
    listener = Listener()
    assert listener.hears_all([1, 1.125], offset) == [True, True]
    for count, now in enumerate(eighths(1.25, 6)):
        assert not listener.hears(now, nanoseconds(old[count % len(old)]) + offset * SECOND)
    assert listener.stream.heard == 1.125


def test_a_stamp_from_the_future_that_is_repeated_is_not_live_when_its_time_comes():
    listener = Listener()
    assert [listener.hears(now, (EPOCH + 3) * SECOND) for now in (1, 3, 3.25)] == [True, False, False]


def test_zero_stamps_go_by_arrival():
    listener = Listener()
    listener.hears_all([1], EPOCH, late=2)
    assert listener.hears(2, 0) and listener.hears(3, 0)
    assert (listener.stream.heard, listener.stream.delay) == (3, 0)


def test_the_first_nanosecond_of_sim_time_is_a_stamp_like_any_other():
    stream = Stream()
    assert stream.delay == 0
    assert [stream.accept(0, ns, ns, 0.5) for ns in (1, 1, 9, 1)] == [True, False, True, True]


@pytest.mark.parametrize("step", [-3600, -1, 1, 3600])
@pytest.mark.parametrize("driver_is_stepped_too", [True, False])
def test_a_step_of_the_wall_clock_loses_no_message(step, driver_is_stepped_too):
    listener = Listener()
    assert all(listener.hears_all([1, 1.125], EPOCH, late=0.5))
    listener.ahead += step
    assert all(listener.hears_all([1.25], EPOCH, late=0.5))  # it was on its way
    assert all(listener.hears_all(eighths(1.375, 2), EPOCH + step * driver_is_stepped_too, late=0.5))
    assert listener.stream.delay == approx(0.5)


def test_one_false_stamp_from_the_future_does_not_shut_out_the_rest():
    listener = Listener()
    listener.hears_all([1], 2 * EPOCH)
    assert listener.hears_all([2, 3], EPOCH) == [True, True]


def test_a_driver_whose_clock_restarts_is_believed_again_after_two_seconds():
    listener = Listener()
    listener.hears_all([1], 500)
    assert listener.hears_all(eighths(2, 5), 0) == [False] * 16 + [True] * 8


@pytest.mark.parametrize(("pace", "believed"), [(0.5, False), (0.875, True), (1.125, True), (2, False)])
def test_stamps_must_keep_pace_after_a_jump_to_be_believed(pace, believed):
    listener = Listener()
    listener.hears_all([1], 500)
    assert any(listener.hears(10 + now, nanoseconds(1 + now * pace)) for now in eighths(0, 5)) is believed


def test_a_message_out_of_order_does_not_excuse_later_delays():
    listener = Listener()
    listener.hears_all([5], EPOCH)
    assert listener.hears_all([5.125], EPOCH, late=1) + listener.hears_all([5.25], EPOCH) == [False, True]
    assert not any(listener.hears_all(eighths(7, 10), EPOCH, late=1))


def test_a_repeated_stamp_does_not_excuse_a_delay_either():
    listener = Listener()
    assert not any(listener.hears_all([5, *eighths(5, 9)], EPOCH, late=1))


def test_an_older_stamp_is_not_new_while_the_clock_is_paused():
    stream = Stream()
    assert [stream.accept(0, 1000, stamp, 0.5) for stamp in (1000, 999)] == [True, False]


def test_the_timeline_starts_at_zero_and_goes_on_when_the_clock_is_set_back():
    timeline = Timeline()
    assert timeline.now == 0
    readings = [(timeline.advance(seconds * SECOND), timeline.now) for seconds in (50, 51, 51, 3, 5)]
    assert readings == [(True, 0), (True, 1), (True, 1), (False, 1), (True, 3)]


def test_a_stamp_that_overtakes_the_clock_message_advances_sim_time():
    clock, quarter = SimClock(), SECOND // 4
    assert clock.read(0, 0) == 0
    assert clock.read(0, quarter + 1) == 0  # another clock
    assert clock.read(1000, 900) == 1000
    assert clock.read(1000, 1000 + quarter) == 1000 + quarter
    assert clock.read(1000, 0) == clock.read(2000, 0) == 1000 + quarter  # which is no step backwards
    assert clock.read(500, 0) == 500
