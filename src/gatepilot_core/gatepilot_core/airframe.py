"""The words of the `airframe/state` topic, which a bridge sends and the safety node reads."""

from enum import StrEnum


class AirframeState(StrEnum):
    DISCONNECTED = "disconnected"
    LANDED = "landed"
    TAKING_OFF = "taking_off"
    FLYING = "flying"
    LANDING = "landing"
    OVERRIDDEN = "overridden"  # the drone's own remote control has it, and commands are ignored
    EMERGENCY = "emergency"
