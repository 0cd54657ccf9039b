"""The M100 as an airframe. It asks for control only on `takeoff` and `take_control`."""

import math
from collections.abc import Callable

from gatepilot_bridge.airframe import LANDING_REPEAT, Airframe, within
from gatepilot_bridge.m100 import messages
from gatepilot_bridge.m100.activation import Activation
from gatepilot_bridge.m100.credentials import Credentials
from gatepilot_bridge.m100.link import SerialLink
from gatepilot_bridge.m100.messages import FlightStatus
from gatepilot_bridge.m100.telemetry import GOOD_GPS, Telemetry
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.tilt import LEVEL, TiltController
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import Command, DroneState

_LONGEST_TAKEOFF = 12 * SECOND
_POLL = nanoseconds(0.2)
_HANDOVER_HEIGHT = 1.0  # without GPS its own landing drifts, so the descent is flown down to here
_STATES: dict[int, AirframeState] = {
    FlightStatus.STANDBY: AirframeState.LANDED,
    FlightStatus.TAKING_OFF: AirframeState.TAKING_OFF,
    FlightStatus.IN_AIR: AirframeState.FLYING,
    FlightStatus.LANDING: AirframeState.LANDING,
    FlightStatus.LANDED: AirframeState.LANDING,  # for two seconds more, while the motors stop
}


