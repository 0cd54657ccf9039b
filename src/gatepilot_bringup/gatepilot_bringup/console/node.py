"""The console's node: it listens to the stack, and sends the operator's orders without ever waiting."""

import math
import time
from collections import defaultdict, deque
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Empty

from gatepilot_bringup.operator_node import REPLY_S, Operator
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import command_message
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.supervisor import Mode

WATCHED = {
    "policy/cmd_vel": TwistStamped,
    "cmd_vel": TwistStamped,
    "odom": Odometry,
    "policy/gate": PoseStamped,
    "battery": BatteryState,
}
FRESH_S = 1.0
REPORT_FRESH_S = 3.0


class ConsoleNode(Operator):
    NAME = "console"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.answer = ""
        self._arrivals: defaultdict[str, deque[tuple[float, Any]]] = defaultdict(lambda: deque(maxlen=1000))
        self._reports: dict[str, tuple[float, DiagnosticStatus]] = {}
        self._engaged_at, self._steering = -math.inf, False
        self._teleop = self.create_publisher(TwistStamped, "teleop/cmd_vel", qos.STREAM)
        self._alive = self.create_publisher(Empty, "console/alive", qos.STREAM)
        for topic, kind in WATCHED.items():
            self.create_subscription(kind, topic, partial(self._note, topic), qos_profile_sensor_data)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def _note(self, topic: str, message: Any) -> None:
        self._arrivals[topic].append((time.time(), message))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.hardware_id == self.get_namespace():
                self._reports[status.name.rpartition("/")[2]] = time.time(), status

    def recent(self, topic: str, seconds: float = FRESH_S) -> list[tuple[float, Any]]:
        """Messages with the times of their arrival, oldest first."""
        since = time.time() - seconds
        return [arrival for arrival in self._arrivals[topic] if arrival[0] > since]

    def reports(self) -> dict[str, DiagnosticStatus]:
        return {name: status for name, (at, status) in self._reports.items() if time.time() - at < REPORT_FRESH_S}

    def state(self, topic: str) -> str:
        """A latched state would otherwise outlive the node that sent it."""
        return self.latest.get(topic, "") if self.count_publishers(topic) else ""

    def give(self, order: str) -> None:
        self.steer(None)
        if order == "engage":
            self._engaged_at = time.monotonic()
            self._alive.publish(Empty())
        if future := self.send(order):
            self.answer = f"{order}: sent"
            future.add_done_callback(partial(self._on_answer, order))
        else:
            self.answer = f"{order}: NOT SENT, since nothing serves it in {self.get_namespace()}"

    def _on_answer(self, order: str, future: Future) -> None:
        if reply := future.result():
            self.answer = f"{order}: {'done' if reply.success else 'REFUSED'} ({reply.message})"

    def steer(self, command: Command | None) -> None:
        """Silent between nudges, since any message takes the drone from the policy."""
        if command or self._steering:
            self._teleop.publish(command_message(self.get_clock().now().nanoseconds, command or HOVER))
        self._steering = command is not None

    def beat(self) -> None:
        """Only for a flight that this console engaged, so that one which merely watches may be closed."""
        engaged = self.state("safety/state").startswith((Mode.FLYING, Mode.HOLDING))
        if not engaged and time.monotonic() - self._engaged_at > REPLY_S:
            self._engaged_at = -math.inf
        if math.isfinite(self._engaged_at):
            self._alive.publish(Empty())

    def leave(self) -> None:
        """Brakes now, where the safety node would wait a moment for the silence."""
        self.steer(None)
        if math.isfinite(self._engaged_at) and self.state("safety/state").startswith((Mode.FLYING, Mode.HOLDING)):
            self.ask("stop", 0)
