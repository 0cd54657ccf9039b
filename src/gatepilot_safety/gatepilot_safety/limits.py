"""Everything that the safety filter can be told. The defaults suit a first indoor flight."""

from typing import Any, Self

from pydantic import Field, model_validator

from gatepilot_core.parameters import Parameters


def _rate(default: float, description: str) -> Any:
    return Field(default, ge=0.01, le=10_000, description=description)


def _seconds(default: float, description: str) -> Any:
    return Field(default, ge=0.05, le=3600, description=description)


def _place(default: float, description: str) -> Any:
    return Field(default, ge=-100_000, le=100_000, description=description)


class AxisLimits(Parameters):
    """Metres and seconds, or radians and seconds for the yaw rate."""

    min: float = Field(-1.0, ge=-100, le=0, description="Fastest backward, right, down or clockwise.")
    max: float = Field(1.0, ge=0, le=100, description="Fastest forward, left, up or anticlockwise.")
    acceleration: float = _rate(2.0, "While gaining speed, in either direction.")
    deceleration: float = _rate(3.0, "While losing speed.")
    jerk: float = _rate(20.0, "Change of acceleration.")
    deadband: float = Field(0.0, ge=0, le=1, description="A smaller command counts as zero.")


class Smoothing(Parameters):
    time: float = Field(0.05, ge=0, le=1, description="Time constant for small changes of the policy's command, s.")
    jitter: float = _rate(0.2, "Changes well above this size pass without that lag, m/s and rad/s.")
    keep_direction: bool = Field(True, description="Change all axes in step, at the pace of the slowest.")


class Fence(Parameters):
    """In the odometry's frame. The drone stays inside both the circle and the walls."""

    floor: float = _place(0.5, "Lowest height above take-off, m.")
    ceiling: float = _place(3.5, "Greatest height above take-off, m.")
    radius: float = Field(22.0, ge=0.5, le=100_000, description="Of the circle, m.")
    centre_x: float = _place(0.0, "Of the circle, m.")
    centre_y: float = _place(0.0, "Of the circle, m.")
    min_x: float = _place(-100_000.0, "A wall, m.")
    max_x: float = _place(100_000.0, "A wall, m.")
    min_y: float = _place(-100_000.0, "A wall, m.")
    max_y: float = _place(100_000.0, "A wall, m.")

    @model_validator(mode="after")
    def _check_there_is_room(self) -> Self:
        for low, high in (("floor", "ceiling"), ("min_x", "max_x"), ("min_y", "max_y")):
            if getattr(self, low) >= getattr(self, high):
                raise ValueError(f"'{low}' should be less than '{high}'")
        return self


class Response(Parameters):
    """How sluggishly the airframe follows a command, at worst. The fence's braking distance comes from it."""

    delay: float = Field(0.2, ge=0, le=2, description="From a command to the start of its effect, s.")
    lag: float = Field(0.6, ge=0, le=5, description="Time constant of the horizontal velocity, s.")
    climb_lag: float = Field(0.5, ge=0, le=5, description="Time constant of the vertical velocity, s.")
    braking: float = _rate(1.5, "The deceleration that the airframe can always give, m/s².")


class Faults(Parameters):
    frame_timeout: float = _seconds(0.16, "Longest wait for the command from a new frame, s.")
    odometry_timeout: float = _seconds(1.0, "Longest wait for new odometry, s.")
    max_delay: float = Field(0.5, ge=0.01, le=5, description="Greatest age of a frame or odometry on arrival, s.")
    odometry_jump: float = _rate(0.5, "Greatest move that the measured velocity does not explain, m.")
    gate_timeout: float = _seconds(10.0, "Longest flight with no gate seen, s.")
    battery_low: float = Field(0.2, ge=0, le=1, description="Charge below which the drone holds.")
    battery_empty: float = Field(0.1, ge=0, le=1, description="Charge below which it lands at once.")
    resume_within: float = Field(1.0, ge=0, le=60, description="A longer fault needs engaging again, s.")
    land_after: float = Field(10.0, ge=0, le=86_400, description="A longer fault lands the drone, s.")
    landing_speed: float = _rate(0.5, "Descent while the airframe is not landing by itself, m/s.")

    @model_validator(mode="after")
    def _check_the_order(self) -> Self:
        for low, high in (("battery_empty", "battery_low"), ("resume_within", "land_after")):
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"'{low}' should not exceed '{high}'")
        return self


class Sticks(Parameters):
    """The defaults are mode 2 on an Xbox or PlayStation pad, as ROS's joy_node numbers it."""

    forward_axis: int = Field(4, ge=0, description="Index in Joy.axes.")
    left_axis: int = Field(3, ge=0, description="Index in Joy.axes.")
    up_axis: int = Field(1, ge=0, description="Index in Joy.axes.")
    yaw_axis: int = Field(0, ge=0, description="Index in Joy.axes.")
    dead_zone: float = Field(0.15, ge=0.01, le=0.9, description="A stick this near its centre is at rest.")
    speed: float = _rate(1.0, "At full stick, m/s.")
    yaw_rate: float = _rate(1.0, "At full stick, rad/s.")
    timeout: float = _seconds(0.5, "How long a teleop or Joy message holds, s.")
    dead_man_button: int = Field(-1, ge=-1, description="Index in Joy.buttons to hold while engaged; -1 for none.")


class Limits(Parameters):
    speed: float = _rate(1.5, "Of vx, vy and vz together, m/s.")
    vx: AxisLimits = AxisLimits(min=-1.0, max=1.5)
    vy: AxisLimits = AxisLimits(min=-1.0, max=1.0)
    vz: AxisLimits = AxisLimits(min=-0.7, max=0.7)
    yaw_rate: AxisLimits = AxisLimits(min=-1.0, max=1.0, acceleration=4.0, deceleration=6.0, jerk=40.0)
    smoothing: Smoothing = Smoothing()
    fence: Fence = Fence()
    response: Response = Response()
    faults: Faults = Faults()
    sticks: Sticks = Sticks()

    @model_validator(mode="before")
    @classmethod
    def _complete_each_axis(cls, values: Any) -> Any:
        """What a file leaves out of an axis comes from that axis's defaults, not from the class that all share."""
        if not isinstance(values, dict):
            return values
        return values | {
            name: cls.model_fields[name].default.model_dump() | values[name]
            for name in ("vx", "vy", "vz", "yaw_rate")
            if isinstance(values.get(name), dict)
        }

    @model_validator(mode="after")
    def _check_it_can_land(self) -> Self:
        if min(self.faults.landing_speed, -self.vz.min) <= self.vz.deadband:
            raise ValueError("'vz.min' and 'vz.deadband' should allow a descent, or the drone could not land")
        return self

    def axes(self) -> tuple[AxisLimits, AxisLimits, AxisLimits, AxisLimits]:
        """In the order of a Command."""
        return self.vx, self.vy, self.vz, self.yaw_rate
