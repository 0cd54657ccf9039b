"""The drone's state at a frame's exposure, which Parrot's version 2 metadata carries in an RTP header extension."""

import math
import struct
from typing import NamedTuple, Self

import numpy as np

from gatepilot_bridge.odometry import FLIP, flipped
from gatepilot_core.geometry import Attitude

_BASE_ID, _TIME_ID = 0x5032, 0x4531
_BASE = struct.Struct(">HH16x3h2x4h20x")  # id, words to follow; speed north, east, down; quaternion w, x, y, z
_TIME = struct.Struct(">HHQ")  # id, words to follow, microseconds on the drone's monotonic clock
_SPEED_UNIT, _QUATERNION_UNIT = 1 << 8, 1 << 14


class FrameMetadata(NamedTuple):
    attitude: Attitude
    velocity: np.ndarray
    captured_ns: int | None

    @classmethod
    def decode(cls, extension: bytes) -> Self | None:
        if len(extension) < _BASE.size:
            return None
        kind, _, north, east, down, w, x, y, z = _BASE.unpack_from(extension)
        if kind != _BASE_ID or abs(math.hypot(w, x, y, z) / _QUATERNION_UNIT - 1) > 0.01:
            return None
        captured_ns, offset = None, _BASE.size
        while offset + _TIME.size <= len(extension):
            kind, words, microseconds = _TIME.unpack_from(extension, offset)
            if kind == _TIME_ID:
                captured_ns = microseconds * 1000
            offset += 4 + 4 * words
        velocity = FLIP * (north, east, down) / _SPEED_UNIT
        return cls(flipped(Attitude.from_quaternion(x, y, z, w)), velocity, captured_ns)

    def encode(self) -> bytes:
        x, y, z, w = (round(part * _QUATERNION_UNIT) for part in flipped(self.attitude).quaternion())
        speeds = (round(speed * _SPEED_UNIT) for speed in FLIP * self.velocity)
        time = b"" if self.captured_ns is None else _TIME.pack(_TIME_ID, 2, self.captured_ns // 1000)
        return _BASE.pack(_BASE_ID, (_BASE.size + len(time)) // 4 - 1, *speeds, w, x, y, z) + time
