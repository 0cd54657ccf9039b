"""The commands and flight data in use, as DJI's open protocol lays them out for the M100's firmware 3.1."""

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

# The command set and id with which a frame's data begins.
GET_VERSION = b"\x00\x00"
ACTIVATE = b"\x00\x01"
SET_RATES = b"\x00\x10"
SET_CONTROL = b"\x01\x00"
TASK = b"\x01\x01"
TASK_RESULT = b"\x01\x02"
MOVE = b"\x01\x03"
FLIGHT_DATA = b"\x02\x00"
CONTROL_LOST = b"\x02\x01"

FIRMWARE = 0x03010A00
ACTIVATION = struct.Struct("<III32s")  # app id, level, firmware, filler
# Mode; forward and right in m/s, or roll to the right and nose up in degrees; up in m/s; clockwise in degrees a second.
MOVEMENT = struct.Struct("<B4f")
VELOCITY_MODE = 0x4B  # level velocity along the heading, climb rate, yaw rate, and hold the place at zero
TILT_MODE = 0x0A
MAX_SPEED, MAX_TILT_DEG, MAX_CLIMB_RATE, MAX_YAW_RATE_DEG = 10.0, 30.0, 4.0, 100.0

TAKE_OFF, LAND = 4, 6
TASK_REFUSED, TASK_STARTED, TASK_RUNNING, TASK_DONE = 1, 2, 3, 5
NOT_IN_F, RELEASED, OBTAINED, OBTAINING, RELEASING = range(5)
MODE_P, MODE_F = -8000, 8000
REMOTE_CONTROL, MOBILE_APP, ONBOARD = range(3)
TICKS_A_SECOND = 400
RATES_HZ = (0, 1, 10, 50, 100)  # by code


class FlightStatus(IntEnum):
    STANDBY = 1
    TAKING_OFF = 2
    IN_AIR = 3
    LANDING = 4
    LANDED = 5


# In the order of their bits in the word that says which are present.
ITEMS = {
    name: struct.Struct("<" + layout)
    for name, layout in {
        "time": "IIB",  # ticks, nanoseconds, sync flag
        "quaternion": "4f",  # w, x, y, z of a forward-right-down body in north-east-down
        "acceleration": "3f",
        "velocity": "3fB",  # north, east and UP; bit 0 says that it is valid
        "spin": "3f",
        "position": "2d2fB",  # latitude, longitude, altitude, height, GPS health
        "magnetometer": "3h",
        "remote": "6h",  # four sticks, the mode switch, the gear switch
        "gimbal": "3fB",
        "status": "B",
        "battery": "B",
        "device": "2B",  # control mode; who is in control, in the low three bits
    }.items()
}


def encode_rates(rates_hz: Mapping[str, int]) -> bytes:
    return SET_RATES + bytes(RATES_HZ.index(rates_hz.get(name, 0)) for name in ITEMS).ljust(16, b"\0")


def encode_flight_data(items: Mapping[str, Sequence[float]]) -> bytes:
    present = sum(1 << bit for bit, name in enumerate(ITEMS) if name in items)
    body = b"".join(layout.pack(*items[name]) for name, layout in ITEMS.items() if name in items)
    return FLIGHT_DATA + present.to_bytes(2, "little") + body


def decode_flight_data(data: bytes) -> dict[str, tuple[Any, ...]]:
    """Nothing unless the length is just right, which it is not for the other layout that DJI's A3 uses."""
    present, offset, items = int.from_bytes(data[2:4], "little"), 4, {}
    for bit, (name, layout) in enumerate(ITEMS.items()):
        if present >> bit & 1:
            if offset + layout.size > len(data):
                return {}
            items[name] = layout.unpack_from(data, offset)
            offset += layout.size
    return items if offset == len(data) else {}
