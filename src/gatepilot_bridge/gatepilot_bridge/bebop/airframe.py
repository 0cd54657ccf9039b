"""The Bebop 2 as an airframe."""

import math
from collections.abc import Callable
from typing import Any

from gatepilot_bridge.airframe import Airframe, within
from gatepilot_bridge.bebop.connection import Handshake, Port, parse_address
from gatepilot_bridge.bebop.messages import LIMITS, UNSTABILISED, FlyingState, Message, decode
from gatepilot_bridge.bebop.network import Buffer, Link
from gatepilot_bridge.bebop.relay import VideoRelay
from gatepilot_bridge.bebop.rtp import FrameAssembler
from gatepilot_bridge.bebop.telemetry import Telemetry
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.tilt import LEVEL, TiltController
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import Command

_SILENCE = SECOND
_RECONNECT_AFTER = 3 * SECOND
_TAKEOFF_RETRIES = SECOND  # a take-off that arrived later would surprise
_STATES: dict[int, AirframeState] = {
    FlyingState.LANDED: AirframeState.LANDED,
    FlyingState.USER_TAKEOFF: AirframeState.TAKING_OFF,
    FlyingState.MOTOR_RAMPING: AirframeState.TAKING_OFF,
    FlyingState.TAKING_OFF: AirframeState.TAKING_OFF,
    FlyingState.HOVERING: AirframeState.FLYING,
    FlyingState.FLYING: AirframeState.FLYING,
    FlyingState.LANDING: AirframeState.LANDING,
    FlyingState.EMERGENCY: AirframeState.EMERGENCY,
    FlyingState.EMERGENCY_LANDING: AirframeState.EMERGENCY,
}


