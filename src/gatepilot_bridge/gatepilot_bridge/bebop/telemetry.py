"""Odometry and frame times, from the Bebop's 5 Hz events and the metadata that comes with each frame."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gatepilot_bridge.airframe import within
from gatepilot_bridge.bebop.messages import PING_TIME, Message
from gatepilot_bridge.bebop.metadata import FrameMetadata
from gatepilot_bridge.bebop.rtp import CLOCK_HZ, EncodedFrame
from gatepilot_bridge.clocks import DeviceClock
from gatepilot_bridge.odometry import FLIP, DeadReckoning, flipped
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import DroneState

_EVENTS = Message.ATTITUDE_CHANGED, Message.SPEED_CHANGED, Message.ALTITUDE_CHANGED
_SAME_ROUND = nanoseconds(0.1)
# Older than this, the newest frame's metadata is no better than the events, which take over.
_METADATA_AGE = nanoseconds(0.27)


class Telemetry:
    def __init__(self, video_delay_s: float) -> None:
        self.video_delay = nanoseconds(video_delay_s)
        self.delay_is_measured = False
        self._assumed_delay = self.video_delay
        self._drone_clock, self._rtp_clock = DeviceClock(), DeviceClock()
        self._reckoning = DeadReckoning()
        self._events: dict[Message, tuple[int, Any]] = {}
        self._frames: list[tuple[int, FrameMetadata]] = []
        self._metadata_at: int | None = None
        self._round_at: int | None = None

    def ping(self, now: int, payload: bytes) -> None:
        if len(payload) == PING_TIME.size:
            seconds, rest = PING_TIME.unpack(payload)
            self._drone_clock.observe(seconds * SECOND + rest, now)

    def event(self, now: int, message: Message, values: tuple[Any, ...]) -> None:
        if message in _EVENTS and all(abs(value) < 10_000 for value in values):
            self._events[message] = now, values

    def frame(self, now: int, frame: EncodedFrame) -> int:
        """When the frame was exposed."""
        stamp = self._rtp_clock.observe(frame.timestamp * SECOND // CLOCK_HZ, now) - self._assumed_delay
        metadata = FrameMetadata.decode(frame.extension)
        captured = self._drone_clock.local(metadata.captured_ns) if metadata and metadata.captured_ns else None
        if captured is not None and within(now, captured, SECOND):
            self.video_delay, self.delay_is_measured = now - captured, True
            self._assumed_delay += stamp - captured  # for the frames whose metadata is lost
            stamp = captured
        if metadata is not None:
            self._frames.append((stamp, metadata))
        return stamp

    def odometry(self, now: int) -> Iterator[DroneState]:
        """What is new, in order of time."""
        frames, self._frames = self._frames, []
        if len(self._events) < len(_EVENTS):
            return
        (attitude_at, angles), (speed_at, speeds), (altitude_at, (altitude,)) = map(self._events.__getitem__, _EVENTS)
        samples = [(stamp, data.attitude, data.velocity) for stamp, data in frames if within(now, stamp, _METADATA_AGE)]
        new_round = speed_at != self._round_at and abs(attitude_at - speed_at) < _SAME_ROUND
        if samples:
            self._metadata_at = samples[-1][0]
        elif new_round and not within(now, self._metadata_at, _METADATA_AGE):
            self._round_at = speed_at
            samples = [(speed_at, flipped(Attitude(*angles)), FLIP * np.array(speeds))]
        for stamp, attitude, velocity in samples:
            # The metadata's own distance to the ground would jump over every gate and table.
            if abs(stamp - altitude_at) < SECOND:
                height = altitude + velocity[2] * (stamp - altitude_at) / SECOND
                if state := self._reckoning.add(stamp, attitude, velocity, height):
                    yield state
