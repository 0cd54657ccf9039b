"""The simulator node, which stands where an airframe's bridge would."""

import json
import statistics
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds, stamp_of
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import camera_info_message, image_message, odometry_message
from gatepilot_core.ros.parameters import declare
from gatepilot_core.state import HOVER, Command
from gatepilot_sim.simulation import SimSettings, Simulation

COMMAND_TIMEOUT_S = 0.15
LONGEST_STEP_S = 1.0
ANSWER_WAIT_S = 0.5


class SimNode(Node):
    """With `use_sim_time` it owns /clock and waits for each answer, so a slow computer flies slowly, not badly."""

    def __init__(self, settings: SimSettings, **options: Any) -> None:
        super().__init__("sim", **options)
        self.simulation = simulation = Simulation(declare(self, settings))
        self._period = 1 / simulation.settings.rate_hz
        self._command, self._commanded_at = HOVER, 0.0
        self._stamp_ns, self._stepped_at, self._sent_at = 0, time.monotonic(), 0.0
        self._answered = self._answered_before = False
        self._latencies: deque[float] = deque(maxlen=10_000)
        self._announced: object = None
        owns_clock = self.get_parameter("use_sim_time").value
        self._ticks = self.create_publisher(ClockMessage, "/clock", qos.STREAM) if owns_clock else None
        self._odometry = self.create_publisher(Odometry, "odom", qos.STREAM)
        self._lenses = self.create_publisher(CameraInfo, "camera/camera_info", qos.STREAM)
        self._frames = self.create_publisher(Image, "camera/image_raw", qos.STREAM)
        self._states = self.create_publisher(String, "airframe/state", qos.LATCHED)
        self._scores = self.create_publisher(String, "sim/score", qos.LATCHED)
        self.create_subscription(TwistStamped, "cmd_vel", self._on_command, qos.NEWEST)
        for name in ("takeoff", "land", "cut_motors"):
            self.create_service(Trigger, f"airframe/{name}", partial(self._on_order, getattr(simulation, name)))
        self.create_timer(self._period, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_command(self, message: TwistStamped) -> None:
        command = Command.from_twist(message.twist)
        self._command, self._commanded_at = command if command.is_finite() else HOVER, self.simulation.time
        if stamp_of(message) == self._stamp_ns and not self._answered:
            self._answered = True
            self._latencies.append(time.monotonic() - self._sent_at)
        elif SECOND < stamp_of(message) < self._stamp_ns:  # late: a stack that is never in time needs the wait most
            self._answered_before = True

    def _on_order(self, order: Callable[[], None], _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        before = self.simulation.airframe_state
        order()
        state = self.simulation.airframe_state
        response.success, response.message = state is not before, f"the drone's state is {state}"
        return response

    def _step(self) -> None:
        simulation, now = self.simulation, time.monotonic()
        if self._ticks and self._answered_before and not self._answered and now - self._sent_at < ANSWER_WAIT_S:
            return
        dt = self._period if self._ticks else min(now - self._stepped_at, LONGEST_STEP_S)
        fresh = simulation.time - self._commanded_at < COMMAND_TIMEOUT_S
        simulation.advance(self._command if fresh else HOVER, dt)
        self._stepped_at, self._answered_before, self._answered = now, self._answered, False
        self._stamp_ns = SECOND + nanoseconds(simulation.time) if self._ticks else self.get_clock().now().nanoseconds
        if self._ticks:
            self._ticks.publish(ClockMessage(clock=Time(nanoseconds=self._stamp_ns).to_msg()))
        self._odometry.publish(odometry_message(simulation.odometry(self._stamp_ns)))
        self._lenses.publish(camera_info_message(self._stamp_ns, simulation.lens))
        frame = image_message(self._stamp_ns, simulation.frame())
        self._sent_at = time.monotonic()
        self._frames.publish(frame)
        self._announce(simulation.airframe_state)

    def _announce(self, state: AirframeState) -> None:
        score = self.simulation.score
        if self._announced == (news := (state, score.passed, score.ending)):
            return
        self._announced = news
        latency = 1e3 * statistics.median(self._latencies) if self._latencies else None
        figures = {"passed": score.passed, "total": score.total, "speed": score.speed, "ending": score.ending}
        self._states.publish(String(data=state.value))
        self._scores.publish(String(data=json.dumps(figures | {"latency_ms": latency})))
