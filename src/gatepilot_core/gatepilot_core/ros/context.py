"""Starts and ends rclpy."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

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
        with _keeping_interrupts():
            yield
    finally:
        rclpy.try_shutdown()


@contextmanager
def _keeping_interrupts() -> Iterator[None]:
    """rclpy turns a KeyboardInterrupt that strikes while it builds a message into a RuntimeError."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    with ExitStack() as restore:
        for number in signal.valid_signals():
            if signal.getsignal(number) is signal.default_int_handler:
                restore.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield
        except RuntimeError:
            if interrupted:
                raise KeyboardInterrupt from None
            raise