def _clip(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


class M100(Airframe):
    def __init__(self, profile: Profile, device: str, credentials: Credentials) -> None:
        super().__init__(rate_hz=50)
        self._profile, self._device = profile, device
        self._link = SerialLink(device, profile.m100.baud, credentials.key)
        self._activation = Activation(self._link, credentials.app_id)
        self._telemetry = Telemetry()
        self._tilt = TiltController(profile.tilt) if profile.odometry else None
        self._measured: DroneState | None = None
        self._in_control = False
        self._refusal = ""
        self._now = self._task_number = 0
        self._climbing_since: int | None = None
        self._polled_at: int | None = None
        self._land_sent_at: int | None = None

    def observe(self, measured: DroneState) -> DroneState:
        self._measured = super().observe(measured)
        if self._tilt is not None:
            self._tilt.observe(measured)
        return self._measured

    def take_control(self, now: int) -> None:
        if problem := self.problem(now):
            raise GatepilotError(problem)
        if self.state != AirframeState.OVERRIDDEN:
            raise GatepilotError(f"the drone is {self.state}, not in the air under its remote control")
        self._set_control(True)

    def close(self, now: int) -> None:
        super().close(now)
        if self._in_control and self.state != AirframeState.LANDING:
            for _ in range(2):  # so that the sticks work again; the drone refuses the first request by design
                self._link.request(now, messages.SET_CONTROL + b"\0", lambda *_: None)
        self._link.close()

    def descriptors(self) -> list[int]:
        return [] if self._link.descriptor is None else [self._link.descriptor]

    def details(self) -> dict[str, object]:
        return {
            "mode": "tilt" if self._tilt else "velocity",
            "gps_health": self._telemetry.gps_health,
            "in_control": self._in_control,
            "bytes_dropped": self._link.codec.bytes_dropped,
            "last_refusal": self._refusal or None,
        }

    def problem(self, now: int) -> str:
        if self._link.failure:
            return f"cannot use {self._device} ({self._link.failure}): check the cable, --address and the dialout group"
        if not (self._activation.done and self._telemetry.is_live(now)):
            return self._activation.failure or (
                f"no M100 answers on {self._device}: power it up, and in DJI Assistant enable API control "
                f"and set the baud rate to {self._profile.m100.baud}"
            )
        if not self._telemetry.in_f_mode:
            return "the remote control's mode switch is not at F: move it there"
        if self._profile.odometry and not self._has_odometry(now):
            return f"no odometry on {self._profile.odometry.topic}: start the tracking camera's driver"
        if not self._tilt and not (self._telemetry.has_velocity and self._telemetry.gps_health > GOOD_GPS):
            return f"GPS health is {self._telemetry.gps_health} of 5: wait for 4, or indoors use the m100_t265 profile"
        return ""

    def _receive(self, now: int) -> None:
        self._now, telemetry = now, self._telemetry
        for data in self._link.receive(now):
            if data.startswith(messages.FLIGHT_DATA) and (measured := telemetry.add(now, data)) and not self._tilt:
                self.odometry.append(self.observe(measured))
            if data.startswith(messages.CONTROL_LOST) or not telemetry.in_f_mode:
                self._lose_control()
        if telemetry.app_in_control and self.state == AirframeState.FLYING:
            self._lose_control()
        if telemetry.battery is not None:
            self.battery = telemetry.battery / 100
        if not (self._activation.done and telemetry.is_live(now)):  # after a silence it may have restarted
            self._activation.step(now)
        if self._in_control and self.state == AirframeState.LANDED:
            self._lose_control()
            self._set_control(False)
        if within(now, self._climbing_since, _LONGEST_TAKEOFF) and not within(now, self._polled_at, _POLL):
            self._polled_at = now
            self._link.request(now, messages.TASK_RESULT + bytes([self._task_number]), self._on_takeoff_result)

    def _reported(self, now: int) -> AirframeState:
        if not (self._activation.done and self._telemetry.is_live(now)):
            return AirframeState.DISCONNECTED
        state = _STATES.get(self._telemetry.status, AirframeState.DISCONNECTED)
        if state not in (AirframeState.LANDED, AirframeState.DISCONNECTED) and not self._in_control:
            return AirframeState.OVERRIDDEN
        if state == AirframeState.FLYING and within(now, self._climbing_since, _LONGEST_TAKEOFF):
            return AirframeState.TAKING_OFF  # the status reads "in air" as soon as the feet are off the ground
        return state

    def _send(self, now: int, command: Command) -> None:
        climbing = within(now, self._climbing_since, _LONGEST_TAKEOFF)
        on_task = climbing or within(now, self._land_sent_at, 2 * LANDING_REPEAT)
        if not self._in_control or self._telemetry.status != FlightStatus.IN_AIR or on_task:
            return
        if self._tilt is None and self._telemetry.has_velocity:
            share = messages.MAX_SPEED / max(math.hypot(command.vx, command.vy), messages.MAX_SPEED)
            mode, x, y = messages.VELOCITY_MODE, share * command.vx, share * -command.vy
        else:
            forward, left = self._tilt.steer(now, command) if self._tilt else LEVEL
            x, y = (_clip(-math.degrees(tilt), messages.MAX_TILT_DEG) for tilt in (left, forward))
            mode = messages.TILT_MODE
        up = _clip(command.vz, messages.MAX_CLIMB_RATE)
        clockwise = _clip(-math.degrees(command.yaw_rate), messages.MAX_YAW_RATE_DEG)
        self._link.send(messages.MOVE + messages.MOVEMENT.pack(mode, x, y, up, clockwise))

    def _takeoff(self, now: int) -> None:
        self._refusal = ""
        self._set_control(True, then=lambda: self._start_task(messages.TAKE_OFF))

    def _land(self, now: int) -> None:
        if not self._activation.done:
            raise GatepilotError(self.problem(now))
        self._link.cancel(messages.SET_CONTROL)  # and with it a take-off that has not begun
        self._climbing_since = None
        high = self._measured is not None and self._has_odometry(now) and self._measured.position[2] > _HANDOVER_HEIGHT
        if self._in_control and not (self._tilt and high):
            self._land_sent_at = now
            self._start_task(messages.LAND)

    def _on_ground(self) -> bool:
        return self._telemetry.status == FlightStatus.STANDBY

    def _has_odometry(self, now: int) -> bool:
        return self._measured is not None and within(now, self._measured.stamp_ns, SECOND)

    def _lose_control(self) -> None:
        self._in_control, self._climbing_since, self._land_sent_at = False, None, None
        self._link.cancel(messages.SET_CONTROL)
        self._link.cancel(messages.TASK)

    def _set_control(self, wanted: bool, then: Callable[[], None] = lambda: None, asks_left: int = 4) -> None:
        def on_answer(code: int, _: bytes) -> None:
            if code in (messages.OBTAINING, messages.RELEASING) and asks_left:  # it has to be asked twice
                self._set_control(wanted, then, asks_left - 1)
            elif wanted and code == messages.OBTAINED:
                self._in_control = True
                then()
            elif wanted:
                self._refusal, self._takeoff_at = f"control, with code {code:#06x}", None

        self._link.request(self._now, messages.SET_CONTROL + bytes([wanted]), on_answer)

    def _start_task(self, task: int) -> None:
        def on_answer(code: int, _: bytes) -> None:
            if code != messages.TASK_STARTED:
                self._refusal = f"{'take-off' if task == messages.TAKE_OFF else 'landing'}, with code {code:#06x}"
                self._takeoff_at = self._climbing_since = self._land_sent_at = None

        self._task_number = (self._task_number + 1) % 256
        self._climbing_since = self._polled_at = self._now if task == messages.TAKE_OFF else None
        self._link.request(self._now, messages.TASK + bytes([self._task_number, task]), on_answer)

    def _on_takeoff_result(self, code: int, _: bytes) -> None:
        if code != messages.TASK_RUNNING and not self._link.is_waiting(messages.TASK):
            self._climbing_since = None
