"""Standard messages from their bytes. A bag's own definitions go unused, so one that does not parse stops nothing."""

import struct
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import BadFrame
from gatepilot_recorder.bags.records import Damage, Place, Record, Topic

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
ODOMETRY = "nav_msgs/msg/Odometry"
TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"
POSE_STAMPED = "geometry_msgs/msg/PoseStamped"
STRING = "std_msgs/msg/String"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
FRAME_TYPES = (IMAGE, COMPRESSED_IMAGE)


@cache
def typestore(encoding: str = "cdr") -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_JAZZY)


def deserialize(topic: Topic, data: bytes) -> Any:
    """Arrays in the message are views of `data`."""
    store = typestore(topic.encoding)
    read = store.deserialize_ros1 if topic.encoding == "ros1" else store.deserialize_cdr
    try:
        return read(memoryview(data), topic.type)
    except (SerdeError, IndexError, AssertionError) as error:
        raise Damage(f"its {len(data)} bytes are not a {topic.type}") from error


def read_frame(topic: Topic, place: Place) -> Any:
    try:
        return deserialize(topic, place.read())
    except Damage as error:
        raise BadFrame(f"a frame is damaged: {error}") from None


def header_stamp(record: Record) -> int:
    """Without reading the rest. It follows four bytes in both encodings: CDR's byte order, or ROS 1's sequence."""
    try:
        start = record.read(at_least=12)
        layout = "<II" if record.topic.encoding == "ros1" else "<iI" if start[1] else ">iI"
        seconds, nanoseconds = struct.unpack_from(layout, start, 4)
    except (Damage, IndexError, struct.error):
        return 0
    return max(0, int(seconds * SECOND + nanoseconds))
