"""The `topics` group of a profile."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gatepilot_core.airframe import AirframeState
from gatepilot_core.parameters import Parameters


def _matching(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"should be {example}")
        return text

    return AfterValidator(check)


TOPIC_PATTERN = r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*"
Topic = Annotated[str, _matching(TOPIC_PATTERN, "a ROS name such as drone/cmd_vel")]
Type = Annotated[str, _matching(r"\w+/(msg/|srv/)?\w+", "a ROS type such as std_msgs/Empty")]


class Output(Parameters):
    """One number of the command: the field that it goes in, and what it is multiplied by."""

    field: str = Field(description="A field of the message, such as linear.x or axes.2.")
    scale: float = Field(1.0, description="The driver's units to one of ours; negative turns the axis round.")


class CommandSettings(Parameters):
    topic: Topic = Field(description="The driver's command topic.")
    type: Literal["Twist", "TwistStamped", "Joy"] = Field(description="Its message.")
    mode: Literal["velocity", "tilt"] = Field("velocity", description="Whether x and y are m/s or radians of tilt.")
    frame: Literal["level", "world"] = Field("level", description="Whether x and y turn with the heading.")
    x: Output | None = Field(None, description="Forward speed or tilt; by default linear.x, or axes.0.")
    y: Output | None = Field(None, description="Leftward speed or tilt; by default linear.y, or axes.1.")
    z: Output | None = Field(None, description="Climb rate in m/s; by default linear.z, or axes.2.")
    yaw: Output | None = Field(None, description="Anticlockwise rad/s; by default angular.z, or axes.3.")
    limit: float | None = Field(None, gt=0, description="Full deflection after scaling, for stick units.")
    constants: dict[str, float] = Field({}, description="Fields that never change, such as a mode flag.")
    rate_hz: float = Field(50.0, ge=20, le=200, description="How often the command is sent.")
    holds_position: bool = Field(False, description="In tilt mode, the drone brakes by itself on zero tilt.")
    while_landed: bool = Field(False, description="Send zeros on the ground too, as PX4 needs before offboard mode.")

    def outputs(self) -> list[Output]:
        usual = ("linear.x", "linear.y", "linear.z", "angular.z")
        fields = [f"axes.{index}" for index in range(4)] if self.type == "Joy" else usual
        given = self.x, self.y, self.z, self.yaw
        return [output or Output(field=field) for output, field in zip(given, fields, strict=True)]

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        fields = [output.field for output in self.outputs()] + list(self.constants)
        pattern = r"axes\.[12]?\d" if self.type == "Joy" else r"(linear|angular)\.[xyz]"
        for field in fields:
            if not re.fullmatch(pattern, field):
                example = "axes.0" if self.type == "Joy" else "linear.x"
                raise ValueError(f"'{field}' is no field of a {self.type}, as {example} is")
            if fields.count(field) > 1:
                raise ValueError(f"'{field}' is written twice")
        if not all(output.scale for output in self.outputs()):
            raise ValueError("a scale of 0 would leave an axis without control")
        return self


class Action(Parameters):
    """One message published, or one service called."""

    topic: Topic | None = Field(None, description="The topic to publish on.")
    service: Topic | None = Field(None, description="Or the service to call.")
    type: Type = Field("std_msgs/Empty", description="The type of the message or service.")
    values: dict[str, Any] = Field({}, description="Fields of the message or request.")

    @model_validator(mode="after")
    def _check_one_target(self) -> Self:
        if (self.topic is None) == (self.service is None):
            raise ValueError("give either a topic or a service")
        return self

    @property
    def name(self) -> str:
        return self.service or self.topic or ""


class Reading(Parameters):
    """Numbers taken from any message."""

    topic: Topic = Field(description="The topic to read.")
    type: Type = Field(description="Its message.")
    fields: tuple[str, ...] = Field(min_length=1, description="The fields to take, such as vector.x.")
    scales: tuple[float, ...] = Field((), description="What each is multiplied by to give SI units and REP-103 signs.")

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if self.scales and len(self.scales) != len(self.fields):
            raise ValueError(f"{len(self.fields)} fields need as many scales, not {len(self.scales)}")
        return self


class TelemetrySettings(Parameters):
    """For a driver with no Odometry topic. Position is then the integral of velocity."""

    attitude: Reading = Field(description="Roll, pitch and yaw, or a quaternion's x, y, z and w.")
    velocity: Reading = Field(description="Velocity along x, y and z.")
    velocity_frame: Literal["body", "level", "world"] = Field("world", description="The frame of the velocity.")
    height: Reading = Field(description="Height above take-off.")

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        for name, counts in {"attitude": (3, 4), "velocity": (3,), "height": (1,)}.items():
            if len(getattr(self, name).fields) not in counts:
                raise ValueError(f"{name} needs {' or '.join(map(str, counts))} fields")
        return self


class StateRule(Parameters):
    when: dict[str, Any] = Field({}, description="Fields and the values that they must all have.")
    state: AirframeState = Field(description="The state that this means.")
    topic: Topic | None = Field(None, description="Another topic to look at, in place of the status topic.")
    type: Type | None = Field(None, description="Its message.")

    @model_validator(mode="after")
    def _check_type(self) -> Self:
        if (self.topic is None) != (self.type is None):
            raise ValueError("a topic and its type go together")
        return self


class StateSettings(Parameters):
    topic: Topic = Field(description="The driver's status topic.")
    type: Type = Field(description="Its message.")
    rules: tuple[StateRule, ...] = Field(min_length=1, description="The first that fits holds; none means overridden.")


class TopicSettings(Parameters):
    command: CommandSettings
    takeoff: tuple[Action, ...] = Field((), description="Actions, in order. With none, the pilot takes off.")
    land: tuple[Action, ...] = Field((), description="Actions, in order. With none, the bridge flies the descent.")
    cut_motors: tuple[Action, ...] = Field((), description="Actions, in order. With none, the call is refused.")
    state: StateSettings | None = Field(None, description="Without it, the state is judged from the height.")
    battery: Reading | None = Field(None, description="One field, scaled to 0..1.")
    telemetry: TelemetrySettings | None = None

    @model_validator(mode="after")
    def _check_one_type_to_a_name(self) -> Self:
        kinds: dict[str, str] = {self.command.topic: self.command.type}
        for action in (*self.takeoff, *self.land, *self.cut_motors):
            name, kind = action.name, action.type.rpartition("/")[2]
            if kinds.setdefault(name, kind) != kind:
                raise ValueError(f"'{name}' cannot be both a {kinds[name]} and a {kind}")
        return self
