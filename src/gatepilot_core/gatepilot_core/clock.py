"""Time is integer nanoseconds everywhere, since a float cannot hold a ROS stamp exactly."""

from typing import Any

SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def stamp_of(message: Any) -> int:
    """The header stamp of a message from rclpy or from a bag."""
    stamp = message.header.stamp
    return int(stamp.sec) * SECOND + int(stamp.nanosec)
