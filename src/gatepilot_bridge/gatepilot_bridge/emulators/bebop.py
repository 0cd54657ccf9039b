"""A Bebop 2 on loopback.

What the real one does when PCMD stops is not known, so this one does the worst: it keeps the last tilt until
the link times out.
"""

import contextlib
import json
import math
import random
import socket
from collections import deque
from typing import Any

from pydantic import Field

from gatepilot_bridge.airframe import within
from gatepilot_bridge.bebop.connection import Port
from gatepilot_bridge.bebop.messages import LIMITS, PING_TIME, FlyingState, Message, decode
from gatepilot_bridge.bebop.metadata import FrameMetadata
from gatepilot_bridge.bebop.network import Buffer, Link
from gatepilot_bridge.emulators.rtp_stream import RATE_HZ, RtpStream
from gatepilot_bridge.emulators.vehicle import Ticker, Vehicle
from gatepilot_bridge.odometry import FLIP, flipped
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.errors import GatepilotError
from gatepilot_core.parameters import Parameters
from gatepilot_core.state import Command

HOST = "127.0.0.1"
_LINK_TIMEOUT = 5 * SECOND
_STILL = (0, 0, 0, 0, 0)
_STATES = {
    AirframeState.LANDED: FlyingState.LANDED,
    AirframeState.TAKING_OFF: FlyingState.TAKING_OFF,
    AirframeState.FLYING: FlyingState.HOVERING,
    AirframeState.LANDING: FlyingState.LANDING,
    AirframeState.EMERGENCY: FlyingState.EMERGENCY,
}


class BebopLink(Parameters):
    port: int = Field(0, ge=0, le=65535, description="The TCP port for the handshake; 0 takes a free one.")
    loss: float = Field(0.02, ge=0, le=1, description="The share of datagrams lost, each way.")
    video_delay_s: float = Field(0.15, ge=0, le=5, description="From a frame's exposure to its being sent.")
    metadata: bool = Field(True, description="Send the drone's state with each frame, as firmware 4 does.")