class Bebop(Airframe):
    def __init__(self, profile: Profile, address: str, video_relay: str) -> None:
        super().__init__(rate_hz=40)
        self._profile = profile
        self._host, port = parse_address(address)
        self._ports = self._control, self._video, _ = Port(), Port(), Port()  # the third takes RTCP, unread
        self._handshake = Handshake((self._host, port), *self._ports)
        self._relay = VideoRelay(video_relay)
        self._frames = FrameAssembler()
        self._telemetry = Telemetry(profile.video.delay_s)
        self._tilt = TiltController(profile.tilt)
        limits = profile.tilt.max_deg, profile.bebop.max_climb_rate, profile.bebop.max_yaw_rate_deg
        self._asked = dict(zip(LIMITS, limits, strict=True))
        self._reports: dict[Message, Any] = {}
        self._link: Link | None = None
        self._opened_at: int | None = None
        self._heard_at: int | None = None
        self._count = 0

    def cut_motors(self, now: int) -> None:
        self._session().cancel(Buffer.COMMANDS, Message.TAKE_OFF.encode())
        self._session().deliver(now, Buffer.EMERGENCY, Message.EMERGENCY.encode(), urgent=True)

    def close(self, now: int) -> None:
        for _ in range(3):  # nothing will follow to make up for a lost one
            super().close(now)
        self._handshake.close()
        self._relay.close()
        for port in self._ports:
            port.socket.close()

    def descriptors(self) -> list[int]:
        return [self._control.socket.fileno(), self._video.socket.fileno()]

    def details(self) -> dict[str, object]:
        return {
            **{event.name.lower().removesuffix("_changed"): self._reports.get(event) for event in LIMITS.values()},
            "wifi_dbm": self._reports.get(Message.WIFI_SIGNAL_CHANGED),
            "video_packets_lost": self._frames.lost,
            "video_delay_ms": self._telemetry.video_delay // 1_000_000 if self._telemetry.delay_is_measured else None,
        }

    def problem(self, now: int) -> str:
        if self._link is None or not within(now, self._heard_at, _SILENCE):
            return f"no Bebop at {self._host} ({self._handshake.failure}): join its Wi-Fi network and check --address"
        if self.state == AirframeState.DISCONNECTED or self._link.is_waiting(Buffer.COMMANDS):
            return "the Bebop has not yet taken its settings and reported its state: wait, or move closer"
        if self._reports.get(Message.VIDEO_STABILIZATION_CHANGED, UNSTABILISED) != UNSTABILISED:
            return "the Bebop's picture is still stabilised, unlike the models' training: restart the drone"
        return ""

    def _receive(self, now: int) -> None:
        alive = within(now, self._heard_at, _RECONNECT_AFTER) or within(now, self._opened_at, _RECONNECT_AFTER)
        # The old session stays in use until a new one is granted, since it may only be out of range.
        if not alive and (port := self._handshake.step(now)):
            self._open_session(now, lambda datagram: self._control.send(datagram, (self._host, port)))
        for datagram in self._control.read(self._host):
            for buffer, payload in self._link.receive(datagram) if self._link else ():
                self._take(now, buffer, payload)
        for packet in self._video.read(self._host):
            for frame in self._frames.add(packet):
                self._relay.send(self._telemetry.frame(now, frame), frame.data)
        for measured in self._telemetry.odometry(now):
            self._tilt.observe(measured)
            self.odometry.append(measured)
        if self._link is not None:
            if not within(now, self._takeoff_at, _TAKEOFF_RETRIES):
                self._link.cancel(Buffer.COMMANDS, Message.TAKE_OFF.encode())
            self._link.retry(now)

    def _open_session(self, now: int, transmit: Callable[[bytes], None]) -> None:
        self._link, self._opened_at = Link(transmit), now
        self._reports.pop(Message.FLYING_STATE_CHANGED, None)
        for payload in (
            *(setting.encode(value) for setting, value in self._asked.items()),
            Message.BANKED_TURN.encode(0),
            Message.VIDEO_STABILIZATION.encode(UNSTABILISED),
            Message.CAMERA_ORIENTATION.encode(-self._profile.camera.pitch_deg, 0),
            Message.VIDEO_RESOLUTIONS.encode(0),
            Message.VIDEO_FRAMERATE.encode(2),
            Message.VIDEO_STREAM_MODE.encode(0),
            Message.VIDEO_ENABLE.encode(1),
            Message.ALL_SETTINGS.encode(),
            Message.ALL_STATES.encode(),
        ):
            self._link.deliver(now, Buffer.COMMANDS, payload)

    def _take(self, now: int, buffer: int, payload: bytes) -> None:
        if buffer == Buffer.PING:
            self._heard_at = now
            self._telemetry.ping(now, payload)
        message, values = decode(payload)
        if buffer not in (Buffer.EVENTS, Buffer.TELEMETRY) or message is None or not values:
            return
        self._heard_at = now
        self._telemetry.event(now, message, values)
        if message == Message.BATTERY_CHANGED and values[0] <= 100:
            self.battery = values[0] / 100
        if message == Message.FLYING_STATE_CHANGED and values[0] not in _STATES:
            return
        if message not in LIMITS.values() or 0.1 <= values[0] <= values[2] <= 1000:
            self._reports[message] = values[0]

    def _reported(self, now: int) -> AirframeState:
        if not within(now, self._heard_at, _SILENCE) or Message.FLYING_STATE_CHANGED not in self._reports:
            return AirframeState.DISCONNECTED
        return _STATES[self._reports[Message.FLYING_STATE_CHANGED]]

    def _send(self, now: int, command: Command) -> None:
        if self._link is None:
            return
        # With the flag clear the drone brakes and holds its place by itself.
        forward, left = self._tilt.steer(now, command) if command.vx or command.vy else LEVEL
        right, ahead = (self._percent(math.degrees(tilt), Message.MAX_TILT) for tilt in (-left, forward))
        clockwise = self._percent(-math.degrees(command.yaw_rate), Message.MAX_ROTATION_SPEED)
        up = self._percent(command.vz, Message.MAX_VERTICAL_SPEED)
        self._count += 1
        tag = self._count % 256 << 24 | now // 1_000_000 % 2**24
        pcmd = Message.PCMD.encode((forward, left) != LEVEL, right, ahead, clockwise, up, tag)
        self._link.send(Buffer.PILOTING, pcmd)

    def _percent(self, value: float, limit: Message) -> int:
        """Of the limit that the drone reports, which need not be the one asked for."""
        asked = self._asked[limit]
        share = max(-asked, min(asked, value)) / self._reports.get(LIMITS[limit], asked)
        return max(-100, min(100, round(100 * share)))

    def _takeoff(self, now: int) -> None:
        self._session().deliver(now, Buffer.COMMANDS, Message.TAKE_OFF.encode())

    def _land(self, now: int) -> None:
        self._session().cancel(Buffer.COMMANDS, Message.TAKE_OFF.encode())
        self._session().deliver(now, Buffer.COMMANDS, Message.LANDING.encode(), urgent=True)

    def _session(self) -> Link:
        if self._link is None:
            raise GatepilotError(f"no Bebop has answered at {self._host}")
        return self._link
