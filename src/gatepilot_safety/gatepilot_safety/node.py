"""The safety node: turns messages and service calls into calls on the filter."""

import time
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.client import Client
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, Joy
from std_msgs.msg import Empty, String
from std_srvs.srv import SetBool, Trigger

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import stamp_of
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.ros import qos
from gatepilot_core.ros.diagnostics import Report, publish_diagnostics
from gatepilot_core.ros.messages import command_message
from gatepilot_core.ros.parameters import declare
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_safety.filter import TICK_S, Reply, SafetyFilter
from gatepilot_safety.limits import Limits
from gatepilot_safety.supervisor import Mode
from gatepilot_safety.timeline import SimClock

LAND_RETRY_S = 1.0
AIRFRAME_WAIT_S = 2.0


class SafetyNode(Node):
    def __init__(self, limits: Limits, *, expects_gates: bool = True, **options: Any) -> None:
        super().__init__("safety", **options)
        self.filter = SafetyFilter(limits, expects_gates=expects_gates)
        self.filter.set_limits(declare(self, limits, self.filter.set_limits))
        self._sim_clock = SimClock() if self.get_parameter("use_sim_time").value else None
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._state, self._last, self._sent = "", HOVER, 0
        self._land_asked = -LAND_RETRY_S
        self._commands = self.create_publisher(TwistStamped, "cmd_vel", qos.STREAM)
        self._states = self.create_publisher(String, "safety/state", qos.LATCHED)
        self._subscribe()
        self._airframe_takeoff = self.create_client(Trigger, "airframe/takeoff")
        self._airframe_land = self.create_client(Trigger, "airframe/land")
        self.create_service(SetBool, "engage", self._on_engage)
        self.create_service(Trigger, "stop", lambda _, response: self._answer(response, self.filter.stop(self._now())))
        self.create_service(Trigger, "land", lambda _, response: self._answer(response, self.filter.land(self._now())))
        # In a group of its own, so that everything else runs while it waits for the airframe.
        self.create_service(Trigger, "takeoff", self._on_takeoff, callback_group=ReentrantCallbackGroup())
        # A timer on the wall clock would stall when that is set back.
        self.create_timer(TICK_S, self._on_tick, clock=None if self._sim_clock else self._steady)
        publish_diagnostics(self, self._report)
        self._publish(None)

    def _subscribe(self) -> None:
        inputs: list[tuple[type, str, Callable[[Any], None], Any]] = [
            (Odometry, "odom", self._on_odometry, qos.NEWEST),
            (BatteryState, "battery", lambda message: self.filter.on_battery(message.percentage), qos.NEWEST),
            (String, "airframe/state", self._on_airframe_state, qos.LATCHED),
            (String, "camera/health", self._on_picture_health, qos.LATCHED),
            (TwistStamped, "teleop/cmd_vel", self._on_teleop, qos.NEWEST),
            (Joy, "joy", self._on_joy, qos.NEWEST),
            (Empty, "console/alive", lambda _: self.filter.on_console(self._now()), qos.NEWEST),
            (TwistStamped, "policy/cmd_vel", self._on_policy, qos.NEWEST),
        ]
        for kind, topic, callback, profile in inputs:
            self.create_subscription(kind, topic, callback, profile)
        # Only its arrival matters, so it is not decoded.
        self.create_subscription(
            PoseStamped, "policy/gate", lambda _: self.filter.on_gate(self._now()), qos.NEWEST, raw=True
        )

    def _now(self, stamp_ns: int = 0) -> int:
        """The filter's time: /clock, or else the steady clock, which nobody can step."""
        if self._sim_clock:
            return self._sim_clock.read(self.get_clock().now().nanoseconds, stamp_ns)
        now = time.monotonic_ns()
        self.filter.clock_offset_ns = time.time_ns() - now
        return now

    def _on_policy(self, message: TwistStamped) -> None:
        stamp_ns = stamp_of(message)
        answer = self.filter.on_policy(self._now(stamp_ns), stamp_ns, Command.from_twist(message.twist))
        self._publish(answer, message.header.stamp)

    def _on_tick(self) -> None:
        self._publish(self.filter.tick(self._now()))

    def _on_teleop(self, message: TwistStamped) -> None:
        self._publish(self.filter.on_teleop(self._now(), stamp_of(message), Command.from_twist(message.twist)))

    def _on_joy(self, message: Joy) -> None:
        self._publish(self.filter.on_joy(self._now(), message.axes, message.buttons))

    def _on_odometry(self, message: Odometry) -> None:
        state = DroneState.from_odometry(message)
        self.filter.on_odometry(self._now(state.stamp_ns), state)

    def _on_airframe_state(self, message: String) -> None:
        known = message.data in list(AirframeState)
        self.filter.on_airframe_state(AirframeState(message.data) if known else AirframeState.DISCONNECTED)
        self._publish(None)

    def _on_picture_health(self, message: String) -> None:
        known = message.data in list(PictureHealth)
        self.filter.on_picture_health(PictureHealth(message.data) if known else PictureHealth.COVERED)

    def _on_engage(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        now = self._now()
        if not request.data:
            return self._answer(response, self.filter.disengage(now))
        if self._sim_clock and self.get_clock().now().nanoseconds == 0:  # nothing could ever go stale
            return self._answer(response, Reply(False, "use_sim_time is set, but /clock has not started"))
        return self._answer(response, self.filter.engage(now))

    async def _on_takeoff(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if refusal := self.filter.why_not_take_off():
            return self._answer(response, Reply(False, refusal))
        return self._answer(response, await self._ask(self._airframe_takeoff))

    async def _ask(self, service: Client) -> Reply:
        if not service.service_is_ready():
            return Reply(False, f"nothing serves {service.srv_name}")
        call = service.call_async(Trigger.Request())

        def give_up() -> None:
            if not call.done():
                service.remove_pending_request(call)
                call.set_result(Trigger.Response(success=False, message=f"{service.srv_name} did not answer"))

        timer = self.create_timer(AIRFRAME_WAIT_S, give_up, clock=self._steady)
        answer = await call
        self.destroy_timer(timer)
        return Reply(answer.success, answer.message)

    def _answer(self, response: Any, reply: Reply) -> Any:
        response.success, response.message = reply
        self._publish(None)
        return response

    def _publish(self, command: Command | None, stamp: Time | None = None) -> None:
        if command is not None:
            message = command_message(0, command)
            message.header.stamp = stamp or self.get_clock().now().to_msg()
            self._commands.publish(message)
            self._last, self._sent = command, self._sent + 1
        if (state := self.filter.state) != self._state:
            self._state = state
            self._states.publish(String(data=state))
        if self.filter.wants_airframe_to_land and time.monotonic() - self._land_asked >= LAND_RETRY_S:
            self._ask_to_land()

    def _ask_to_land(self) -> None:
        """The filter descends by `cmd_vel` until the airframe says that it is landing, so no answer is needed."""
        if self._airframe_land.service_is_ready():
            self._land_asked = time.monotonic()
            self._airframe_land.remove_pending_request(self._airframe_land.call_async(Trigger.Request()))

    def _report(self) -> Report:
        values = {"commands sent": self._sent, "ready to engage": self.filter.why_not_engage(self._now()) or "yes"}
        return Report(self._state, values, healthy=self.filter.mode is not Mode.HOLDING)

    def destroy_node(self) -> None:
        if self._last != HOVER and self.context.ok():  # there is no time left to brake in
            self._publish(HOVER)
        super().destroy_node()