class BebopEmulator:
    def __init__(self, vehicle: Vehicle, link: BebopLink, seed: int = 0) -> None:
        self.vehicle, self.loss, self.battery, self.video_stalled = vehicle, link.loss, 95, False
        # Each limit's value, least and most.
        self.limits = dict(zip(LIMITS, ([20.0, 5.0, 35.0], [1.0, 0.5, 6.0], [100.0, 10.0, 200.0]), strict=True))
        self.pcmd: tuple[int, ...] = _STILL
        self.stabilisation = 0
        try:
            self._listener = socket.create_server((HOST, link.port))
        except OSError as error:
            raise GatepilotError(f"cannot listen on port {link.port}: {error.strerror}") from None
        self._listener.setblocking(False)
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        self._settings, self._random, self._port = link, random.Random(seed), Port(HOST)
        self._caller: socket.socket | None = None
        self._link: Link | None = None
        self._stream: RtpStream | None = None
        self._delayed: deque[tuple[int, bytes]] = deque()
        self._telemetry, self._frames, self._seconds = Ticker(5), Ticker(RATE_HZ), Ticker(1)
        self._told: FlyingState | None = None
        self._started_at: int | None = None
        self._now = self._heard_at = self._video_port = 0

    def step(self, now: int) -> None:
        if self._started_at is None:
            self._started_at = self._now = now
        self._fly((now - self._now) / SECOND)
        self._now = now
        if self._link is not None and not within(now, self._heard_at, _LINK_TIMEOUT):
            self._link, self._stream, self.pcmd = None, None, _STILL
        self._answer_handshake()
        for datagram in self._port.read(HOST):
            if self._link is not None and self._random.random() >= self.loss:
                for _, payload in self._link.receive(datagram):
                    self._heard_at = now
                    self._obey(*decode(payload))
        if self._link is not None:
            self._report(self._link, uptime=now - self._started_at + 60 * SECOND)
            self._link.retry(now)
        while self._delayed and self._delayed[0][0] <= now:
            self.transmit(self._delayed.popleft()[1], self._video_port)

    def transmit(self, datagram: bytes, port: int) -> None:
        if self._random.random() >= self.loss:
            self._port.send(datagram, (HOST, port))

    def close(self) -> None:
        for each in filter(None, (self._listener, self._port.socket, self._caller)):
            each.close()

    def _fly(self, dt: float) -> None:
        tilts, right, forward, clockwise, up = self.pcmd
        tilt, climb, turn = (limit[0] / 100 for limit in self.limits.values())
        climb_rate, yaw_rate = up * climb, -math.radians(clockwise * turn)
        if dt > 0 and tilts:
            roll, pitch = math.radians(right * tilt), math.radians(forward * tilt)
            self.vehicle.advance_tilt(roll, pitch, climb_rate, yaw_rate, dt)
        elif dt > 0:
            self.vehicle.advance(Command(vz=climb_rate, yaw_rate=yaw_rate), dt)

    def _answer_handshake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._caller = self._caller or self._listener.accept()[0]
            try:
                request = json.loads(self._caller.recv(4096, socket.MSG_DONTWAIT).rstrip(b"\0"))
                port, video_port = int(request["d2c_port"]), int(request["arstream2_client_stream_port"])
                reply = {"status": 0, "c2d_port": self._port.number} if self._link is None else {"status": -1}
                self._caller.sendall(json.dumps(reply).encode() + b"\0")
                if self._link is None:
                    self._link = Link(lambda datagram: self.transmit(datagram, port))
                    self._heard_at, self._video_port = self._now, video_port
            except (ValueError, KeyError, TypeError, ConnectionError):
                pass
            self._caller.close()
            self._caller = None

    def _obey(self, message: Message | None, values: tuple[Any, ...]) -> None:
        if message == Message.PCMD:
            self.pcmd = values[:5]
            if self.pcmd[4] > 0 and self.vehicle.airframe_state == AirframeState.LANDING:
                self.vehicle.airframe_state = AirframeState.FLYING
        elif message == Message.TAKE_OFF:
            self.vehicle.takeoff()
        elif message == Message.LANDING:
            self.vehicle.land()
        elif message == Message.EMERGENCY:
            self.vehicle.cut_motors()
        elif message in LIMITS:
            limit = self.limits[message]
            limit[0] = max(limit[1], min(limit[2], values[0]))
            self._event(LIMITS[message], *limit)
        elif message == Message.VIDEO_STABILIZATION:
            self.stabilisation = values[0]
            self._event(Message.VIDEO_STABILIZATION_CHANGED, self.stabilisation)
        elif message == Message.VIDEO_ENABLE:
            self._stream = RtpStream() if values[0] else None
        elif message == Message.ALL_SETTINGS:
            for setting, limit in self.limits.items():
                self._event(LIMITS[setting], *limit)
            self._event(Message.ALL_SETTINGS_CHANGED)
        elif message == Message.ALL_STATES:
            self._event(Message.FLYING_STATE_CHANGED, _STATES[self.vehicle.airframe_state])
            self._event(Message.BATTERY_CHANGED, self.battery)
            self._event(Message.ALL_STATES_CHANGED)

    def _event(self, message: Message, *values: float) -> None:
        if self._link is not None:
            self._link.deliver(self._now, Buffer.EVENTS, message.encode(*values))

    def _report(self, link: Link, uptime: int) -> None:
        if (state := _STATES[self.vehicle.airframe_state]) != self._told:
            self._told = state
            self._event(Message.FLYING_STATE_CHANGED, state)
        if self._seconds.is_due(uptime):
            link.send(Buffer.PING, PING_TIME.pack(*divmod(uptime, SECOND)))
            link.send(Buffer.TELEMETRY, Message.BATTERY_CHANGED.encode(self.battery))
        if self._telemetry.is_due(uptime):
            measured = self.vehicle.odometry(uptime)
            link.send(Buffer.TELEMETRY, Message.SPEED_CHANGED.encode(*FLIP * measured.velocity))
            link.send(Buffer.TELEMETRY, Message.ATTITUDE_CHANGED.encode(*flipped(measured.attitude)))
            link.send(Buffer.TELEMETRY, Message.ALTITUDE_CHANGED.encode(measured.position[2]))
        if self._frames.is_due(uptime) and self._stream is not None and not self.video_stalled:
            measured = self.vehicle.odometry(uptime)
            metadata = FrameMetadata(measured.attitude, measured.velocity, uptime)
            extension = metadata.encode() if self._settings.metadata else b""
            due = self._now + nanoseconds(self._settings.video_delay_s)
            self._delayed += ((due, packet) for packet in self._stream.packets(uptime, self.vehicle.frame(), extension))
