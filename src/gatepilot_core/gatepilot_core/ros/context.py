"""Starts and ends rclpy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros.network import configure_network


@contextmanager
def ros_context(ros_arguments: Sequence[str] = ()) -> Iterator[None]:
    """Leaves Ctrl-C to the caller, so that a node can still send a last hover as it ends."""
    configure_network()
    try:
        rclpy.init(args=list(ros_arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise GatepilotError(f"ROS would not start: {str(error).partition(', at ')[0]}") from None
    try:
        yield
    finally:
        rclpy.try_shutdown()
