"""The safety filter: the same object serves the node, a replay and an evaluation. It is handed the time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_safety.fence import Fence
from gatepilot_safety.limits import Limits
from gatepilot_safety.odometry import OdometryWatch
from gatepilot_safety.perception import PerceptionWatch
from gatepilot_safety.pilot import PilotInput
from gatepilot_safety.smoother import Smoother
from gatepilot_safety.stream import Stream
from gatepilot_safety.supervisor import Mode, Supervisor

TICK_S = 0.02  # how often `tick` should be called
FRAME_WAIT_S = 0.07  # in good flight a tick leaves the next step to the next frame, unless that is this overdue
TOUCHDOWN_M = 0.15
TOUCHDOWN_S = 2.0  # of descending below that height, after which a drone that reports no state counts as landed

_AIRFRAME_TAKES_OVER = {
    AirframeState.LANDED: (Mode.IDLE, "the drone is on the ground"),
    AirframeState.TAKING_OFF: (Mode.IDLE, "the drone is taking off"),
    AirframeState.LANDING: (Mode.LANDING, "the airframe is landing"),
    AirframeState.OVERRIDDEN: (Mode.MANUAL, "the drone's own remote control has it"),
    AirframeState.EMERGENCY: (Mode.IDLE, "the airframe reports an emergency"),
}
_LINK_LOST = "the link to the drone is lost"


class Reply(NamedTuple):
    accepted: bool
    reason: str


class SafetyFilter:
    """`on_policy`, `on_teleop`, `on_joy` and `tick` return the command to send, or None to stay silent."""

    def __init__(self, limits: Limits, *, expects_gates: bool = True) -> None:
        self.limits = limits
        self.clock_offset_ns = 0  # the ROS clock less `now_ns`, where that is a steady clock
        self._expects_gates = expects_gates
        self._supervisor, self._smoother, self._fence = Supervisor(), Smoother(limits), Fence(limits)
        self._odometry, self._perception, self._pilot = OdometryWatch(), PerceptionWatch(), PilotInput()
        self._airframe: AirframeState | None = None
        self._charge = math.inf
        self._origin_ns: int | None = None
        self._elapsed_ns = 0
        self._now = self._stepped = self._gate_seen = self._low_for = 0.0
        self._sending = False
        self._pilot_must_let_go = False
        self._boundary = ""

    @property
    def mode(self) -> Mode:
        return self._supervisor.mode

    @property
    def state(self) -> str:
        """The text of `safety/state`: the mode, a colon, and why."""
        return f"{self.mode}: {f'slowed by the {self._boundary}' if self._boundary else self._supervisor.reason}"

    @property
    def wants_airframe_to_land(self) -> bool:
        return self.mode is Mode.LANDING and self._airframe is not AirframeState.LANDING

    def set_limits(self, limits: Limits) -> None:
        self.limits = self._fence.limits = limits
        self._smoother.set_limits(limits)

    def on_policy(self, now_ns: int, stamp_ns: int, command: Command) -> Command | None:
        self._advance(now_ns)
        self._perception.update(self._now, now_ns + self.clock_offset_ns, stamp_ns, command, self.limits.faults)
        self._supervise()
        return self._step()

    def tick(self, now_ns: int) -> Command | None:
        self._advance(now_ns)
        self._supervise()
        if self._now - self._stepped <= (FRAME_WAIT_S if self.mode is Mode.FLYING else 0):
            return None
        return self._step()

    def on_teleop(self, now_ns: int, stamp_ns: int, command: Command) -> Command | None:
        self._advance(now_ns)
        return self._take_over(self._pilot.on_teleop(self._now, stamp_ns, command, self.limits.sticks))

    def on_joy(self, now_ns: int, axes: Sequence[float], buttons: Sequence[int]) -> Command | None:
        self._advance(now_ns)
        return self._take_over(self._pilot.on_joy(self._now, axes, buttons, self.limits.sticks))

    def on_odometry(self, now_ns: int, state: DroneState) -> None:
        self._advance(now_ns)
        if fix := self._odometry.update(self._now, now_ns + self.clock_offset_ns, state, self.limits.faults):
            self._fence.on_fix(fix)
            if self._odometry.jumped:
                self._disengage("odometry jumped, so the fence may have moved")

    def on_gate(self, now_ns: int) -> None:
        self._advance(now_ns)
        self._gate_seen = self._now

    def on_picture_health(self, health: PictureHealth) -> None:
        self._perception.health = health

    def on_battery(self, charge: float) -> None:
        """From 0 to 1. NaN or a negative number means unknown, and the last known charge stands."""
        if charge >= 0:
            runs_out = charge < self.limits.faults.battery_empty <= self._charge
            self._charge = charge
            if runs_out and self.mode is Mode.IDLE and self._airframe is AirframeState.FLYING:
                self._enter(Mode.LANDING, "the battery is empty")

    def on_airframe_state(self, state: AirframeState) -> None:
        before, self._airframe = self._airframe, state
        if state is not before and state in _AIRFRAME_TAKES_OVER:
            mode, reason = _AIRFRAME_TAKES_OVER[state]
            if mode is not self.mode or mode is Mode.IDLE:  # a landing keeps its first reason
                self._enter(mode, reason)
        elif state is AirframeState.FLYING and before is AirframeState.TAKING_OFF and self.mode is Mode.IDLE:
            self._enter(Mode.IDLE, "airborne, and not engaged yet")

    def engage(self, now_ns: int) -> Reply:
        self._advance(now_ns)
        if refusal := self._why_not_engage():
            return Reply(False, refusal)
        self._gate_seen = self._now
        self._enter(Mode.FLYING, "engaged")
        self._begin_sending()
        return Reply(True, self.state)

    def disengage(self, now_ns: int) -> Reply:
        """Takes the policy out, and leaves a pilot or a landing alone."""
        self._advance(now_ns)
        self._disengage("disengaged")
        return Reply(True, self.state)

    def stop(self, now_ns: int) -> Reply:
        return self._order(now_ns, Mode.IDLE, "stopped")

    def land(self, now_ns: int) -> Reply:
        if self._airframe in (AirframeState.LANDED, AirframeState.EMERGENCY, AirframeState.OVERRIDDEN):
            return self._order(now_ns, *_AIRFRAME_TAKES_OVER[self._airframe])._replace(
                accepted=self._airframe is AirframeState.LANDED
            )
        return self._order(now_ns, Mode.LANDING, "asked to land")

    def why_not_take_off(self) -> str:
        """Empty if the airframe may be asked to."""
        if self.mode is Mode.LANDING:
            return "the drone is landing"
        if self._supervisor.is_engaged():
            return "the policy is engaged"
        return self._airframe_fault()

    def _advance(self, now_ns: int) -> None:
        if self._origin_ns is None:
            self._origin_ns = now_ns
        if now_ns - self._origin_ns < self._elapsed_ns:
            self._origin_ns = now_ns - self._elapsed_ns
            self._odometry, self._perception.stream = OdometryWatch(), Stream()
            self._disengage("the clock ran backwards")
        self._elapsed_ns = now_ns - self._origin_ns
        self._now = self._elapsed_ns / SECOND
        if self._pilot_must_let_go:
            self._pilot_must_let_go = self._pilot.is_steering(self._now, self.limits.sticks)

    def _enter(self, mode: Mode, reason: str) -> None:
        self._supervisor.enter(mode, reason)
        self._boundary = ""

    def _disengage(self, reason: str) -> None:
        if self._supervisor.is_engaged():
            self._enter(Mode.IDLE, reason)

    def _order(self, now_ns: int, mode: Mode, reason: str) -> Reply:
        self._advance(now_ns)
        # Or a stuck stick would undo the order with its next message.
        self._pilot_must_let_go = self._pilot.is_steering(self._now, self.limits.sticks)
        self._enter(mode, reason)
        return Reply(True, self.state)

    def _take_over(self, wanted: bool) -> Command | None:
        if not wanted or self._pilot_must_let_go:
            return None
        self._enter(Mode.MANUAL, "the pilot has taken over")
        return self._step()

    def _why_not_engage(self) -> str:
        if self._airframe in _AIRFRAME_TAKES_OVER:
            return _AIRFRAME_TAKES_OVER[self._airframe][1]
        if self.mode is Mode.LANDING:
            return "the drone is landing; stop first"
        if self._pilot.is_steering(self._now, self.limits.sticks):
            return "the pilot is steering"
        if not self._pilot.allows_the_policy(self._now, self.limits.sticks):
            return "the dead-man button is not held"
        return self._fault()

    def _airframe_fault(self) -> str:
        if self._airframe is AirframeState.DISCONNECTED:
            return _LINK_LOST
        return "the battery is low" if self._charge < self.limits.faults.battery_low else ""

    def _fault(self) -> str:
        faults = self.limits.faults
        return (
            self._airframe_fault()
            or self._perception.fault(self._now, self._odometry.moving_for, faults)
            or self._odometry.fault(self._now, faults)
        )

    def _supervise(self) -> None:
        if not self._supervisor.is_engaged():
            return
        faults = self.limits.faults
        if self._charge < faults.battery_empty:
            self._enter(Mode.LANDING, "the battery is empty")
        elif not self._pilot.allows_the_policy(self._now, self.limits.sticks):
            self._enter(Mode.IDLE, "the dead-man button was released")
        else:
            lost = self._expects_gates and self._now - self._gate_seen > faults.gate_timeout
            self._supervisor.watch(self._now, self._fault() or ("no gate is in sight" if lost else ""), faults)

    def _begin_sending(self) -> None:
        if not self._sending:
            self._sending, self._stepped = True, self._now
            measured = self._odometry.velocity(self._now, self.limits.faults)
            self._smoother.start(measured._replace(vz=min(measured.vz, 0.0)) if self._is_landing() else measured)
            self._fence.record(self._now, 0.0, self._smoother.output)

    def _is_landing(self) -> bool:
        return self.mode is Mode.LANDING or self._airframe is AirframeState.LANDING

    def _step(self) -> Command | None:
        smoother = self._smoother
        ours = self.mode is not Mode.IDLE and self._airframe is not AirframeState.OVERRIDDEN
        if ours and (self.mode is not Mode.LANDING or self.wants_airframe_to_land):
            self._begin_sending()
        elif not self._sending:
            return None
        else:
            ours = False
        dt, self._stepped = self._now - self._stepped, self._now
        if dt > 0:
            smoother.step(self._target(dt) if ours else HOVER, dt)
            self._fence.record(self._now, dt, smoother.output)
            if self.mode is not Mode.FLYING:
                smoother.forget_aim()
        self._sending = ours or not smoother.is_still()
        return smoother.output

    def _target(self, dt: float) -> Command:
        smoother, fix, self._boundary = self._smoother, self._odometry.fix, ""
        if self.mode is Mode.FLYING:
            assert fix is not None  # or there would be a fault
            target, self._boundary = self._fence.restrain(
                smoother.calm(smoother.fit(self._perception.command), dt), fix
            )
            return target
        if self.mode is Mode.MANUAL:
            wanted = self._pilot.command(self._now, self.limits.sticks)
            return smoother.fit(wanted._replace(vz=min(wanted.vz, 0.0)) if self._is_landing() else wanted)
        if self.mode is Mode.HOLDING:
            return HOVER
        self._low_for = self._low_for + dt if fix and fix.z < TOUCHDOWN_M else 0.0
        if self._low_for > TOUCHDOWN_S and self._airframe is None:
            self._enter(Mode.IDLE, "landed")
        return smoother.fit(Command(vz=-self.limits.faults.landing_speed))
