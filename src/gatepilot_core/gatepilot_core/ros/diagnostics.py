"""A node's report on /diagnostics. It informs the operator, and nothing that stops the drone depends on it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

PERIOD_S = 1.0


class Report(NamedTuple):
    summary: str
    values: Mapping[str, object]
    healthy: bool = True


def publish_diagnostics(node: Node, report: Callable[[], Report]) -> None:
    publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish() -> None:
        summary, values, healthy = report()
        status = DiagnosticStatus(
            level=DiagnosticStatus.OK if healthy else DiagnosticStatus.WARN,
            name=node.get_fully_qualified_name(),
            message=summary,
            hardware_id=node.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)

    # A steady clock, so that a paused /clock is reported too.
    node.create_timer(PERIOD_S, publish, clock=Clock(clock_type=ClockType.STEADY_TIME))
