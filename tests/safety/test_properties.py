"""Whatever happens, in whatever order and at whatever times."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safety_audit import Audit
from safety_flight import shipped

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.filter import SafetyFilter
from gatepilot_safety.supervisor import Mode
from support.safety import drone, limits

LOPSIDED = limits(speed=2, vx__max=3, vx__acceleration=9, vy__deceleration=0.5, vy__jerk=900, vz__jerk=2, vx__min=0)
PROFILES = [shipped("cautious"), shipped("race"), LOPSIDED]
SEEDED = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))

numbers = st.floats(-20, 20) | st.floats()
commands = st.builds(Command, *[st.floats(-20, 20)] * 4) | st.builds(Command, *[numbers] * 4)
steps = st.sampled_from([0, 1, 10**5, 10**7, 2 * 10**7, 10**8]) | st.integers(-5 * SECOND, 15 * SECOND)
events = st.lists(
    st.one_of(
        st.tuples(st.just("fly"), commands, st.lists(st.integers(0, 10**8), min_size=1, max_size=12)),
        st.tuples(st.just("wait"), steps),
        st.tuples(st.just("policy"), commands, st.integers(-(2**40), 2**61)),
        st.tuples(st.just("odometry"), st.tuples(*[numbers] * 3), st.tuples(*[numbers] * 3)),
        st.tuples(st.just("teleop"), commands),
        st.tuples(st.just("joy"), st.lists(numbers, max_size=6)),
        st.tuples(st.just("request"), st.sampled_from(["engage", "disengage", "stop", "land"])),
        st.tuples(st.just("report"), st.sampled_from([*AirframeState, *PictureHealth]) | st.floats()),
    ),
    min_size=5,
    max_size=30,
)


class Run:
    def __init__(self, profile):
        self.filter, self.audit = SafetyFilter(profile), Audit(profile)
        self.now = self.elapsed = 0
        self.last = HOVER

    def play(self, script):
        for name, *arguments in script:
            getattr(self, name)(*arguments)
        return self

    def fly(self, command, intervals):
        """Healthy sensors and an eager operator, so that much of a run is spent in flight."""
        for interval in intervals:
            self._pass(interval)
            self.odometry((0, 0, 2), (0, 0, 0))
            self.policy(command, self.now)
            self.request("engage")

    def wait(self, step):
        self._pass(step)
        self._send(self.filter.tick(self.now), silence_ends=self.filter.mode is not Mode.FLYING)

    def policy(self, command, stamp_ns):
        self._send(self.filter.on_policy(self.now, stamp_ns, command), silence_ends=True)

    def odometry(self, position, velocity):
        self.filter.on_odometry(self.now, drone(self.now, position, velocity))

    def teleop(self, command):
        self._send(self.filter.on_teleop(self.now, 0, command))

    def joy(self, axes):
        self._send(self.filter.on_joy(self.now, axes, []))

    def request(self, name):
        getattr(self.filter, name)(self.now)

    def report(self, what):
        if isinstance(what, float):
            self.filter.on_battery(what)
        else:
            (self.filter.on_airframe_state if isinstance(what, AirframeState) else self.filter.on_picture_health)(what)

    def _pass(self, step):
        self.now, self.elapsed = self.now + step, self.elapsed + max(step, 0)

    def _send(self, command, silence_ends=False):
        if command is not None:
            assert command.is_finite()
            self.audit.sent(self.elapsed, command)
            self.last = command
            # A stream that has come to rest may begin again from the measured velocity.
            if command == HOVER and not self.filter._output.sending:
                self.audit.fell_silent()
        elif silence_ends:
            self.audit.fell_silent()


@pytest.mark.parametrize("profile", PROFILES, ids=["cautious", "race", "lopsided"])
@SEEDED
@given(events)
def test_the_output_is_finite_and_within_every_limit_and_stop_wins(profile, script):
    run = Run(profile).play(script)
    run.request("stop")
    for _ in range(80):
        run.wait(SECOND // 10)
        run.policy(Command(9, 9, 9, 9), run.now)
        assert run.filter.mode is Mode.IDLE
    assert run.last == HOVER
    assert run.filter.tick(run.now) is None
    assert run.audit.violations == []


@SEEDED
@given(st.sampled_from(PROFILES), events)
def test_the_pilot_wins_from_every_state(profile, script):
    run, wish = Run(profile).play(script), Command(0.2, -0.3, -0.1, 0.4)
    run.joy([])
    run.teleop(HOVER)  # a pilot who was overruled while steering has to let go first
    for _ in range(60):
        run.teleop(wish)
        run.policy(Command(9, 9, 9, 9), run.now)
        assert run.filter.mode is Mode.MANUAL
        run.wait(SECOND // 10)
    reports = [event[1] for event in script if isinstance(event[1], AirframeState)]
    assert run.last == (HOVER if reports[-1:] == [AirframeState.OVERRIDDEN] else pytest.approx(wish))
    assert run.audit.violations == []


@SEEDED
@given(events, st.sampled_from(PROFILES), st.sampled_from(PROFILES))
def test_new_limits_are_reached_without_passing_the_wider_of_the_two(script, old, new):
    run = Run(old).play(script)
    widest = {name: max(value, new.flat()[name], key=abs) for name, value in old.flat().items()}
    run.audit.limits = old.changed(widest)
    run.filter.set_limits(new)
    run.fly(Command(9, -9, 9, 9), [SECOND // 10] * 170)
    assert run.audit.violations == []
    final = Audit(new)
    final.sent(0, run.last)
    assert final.violations == []
