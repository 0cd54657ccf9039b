"""A drone behind a ROS driver, as an airframe."""

import cmath
import contextlib
import math
from typing import Any, Protocol

import numpy as np

from gatepilot_bridge.airframe import Airframe, within
from gatepilot_bridge.odometry import DeadReckoning, to_world
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.tilt import LEVEL, TiltController
from gatepilot_bridge.topics.fields import get_field
from gatepilot_bridge.topics.inferred_state import InferredState
from gatepilot_bridge.topics.settings import Action, Reading, StateRule, TopicSettings
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import HOVER, Command, DroneState

_SILENCE = SECOND
_LINGER = 3 * SECOND  # zeros go on this long after the last command, for drivers that repeat what they last heard


class Driver(Protocol):
    has_state: bool  # whether its status topics can be read here

    def send(self, values: dict[str, float]) -> None: ...

    def perform(self, actions: tuple[Action, ...]) -> None: ...


class TopicAirframe(Airframe):
    def __init__(self, profile: Profile, settings: TopicSettings, driver: Driver) -> None:
        super().__init__(settings.command.rate_hz)
        self._profile, self._settings, self._driver = profile, settings, driver
        self._outputs = settings.command.outputs()
        self._tilt = TiltController(profile.tilt) if settings.command.mode == "tilt" else None
        self._inferred = None if driver.has_state else InferredState()
        self._statuses: dict[str, Any] = {}
        self._readings: dict[str, tuple[int, list[float]]] = {}
        self._reckoning = DeadReckoning(keep_axes=settings.command.frame == "world")
        self._measured: DroneState | None = None
        self._steered_at: int | None = None

    def observe(self, measured: DroneState) -> DroneState:
        self._measured = super().observe(measured)
        if self._inferred is not None:
            self._inferred.observe(self._measured, landing=self._land_at is not None)
        if self._tilt is not None:
            self._tilt.observe(measured)
        return self._measured

    def on_status(self, topic: str, message: Any) -> None:
        self._statuses[topic] = message

    def on_reading(self, now: int, name: str, reading: Reading, message: Any) -> None:
        scales = reading.scales or (1.0,) * len(reading.fields)
        with contextlib.suppress(IndexError):
            values = [float(get_field(message, path)) * k for path, k in zip(reading.fields, scales, strict=True)]
            self._readings[name] = now, values
            if name == "battery":
                self.battery = values[0] if 0 <= values[0] <= 1.001 else math.nan
            elif name == "velocity":
                self._reckon(now, np.array(values))

    def cut_motors(self, now: int) -> None:
        if not self._settings.cut_motors:
            raise GatepilotError("the profile has no topics.cut_motors")
        self._driver.perform(self._settings.cut_motors)

    def problem(self, now: int) -> str:
        if not self._has_odometry(now):
            telemetry = self._settings.telemetry
            source = telemetry.velocity if telemetry else self._profile.odometry
            return f"no odometry from {source and source.topic}: start the driver, in the namespace that this names"
        if self._settings.state and self._reported(now) == AirframeState.DISCONNECTED:
            return f"{self._settings.state.topic} does not report a connected drone: check the driver's link to it"
        return ""

    def _reckon(self, now: int, velocity: np.ndarray) -> None:
        fresh = {name: values for name, (at, values) in self._readings.items() if within(now, at, _SILENCE)}
        if self._settings.telemetry and "attitude" in fresh and "height" in fresh:
            angles = fresh["attitude"]
            attitude = Attitude(*angles) if len(angles) == 3 else Attitude.from_quaternion(*angles)
            if np.isfinite([*attitude, *velocity]).all():
                velocity = to_world(self._settings.telemetry.velocity_frame, attitude) @ velocity
                if measured := self._reckoning.add(now, attitude, velocity, fresh["height"][0]):
                    self.odometry.append(self.observe(measured))

    def _receive(self, now: int) -> None:
        """Messages are handed in as they come."""

    def _has_odometry(self, now: int) -> bool:
        return self._measured is not None and within(now, self._measured.stamp_ns, _SILENCE)

    def _reported(self, now: int) -> AirframeState:
        return self._status() if self._has_odometry(now) else AirframeState.DISCONNECTED

    def _status(self) -> AirframeState:
        if self._inferred is not None:
            return self._inferred.state
        settings = self._settings.state
        if settings is None or settings.topic not in self._statuses:
            return AirframeState.DISCONNECTED
        fitting = (
            rule for rule in settings.rules if self._fits(rule, self._statuses.get(rule.topic or settings.topic))
        )
        return next((rule.state for rule in fitting), AirframeState.OVERRIDDEN)

    @staticmethod
    def _fits(rule: StateRule, message: Any) -> bool:
        with contextlib.suppress(IndexError):
            return message is not None and all(get_field(message, path) == value for path, value in rule.when.items())
        return False

    def _on_ground(self) -> bool:
        return self._inferred.just_landed if self._inferred else self._status() == AirframeState.LANDED

    def _send(self, now: int, command: Command) -> None:
        status = self._status()  # which outlasts the odometry, so a drone that has lost it is still told to hover
        if status == AirframeState.FLYING:
            self._steered_at = now
            values = self._values(now, command)
        elif self._settings.command.while_landed or within(now, self._steered_at, _LINGER):
            values = HOVER
        else:
            return
        outputs = {
            output.field: value * output.scale + 0.0 for output, value in zip(self._outputs, values, strict=True)
        }
        if limit := self._settings.command.limit:
            # Velocities shrink together, so that the path keeps its shape.
            share = 1.0 if self._tilt else limit / max(limit, *map(abs, outputs.values()))
            outputs = {field: max(-limit, min(limit, value * share)) for field, value in outputs.items()}
        self._driver.send(outputs | self._settings.command.constants)

    def _values(self, now: int, command: Command) -> Command:
        settings, level = self._settings.command, complex(command.vx, command.vy)
        if self._tilt is not None:
            level = complex(*(LEVEL if settings.holds_position and not level else self._tilt.steer(now, command)))
        if settings.frame == "world" and self._measured is not None:
            age = min(now - self._measured.stamp_ns, _SILENCE) / SECOND
            level *= cmath.rect(1, self._measured.attitude.yaw + command.yaw_rate * age)
        return command._replace(vx=level.real, vy=level.imag)

    def _takeoff(self, now: int) -> None:
        if not self._settings.takeoff:
            raise GatepilotError("the profile has no topics.takeoff: take off with the drone's own remote control")
        self._driver.perform(self._settings.takeoff)

    def _land(self, now: int) -> None:
        try:
            self._driver.perform(self._settings.land)
        except GatepilotError:  # a drone that is there to be steered is flown down instead
            if self.state == AirframeState.DISCONNECTED:
                raise
