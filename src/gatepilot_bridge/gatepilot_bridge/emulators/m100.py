"""An M100 on a pseudo-terminal.

What the real one does when movement commands stop is not known, so this one keeps the last for a second.
"""

import contextlib
import math
import os
import tty

from gatepilot_bridge.airframe import within
from gatepilot_bridge.emulators.vehicle import Ticker, Vehicle
from gatepilot_bridge.m100 import messages
from gatepilot_bridge.m100.frames import Codec, Frame
from gatepilot_bridge.m100.messages import FlightStatus
from gatepilot_bridge.m100.telemetry import GOOD_GPS
from gatepilot_bridge.odometry import flipped
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.state import Command

_NOT_ACTIVATED = 0xFF01
_STATUSES = {
    AirframeState.LANDED: FlightStatus.STANDBY,
    AirframeState.TAKING_OFF: FlightStatus.TAKING_OFF,
    AirframeState.FLYING: FlightStatus.IN_AIR,
    AirframeState.LANDING: FlightStatus.LANDING,
    AirframeState.EMERGENCY: FlightStatus.STANDBY,
}


class M100Emulator:
    def __init__(self, vehicle: Vehicle, gps_health: int = 5, key: bytes | None = None) -> None:
        self.vehicle, self.gps_health, self.battery = vehicle, gps_health, 95
        self.mode_switch = messages.MODE_F
        self.version = b"SDK-v1.0 BETA M100-03.01.01.00"
        self.activation_code = 0
        self.activated = self.onboard_in_control = False
        self.movement = (messages.VELOCITY_MODE, 0.0, 0.0, 0.0, 0.0)
        self.descriptor, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        os.set_blocking(self.descriptor, False)
        self.address = os.ttyname(self._far_end)
        self._codec = Codec(key)
        self._answers: dict[int, Frame] = {}
        self._tickers: dict[str, Ticker] = {}
        self._asked_once: bytes | None = None
        self._now: int | None = None
        self._moved_at: int | None = None
        self._sequence = self._task_number = 0

    def step(self, now: int) -> None:
        if self._now is not None and now > self._now:
            self._fly(now, (now - self._now) / SECOND)
        self._now = now
        if self.onboard_in_control and self.mode_switch != messages.MODE_F:
            self.onboard_in_control = False
            self._push(messages.CONTROL_LOST + b"\x04")
        with contextlib.suppress(BlockingIOError):
            for frame in self._codec.decode(os.read(self.descriptor, 4096)):
                self._take(frame)
        if due := [name for name, ticker in self._tickers.items() if ticker.is_due(now)]:
            items = self._flight_data(now)
            self._push(messages.encode_flight_data({name: items[name] for name in due if name in items}))

    def transmit(self, data: bytes) -> None:
        with contextlib.suppress(BlockingIOError):  # nobody is reading
            os.write(self.descriptor, data)

    def close(self) -> None:
        os.close(self.descriptor)
        os.close(self._far_end)

    def _fly(self, now: int, dt: float) -> None:
        mode, x, y, up, clockwise = self.movement
        if not (self.onboard_in_control and within(now, self._moved_at, SECOND)):
            mode, x, y, up, clockwise = messages.VELOCITY_MODE, 0.0, 0.0, 0.0, 0.0
        yaw_rate = -math.radians(clockwise)
        if mode == messages.TILT_MODE:
            self.vehicle.advance_tilt(math.radians(x), -math.radians(y), up, yaw_rate, dt)
        elif mode | 1 == messages.VELOCITY_MODE and self.gps_health >= GOOD_GPS:
            self.vehicle.advance(Command(x, -y, up, yaw_rate), dt)
        else:
            self.vehicle.advance_tilt(0.0, 0.0, up, yaw_rate, dt)

    def _take(self, frame: Frame) -> None:
        answer = self._answers.get(frame.session)
        if frame.session < 2 or answer is None or answer.sequence != frame.sequence:
            code, more = self._obey(frame.data[:2], frame.data[2:]), b""
            if code is None or not frame.session:
                return
            if frame.data.startswith(messages.GET_VERSION):
                more = b"\x01\x02\x03\x04" + b"EMULATED01\0" + self.version.ljust(32, b"\0")  # CRC, serial, version
            answer = frame._replace(data=code.to_bytes(2, "little") + more, is_ack=True)
            self._answers[frame.session] = answer
        self.transmit(self._codec.encode(answer))

    def _obey(self, command: bytes, data: bytes) -> int | None:
        if command == messages.GET_VERSION:
            return 0 if self.activated else _NOT_ACTIVATED
        if command == messages.ACTIVATE:
            valid = len(data) == messages.ACTIVATION.size and messages.ACTIVATION.unpack(data)[2] == messages.FIRMWARE
            self.activated = valid and not self.activation_code
            return self.activation_code if valid else 8
        if command == messages.SET_RATES:
            rates = {name: code for name, code in zip(messages.ITEMS, data, strict=False) if 0 < code < 5}
            self._tickers = {name: Ticker(messages.RATES_HZ[code]) for name, code in rates.items()}
            return 0
        if not self.activated:
            return _NOT_ACTIVATED
        if command == messages.SET_CONTROL:
            return self._set_control(data)
        if command == messages.TASK and len(data) == 2:
            before, self._task_number = self.vehicle.airframe_state, data[0]
            if self.onboard_in_control and data[1] in (messages.TAKE_OFF, messages.LAND):
                self.vehicle.takeoff() if data[1] == messages.TAKE_OFF else self.vehicle.land()
            return messages.TASK_REFUSED if self.vehicle.airframe_state == before else messages.TASK_STARTED
        if command == messages.TASK_RESULT:
            busy = self.vehicle.airframe_state in (AirframeState.TAKING_OFF, AirframeState.LANDING)
            return 1 if data != bytes([self._task_number]) else messages.TASK_RUNNING if busy else messages.TASK_DONE
        if command == messages.MOVE and len(data) == messages.MOVEMENT.size:
            self.movement, self._moved_at = messages.MOVEMENT.unpack(data), self._now
        return None

    def _set_control(self, data: bytes) -> int:
        wanted = data == b"\x01"
        if self.mode_switch != messages.MODE_F:
            return messages.NOT_IN_F
        if self._asked_once != data:
            self._asked_once = data
            return messages.OBTAINING if wanted else messages.RELEASING
        self._asked_once, self.onboard_in_control = None, wanted
        return messages.OBTAINED if wanted else messages.RELEASED

    def _flight_data(self, now: int) -> dict[str, tuple[float, ...]]:
        measured = self.vehicle.odometry(now)
        x, y, z, w = flipped(measured.attitude).quaternion()
        north, west, up = measured.velocity.tolist()
        height, has_gps = float(measured.position[2]), self.gps_health >= GOOD_GPS
        status = _STATUSES[self.vehicle.airframe_state]
        return {
            "time": (now * messages.TICKS_A_SECOND // SECOND % 2**32, 0, 0),
            "quaternion": (w, x, y, z),
            "velocity": (north * has_gps, -west * has_gps, up, has_gps),
            "position": (0.0, 0.0, height, height, self.gps_health),
            "remote": (0, 0, 0, 0, self.mode_switch, -4545),
            "status": (FlightStatus.IN_AIR if status == FlightStatus.TAKING_OFF and height > 0.1 else status,),
            "battery": (self.battery,),
            "device": (0, messages.ONBOARD | 8 if self.onboard_in_control else messages.REMOTE_CONTROL),
        }

    def _push(self, data: bytes) -> None:
        self._sequence = (self._sequence + 1) % 2**16
        self.transmit(self._codec.encode(Frame(data, self._sequence)))
