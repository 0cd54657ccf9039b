"""The safety node: turns messages and service calls into calls on the filter."""

import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.client import Client
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, Joy
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, stamp_of
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.ros import qos
from gatepilot_core.ros.diagnostics import Report, publish_diagnostics
from gatepilot_core.ros.messages import command_message
from gatepilot_core.ros.parameters import declare
from gatepilot_core.state import Command, DroneState
from gatepilot_safety.filter import TICK_S, Reply, SafetyFilter
from gatepilot_safety.limits import Limits
from gatepilot_safety.supervisor import Mode

LAND_RETRY_S = 1.0
OVERTAKE_NS = SECOND // 4  # how far a message may run ahead of the /clock message of its own step


class SafetyNode(Node):
    def __init__(self, limits: Limits, *, expects_gates: bool = True, **options: Any) -> None:
        super().__init__("safety", **options)
        self.filter = SafetyFilter(limits, expects_gates=expects_gates)
        self.filter.set_limits(declare(self, limits, self.filter.set_limits))
        self._sim_time = bool(self.get_parameter("use_sim_time").value)
        self._clock_ns = self._latest_ns = 0
        self._state = ""
        self._sent = 0
        self._land_asked = -LAND_RETRY_S
        self._commands = self.create_publisher(TwistStamped, "cmd_vel", qos.STREAM)
        self._states = self.create_publisher(String, "safety/state", qos.LATCHED)
        self._subscribe()
        self._airframe_takeoff = self.create_client(Trigger, "airframe/takeoff")
        self._airframe_land = self.create_client(Trigger, "airframe/land")
        self.create_service(SetBool, "engage", self._on_engage)
        self.create_service(Trigger, "stop", lambda _, response: self._answer(response, self.filter.stop(self._now())))
        self.create_service(Trigger, "land", lambda _, response: self._answer(response, self.filter.land(self._now())))
        self.create_service(Trigger, "takeoff", self._on_takeoff)
        # A timer on the wall clock would stall when that is set back.
        self.create_timer(
            TICK_S, self._on_tick, clock=None if self._sim_time else Clock(clock_type=ClockType.STEADY_TIME)
        )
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
        if not self._sim_time:
            now = time.monotonic_ns()
            self.filter.clock_offset_ns = time.time_ns() - now
            return now
        before, self._clock_ns = self._clock_ns, self.get_clock().now().nanoseconds
        self._latest_ns = self._clock_ns if self._clock_ns < before else max(self._latest_ns, self._clock_ns)
        if self._latest_ns < stamp_ns <= self._clock_ns + OVERTAKE_NS:
            self._latest_ns = stamp_ns
        return self._latest_ns

    def _on_policy(self, message: TwistStamped) -> None:
        stamp_ns = stamp_of(message)
        self._publish(self.filter.on_policy(self._now(stamp_ns), stamp_ns, Command.from_twist(message.twist)), stamp_ns)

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
        if self._sim_time and self._clock_ns == 0:  # with no time passing, nothing could ever go stale
            return self._answer(response, Reply(False, "use_sim_time is set, but /clock has not started"))
        return self._answer(response, self.filter.engage(now))

    def _on_takeoff(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusal = self.filter.why_not_take_off()
        if not refusal and not self._ask(self._airframe_takeoff):
            refusal = "nothing serves airframe/takeoff"
        return self._answer(response, Reply(not refusal, refusal or "the airframe was asked to take off"))

    def _ask(self, service: Client) -> bool:
        def heard(reply: Any) -> None:
            if not reply.result().success:
                self.get_logger().warning(f"{service.srv_name} was refused: {reply.result().message}")

        if ready := service.service_is_ready():
            service.call_async(Trigger.Request()).add_done_callback(heard)
        return bool(ready)

    def _answer(self, response: Any, reply: Reply) -> Any:
        response.success, response.message = reply
        self._publish(None)
        return response

    def _publish(self, command: Command | None, stamp_ns: int | None = None) -> None:
        if command is not None:
            stamp_ns = self.get_clock().now().nanoseconds if stamp_ns is None else stamp_ns
            self._commands.publish(command_message(stamp_ns, command))
            self._sent += 1
        if (state := self.filter.state) != self._state:
            self._state = state
            self._states.publish(String(data=state))
        if self.filter.wants_airframe_to_land and time.monotonic() - self._land_asked >= LAND_RETRY_S:
            self._land_asked = time.monotonic()
            self._ask(self._airframe_land)

    def _report(self) -> Report:
        return Report(self._state, {"commands sent": self._sent}, healthy=self.filter.mode is not Mode.HOLDING)
