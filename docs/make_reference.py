"""Writes reference.md from the real nodes, parameter classes and verbs. A test fails when the page is out of date."""

import importlib
import json
import pkgutil
import typing
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from gatepilot_bridge import wiring
from gatepilot_bridge.profile import Profile
from gatepilot_bringup import verbs
from gatepilot_bringup.console.node import ConsoleNode
from gatepilot_bringup.profiles import load_airframe
from gatepilot_bringup.stack.roles import ROLES
from gatepilot_bringup.stack.settings import StackSettings
from gatepilot_core.parameters import Parameters
from gatepilot_core.ros.context import ros_context
from gatepilot_inference.pilot import PilotSettings
from gatepilot_safety.limits import Limits
from gatepilot_sim.simulation import SimSettings

PAGE = Path(__file__).with_name("reference.md")
MEANINGS = {
    "camera/image_raw": "The camera's frames",
    "camera/image_raw/compressed": "The same as JPEG or PNG. If both are sent, the raw ones are used",
    "camera/camera_info": "Without it, the profile's field of view holds",
    "camera/health": "`ok`, `frozen`, `covered` or `blinded`",
    "odom": "z is the height above take-off; the twist is in the full body frame",
    "battery": "Optional with `external`",
    "airframe/state": "Such as `landed` or `flying`. Optional with `external`",
    "policy/cmd_vel": "One for each frame processed, with that frame's stamp, engaged or not",
    "policy/gate": "The next gate in `base_link`, x axis through it. Not sent when none is seen",
    "policy/decoded": "The picture that a VAE model believes it sees, while someone subscribes",
    "view/image": "The frame with the believed gate and the policy's command, while someone subscribes",
    "view/markers": "The drone, its path, the command and the gate, in `odom`, while someone subscribes",
    "teleop/cmd_vel": "The pilot's command, which outranks the policy",
    "joy": "The pilot's sticks, which outrank `teleop/cmd_vel`",
    "console/alive": "Sent by a console that engaged the policy. A second's silence ends that flight",
    "cmd_vel": "Answers each policy command with its stamp. Disengaged, it brakes and falls silent",
    "safety/state": "The state, and the reason for it",
    "sim/score": "JSON: gates passed, speed, latency, and how the flight ended",
    "/diagnostics": "Rates, times and bad frames. Nothing that stops the drone depends on it",
    "engage": "Hands the drone to the policy. Refused, with the reason, unless the inputs are live",
    "takeoff": "Asks the airframe to take off",
    "land": "Brakes, then lands",
    "stop": "Brakes and disengages",
    "airframe/takeoff": "Called by `takeoff`",
    "airframe/land": "Called by `land`",
    "airframe/cut_motors": "The drone falls",
}
NOT_LISTED = ("/parameter_events", "/rosout", "tf")  # the last exists only with a ROS install


def table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    heads = list(heads)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def interfaces() -> tuple[str, str]:
    """Needs a ROS context. The nodes are made in a namespace of their own, and never spun."""
    settings, options = StackSettings.resolve("sim", "cmvae", "cautious"), {"namespace": "reference"}
    nodes: list[Node] = [node for role in ("sim", "perception", "control") for node in ROLES[role](settings, options)]
    nodes += [*wiring.control_nodes(load_airframe("mavros"), None, **options), ConsoleNode(**options)]
    types, senders, takers, services = {}, defaultdict(list), defaultdict(list), defaultdict(list)
    for node in nodes:
        for ends, who in ((node.publishers, senders), (node.subscriptions, takers)):
            for end in ends:
                name = end.topic_name.removeprefix("/reference/")
                latched = end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
                types[name] = "latched " * latched + end.msg_type.__name__
                who[name].append(node.get_name())
        for service in node.services:
            if not service.srv_name.startswith(f"{node.get_name()}/") or service.srv_name in MEANINGS:
                types[service.srv_name] = service.srv_type.__name__
                services[service.srv_name].append(node.get_name())
        node.destroy_node()
    ours = {
        name for name in types if name not in NOT_LISTED and "mavros" not in name and "type_description" not in name
    }
    assert ours <= set(MEANINGS), f"say what these mean: {ours - set(MEANINGS)}"
    topics = (
        [f"`{name}`", types[name], ", ".join(senders[name]) or "yours", ", ".join(takers[name]), meaning]
        for name, meaning in MEANINGS.items()
        if name not in services
    )
    served = (
        [f"`{name}`", types[name], ", ".join(services[name]), MEANINGS[name]] for name in sorted(ours & set(services))
    )
    return table(("Topic", "Type", "From", "To", "Meaning"), topics), table(("Service", "Type", "From", "Job"), served)


def _within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in typing.get_args(annotation):
        yield from _within(part)


def parameters(kind: type[Parameters], prefix: str, seen: dict[type, str], given: Any = None) -> Iterator[list[str]]:
    """A group that comes again is given in one row."""
    for name, field in kind.model_fields.items():
        parts, dotted = list(_within(field.annotation)), prefix + name
        default = (
            getattr(given, name)
            if given
            else None
            if field.is_required()
            else field.get_default(call_default_factory=True)
        )
        group = next((part for part in parts if isinstance(part, type) and issubclass(part, Parameters)), None)
        choices = [
            f"`{choice}`"
            for part in parts
            if typing.get_origin(part) is typing.Literal
            for choice in typing.get_args(part)
        ]
        words = [field.description or "", f"One of {', '.join(choices)}." * bool(choices)]
        plain = default.model_dump(mode="json") if isinstance(default, Parameters) else default
        shown = "" if plain in (None, (), {}) else f"`{json.dumps(plain).replace(chr(34), '')}`"
        shown = "required" if field.is_required() and not given else shown
        if group in seen:
            words.append(f"As `{seen[group]}`.")
        elif group:
            seen[group] = dotted
            if field.description:
                yield [f"`{dotted}`", "" if plain else shown, field.description]
            yield from parameters(group, f"{dotted}.", seen, default if isinstance(default, group) else None)
            continue
        yield [f"`{dotted}`", shown, " ".join(filter(None, words))]


def reference() -> str:
    topics, services = interfaces()
    names = [found.name for found in pkgutil.iter_modules(verbs.__path__)]
    commands = ([f"`{name}`", str(importlib.import_module(f"{verbs.__name__}.{name}").__doc__)] for name in names)
    heads = "Parameter", "Default", "Meaning"
    pilot = [row for row in parameters(PilotSettings, "", {}) if "camera" not in row[0]]
    return f"""# Reference

Written from the code by `python docs/make_reference.py`.

## Verbs

`gatepilot VERB --help` lists a verb's flags.

{table(("Verb", "Job"), commands)}

## Topics

Names are relative to the drone's namespace, and all messages are standard. Units are SI and axes follow REP-103. A
command is vx, vy, vz and yaw rate in the level frame that turns with the heading: forward, left, up, anticlockwise.
With a real drone, the bridge and the camera stand where `sim` does.

{topics}

## Services

{services}

## Parameters

`gatepilot fly --set NAME=VALUE` changes any of them, with `limits.`, `airframe.` or `sim.` before those groups' names.

{table(heads, pilot)}

### Limits

The defaults are `cautious`. [race.yaml](../config/limits/race.yaml) holds what `race` changes.

{table(heads, parameters(Limits, "", {}))}

### Airframe profiles

{table(heads, parameters(Profile, "", {}))}

### The simulator

`demo`, `evaluate`, `simulate` and `emulate` take these with no prefix.

{table(heads, parameters(SimSettings, "", {}))}
"""


if __name__ == "__main__":
    with ros_context():
        PAGE.write_text(reference())
