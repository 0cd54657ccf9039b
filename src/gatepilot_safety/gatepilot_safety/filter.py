"""The safety filter: the same object serves the node, a replay and an evaluation. It is handed the time."""

from collections.abc import Sequence
from typing import NamedTuple

from gatepilot_core.airframe import AirframeState
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_safety.airframe import AirframeWatch
from gatepilot_safety.landing import Landing
from gatepilot_safety.limits import Limits
from gatepilot_safety.odometry import OdometryWatch
from gatepilot_safety.output import Output
from gatepilot_safety.perception import PerceptionWatch
from gatepilot_safety.pilot import PilotInput
from gatepilot_safety.stream import Stream
from gatepilot_safety.supervisor import Mode, Supervisor
from gatepilot_safety.timeline import Timeline

TICK_S = 0.02  # how often `tick` should be called
FRAME_WAIT_S = 0.07  # in good flight a tick leaves the step to the next frame, unless that is this overdue
CONSOLE_TIMEOUT_S = 1.0

_EMPTY = "the battery is empty"


class Reply(NamedTuple):
    accepted: bool
    reason: str


class SafetyFilter:
    """`on_policy`, `on_teleop`, `on_joy` and `tick` return the command to send, or None to send nothing."""

    def __init__(self, limits: Limits, *, expects_gates: bool = True) -> None:
        self.limits = limits
        self.clock_offset_ns = 0  # the ROS clock less `now_ns`, where that is read from a steady clock
        self._time, self._supervisor, self._output = Timeline(), Supervisor(), Output(limits)
        self._odometry, self._perception = OdometryWatch(), PerceptionWatch(expects_gates)
        self._airframe, self._pilot = AirframeWatch(), PilotInput()
        self._boundary = ""
        self._landing: Landing | None = None
        self._console_heard: float | None = None

    @property
    def mode(self) -> Mode:
        return self._supervisor.mode

    @property
    def state(self) -> str:
        """The text of `safety/state`: the mode, a colon, and why."""
        held_back = self._boundary and self.mode is Mode.FLYING
        return f"{self.mode}: {f'slowed by the {self._boundary}' if held_back else self._supervisor.reason}"

    @property
    def wants_airframe_to_land(self) -> bool:
        braked = self._landing is not None and self._landing.descending
        return braked and self.mode is Mode.LANDING and not self._airframe.is_landing()

    def set_limits(self, limits: Limits) -> None:
        self.limits = limits
        self._output.set_limits(limits)

    def on_policy(self, now_ns: int, stamp_ns: int, command: Command) -> Command | None:
        now = self._advance(now_ns)
        self._perception.update(now, now_ns + self.clock_offset_ns, stamp_ns, command, self.limits.faults)
        self._supervise(now)
        return self._step(now)

    def tick(self, now_ns: int) -> Command | None:
        now = self._advance(now_ns)
        self._supervise(now)
        return None if self.mode is Mode.FLYING and now - self._output.stepped < FRAME_WAIT_S else self._step(now)

    def on_teleop(self, now_ns: int, stamp_ns: int, command: Command) -> Command | None:
        now = self._advance(now_ns)
        return self._take_over(now) if self._pilot.on_teleop(now, stamp_ns, command, self.limits.sticks) else None

    def on_joy(self, now_ns: int, axes: Sequence[float], buttons: Sequence[int]) -> Command | None:
        now = self._advance(now_ns)
        return self._take_over(now) if self._pilot.on_joy(now, axes, buttons, self.limits.sticks) else None

    def on_odometry(self, now_ns: int, state: DroneState) -> None:
        now, faults, sent = self._advance(now_ns), self.limits.faults, self._output.smoother.output
        if fix := self._odometry.update(now, now_ns + self.clock_offset_ns, state, sent, faults):
            self._output.fence.on_fix(fix)
            if self._odometry.jumped:
                self._supervisor.on_fault(now, "odometry jumped, and the fence with it", faults, grave=True)

    def on_gate(self, now_ns: int) -> None:
        self._perception.gate_seen = self._advance(now_ns)

    def on_console(self, now_ns: int) -> None:
        """A console that engaged the policy holds the operator's stop key, so the flight ends if it falls silent."""
        self._console_heard = self._advance(now_ns)

    def on_picture_health(self, health: PictureHealth) -> None:
        self._perception.health = health

    def on_battery(self, charge: float) -> None:
        """From 0 to 1. NaN or a negative number means unknown, and the last known charge stands."""
        airframe, faults = self._airframe, self.limits.faults
        if charge >= 0:
            was_empty, airframe.charge = airframe.is_empty(faults), charge
            unattended = self.mode is Mode.IDLE and airframe.state is AirframeState.FLYING
            if unattended and airframe.is_empty(faults) and not was_empty:  # once, so that `stop` still wins
                self._supervisor.enter(Mode.LANDING, _EMPTY)

    def on_airframe_state(self, state: AirframeState) -> None:
        was_busy, self._airframe.state = self._airframe.busy(), state
        busy = self._airframe.busy()
        if busy == was_busy or (self.mode is Mode.LANDING and self._airframe.is_landing()):
            return
        if busy:
            self._supervisor.enter(*busy)
        elif (self.mode, self._supervisor.reason) == was_busy:
            self._supervisor.enter(Mode.IDLE, "not engaged yet")

    def engage(self, now_ns: int) -> Reply:
        if refusal := self.why_not_engage(now_ns):
            return Reply(False, refusal)
        self._perception.gate_seen, self._boundary = self._time.now, ""
        if self._console_is_lost(self._time.now):
            self._console_heard = None
        self._supervisor.enter(Mode.FLYING, "engaged")
        self._begin(self._time.now)
        return Reply(True, self.state)

    def disengage(self, now_ns: int) -> Reply:
        """Takes the policy out, and leaves a pilot or a landing alone."""
        return (
            self._order(now_ns, Mode.IDLE, "disengaged") if self._supervisor.is_engaged() else Reply(True, self.state)
        )

    def stop(self, now_ns: int) -> Reply:
        return self._order(now_ns, Mode.IDLE, "stopped")

    def land(self, now_ns: int) -> Reply:
        busy = self._airframe.busy()
        if busy and self._airframe.state not in (AirframeState.TAKING_OFF, AirframeState.LANDING):
            return Reply(self._airframe.state is AirframeState.LANDED, busy[1])
        return self._order(now_ns, Mode.LANDING, "asked to land")

    def why_not_engage(self, now_ns: int) -> str:
        """Empty if `engage` would be accepted."""
        now = self._advance(now_ns)
        if busy := self._airframe.busy():
            return busy[1]
        if self.mode is Mode.LANDING:
            return "the drone is landing; stop first"
        if self._pilot.is_steering(now, self.limits.sticks):
            return "the pilot is steering"
        if not self._pilot.allows_the_policy(now, self.limits.sticks):
            return "the dead-man button is not held"
        return self._fault(now)

    def why_not_take_off(self) -> str:
        """Empty if the airframe may be asked to."""
        if self._is_landing():
            return "the drone is landing"
        return "the policy is engaged" if self._supervisor.is_engaged() else self._airframe.fault(self.limits.faults)

    def _advance(self, now_ns: int) -> float:
        if not self._time.advance(now_ns):
            self._odometry, self._perception.stream = OdometryWatch(), Stream()
            self._supervisor.on_fault(self._time.now, "the clock ran backwards", self.limits.faults, grave=True)
        return self._time.now

    def _order(self, now_ns: int, mode: Mode, reason: str) -> Reply:
        self._pilot.overrule(self._advance(now_ns), self.limits.sticks)
        self._supervisor.enter(mode, reason)
        self._follow_the_landing(self._time.now)  # at once, even if the clock has stopped
        return Reply(True, self.state)

    def _take_over(self, now: float) -> Command | None:
        self._supervisor.enter(Mode.MANUAL, "the pilot has taken over")
        return self._step(now)

    def _fault(self, now: float) -> str:
        return (
            self._airframe.fault(self.limits.faults)
            or self._perception.fault(now, self._odometry.moving_for, self.limits)
            or self._odometry.fault(now, self.limits.faults)
        )

    def _supervise(self, now: float) -> None:
        supervisor, faults = self._supervisor, self.limits.faults
        if not supervisor.is_engaged():
            return
        if self._airframe.is_empty(faults):
            supervisor.enter(Mode.LANDING, _EMPTY)
        elif not self._pilot.allows_the_policy(now, self.limits.sticks):
            supervisor.enter(Mode.IDLE, "the dead-man button was released")
        elif self._console_is_lost(now):
            supervisor.enter(Mode.IDLE, "the console was lost")
        elif fault := self._fault(now) or self._perception.gate_fault(now, faults):
            supervisor.on_fault(now, fault, faults)
        else:
            supervisor.on_no_fault(now)

    def _console_is_lost(self, now: float) -> bool:
        return self._console_heard is not None and now - self._console_heard > CONSOLE_TIMEOUT_S

    def _is_landing(self) -> bool:
        return self.mode is Mode.LANDING or self._airframe.is_landing()

    def _without_climb_if_landing(self, command: Command) -> Command:
        return command._replace(vz=min(command.vz, 0.0)) if self._is_landing() else command

    def _begin(self, now: float) -> None:
        if not self._output.sending:
            self._output.begin(now, self._without_climb_if_landing(self._odometry.velocity(now, self.limits.faults)))

    def _step(self, now: float) -> Command | None:
        output, fix = self._output, self._odometry.fix
        self._follow_the_landing(now)
        if self.mode is Mode.FLYING:
            assert fix is not None  # or there would be a fault
            self._boundary = output.follow_policy(now, self._perception.command, fix)
        elif (wanted := self._wanted(now)) is not None:
            self._begin(now)
            output.follow(now, wanted)
        elif output.sending:
            output.wind_down(now)
        else:
            return None
        return output.smoother.output

    def _follow_the_landing(self, now: float) -> None:
        self._landing = (self._landing or Landing(now)) if self.mode is Mode.LANDING else None
        if self._landing:
            self._landing.update(now, self._odometry.fix, self._output.smoother.output)
            if self._airframe.state is None and self._landing.has_touched_down(now):
                self._supervisor.enter(Mode.IDLE, "landed")

    def _wanted(self, now: float) -> Command | None:
        """While the policy is not flying. None when the drone is not ours to command."""
        if self.mode is Mode.HOLDING:
            return HOVER
        if self.mode is Mode.MANUAL and self._airframe.state is not AirframeState.OVERRIDDEN:
            return self._without_climb_if_landing(self._pilot.command(now, self.limits.sticks))
        if self.mode is Mode.LANDING and not self._airframe.is_landing():
            return Command(vz=-self.limits.faults.landing_speed) if self.wants_airframe_to_land else HOVER
        return None
