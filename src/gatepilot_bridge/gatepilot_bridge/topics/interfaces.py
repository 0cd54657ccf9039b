"""The ROS types that a profile names, loaded and checked against the fields that it uses."""

from collections.abc import Iterable, Iterator
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message

from gatepilot_bridge.topics.fields import MissingPackage, get_field, load_type, set_field
from gatepilot_bridge.topics.settings import Action, Reading, TopicSettings
from gatepilot_core.errors import GatepilotError

COMMAND_TYPES = {"Twist": "geometry_msgs/Twist", "TwistStamped": "geometry_msgs/TwistStamped", "Joy": "sensor_msgs/Joy"}


def action_type(action: Action) -> Any:
    return load_type(action.type, "srv" if action.service else "msg")


def action_message(action: Action) -> Any:
    message = action_type(action).Request() if action.service else action_type(action)()
    for path, value in action.values.items():
        try:
            expected = type(get_field(message, path)) if not path[-1:].isdigit() else type(value)
            # rclpy's C code aborts the process on a field of the wrong type.
            if type(value) is not expected and (type(value), expected) != (int, float):
                raise TypeError
            set_field(message, path, value)
            sent = get_field(deserialize_message(serialize_message(message), type(message)), path)
            if type(value) is int and sent != value:  # out of range, and wrapped round
                raise ValueError
        except (AttributeError, AssertionError, IndexError, OverflowError, TypeError, ValueError):
            raise GatepilotError(f"{action.type} has no field '{path}' that can be {value!r}") from None
    return message


def readings(settings: TopicSettings) -> dict[str, Reading]:
    found = {name: getattr(settings.telemetry, name, None) for name in ("attitude", "velocity", "height")}
    return {name: reading for name, reading in {**found, "battery": settings.battery}.items() if reading}


def rule_sources(settings: TopicSettings) -> Iterator[tuple[str, str, Iterable[str]]]:
    """For each state rule: its topic, that topic's type, and the fields that it looks at."""
    if state := settings.state:
        yield from ((rule.topic or state.topic, rule.type or state.type, rule.when) for rule in state.rules)


def check_interfaces(settings: TopicSettings) -> list[str]:
    """Refuses a wrong type or field. Returns what is lacking, for the parts that a flight can do without."""
    lacking = []
    read = [(name, reading.type, reading.fields) for name, reading in readings(settings).items()]
    for part, kind, paths in [*read, *(("state", kind, paths) for _, kind, paths in rule_sources(settings))]:
        try:
            _check_fields(kind, paths, numbers=part != "state")
        except MissingPackage as error:
            if part not in ("state", "battery"):
                raise
            lacking.append(f"{part}: {error}")
    for part in ("takeoff", "land", "cut_motors"):
        try:
            for action in getattr(settings, part):
                action_message(action)
        except MissingPackage as error:
            lacking.append(f"{part}: {error}")
    return list(dict.fromkeys(lacking))


def _check_fields(kind: str, paths: Iterable[str], numbers: bool) -> None:
    message = load_type(kind)()
    for path in paths:
        try:
            value = get_field(message, path)
            if numbers:
                float(value)
        except IndexError:  # an array is empty until a message fills it
            continue
        except (AttributeError, TypeError, ValueError):
            raise GatepilotError(f"{kind} has no {'number' if numbers else 'field'} '{path}'") from None
