"""The ARSDK3 commands and events in use. Numbers are those of Parrot's ardrone3.xml and common.xml."""

import struct
from enum import Enum, IntEnum
from typing import Any

_ID = struct.Struct("<BBH")
PING_TIME = struct.Struct("<ii")  # a ping holds the sender's monotonic clock, as a 32-bit timespec
UNSTABILISED = 3


class Message(Enum):
    """Project, class, command, and the layout of the arguments."""

    ALL_SETTINGS = 0, 2, 0, ""
    ALL_STATES = 0, 4, 0, ""
    TAKE_OFF = 1, 0, 1, ""
    PCMD = 1, 0, 2, "BbbbbI"  # use roll and pitch; percent right, forward, clockwise, up; time and count
    LANDING = 1, 0, 3, ""
    EMERGENCY = 1, 0, 4, ""
    CAMERA_ORIENTATION = 1, 1, 1, "ff"  # degrees up, degrees right
    MAX_TILT = 1, 2, 1, "f"
    BANKED_TURN = 1, 2, 10, "B"
    MAX_VERTICAL_SPEED = 1, 11, 0, "f"
    MAX_ROTATION_SPEED = 1, 11, 1, "f"
    VIDEO_STABILIZATION = 1, 19, 6, "i"
    VIDEO_FRAMERATE = 1, 19, 8, "i"  # 2 is 30 frames a second
    VIDEO_RESOLUTIONS = 1, 19, 9, "i"  # 0 streams 856x480
    VIDEO_ENABLE = 1, 21, 0, "B"
    VIDEO_STREAM_MODE = 1, 21, 1, "i"  # 0 is low latency

    ALL_SETTINGS_CHANGED = 0, 3, 0, ""
    ALL_STATES_CHANGED = 0, 5, 0, ""
    BATTERY_CHANGED = 0, 5, 1, "B"
    WIFI_SIGNAL_CHANGED = 0, 5, 7, "h"
    FLYING_STATE_CHANGED = 1, 4, 1, "i"
    SPEED_CHANGED = 1, 4, 5, "fff"  # north, east, down
    ATTITUDE_CHANGED = 1, 4, 6, "fff"  # of a forward-right-down body
    ALTITUDE_CHANGED = 1, 4, 8, "d"
    MAX_TILT_CHANGED = 1, 6, 1, "fff"  # current, least, most
    MAX_VERTICAL_SPEED_CHANGED = 1, 12, 0, "fff"
    MAX_ROTATION_SPEED_CHANGED = 1, 12, 1, "fff"
    VIDEO_STABILIZATION_CHANGED = 1, 20, 6, "i"

    def encode(self, *arguments: float) -> bytes:
        return _ID.pack(*self.value[:3]) + struct.pack("<" + self.value[3], *arguments)


class FlyingState(IntEnum):
    LANDED = 0
    TAKING_OFF = 1
    HOVERING = 2
    FLYING = 3
    LANDING = 4
    EMERGENCY = 5
    USER_TAKEOFF = 6
    MOTOR_RAMPING = 7
    EMERGENCY_LANDING = 8


# The settings that give PCMD's percentages their meaning, and the events that report them.
LIMITS = {
    Message.MAX_TILT: Message.MAX_TILT_CHANGED,
    Message.MAX_VERTICAL_SPEED: Message.MAX_VERTICAL_SPEED_CHANGED,
    Message.MAX_ROTATION_SPEED: Message.MAX_ROTATION_SPEED_CHANGED,
}
_BY_ID = {_ID.pack(*message.value[:3]): (message, struct.Struct("<" + message.value[3])) for message in Message}


def decode(payload: bytes) -> tuple[Message | None, tuple[Any, ...]]:
    """None for a message that is not in use here, or is cut short."""
    known = _BY_ID.get(payload[: _ID.size])
    if known is None or len(payload) < _ID.size + known[1].size:
        return None, ()
    return known[0], known[1].unpack_from(payload, _ID.size)
