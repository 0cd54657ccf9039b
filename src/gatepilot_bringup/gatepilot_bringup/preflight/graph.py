"""Whether the topics and services that a profile names are there, with types and QoS that match."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

from rclpy.duration import Infinite
from rclpy.node import Node
from rclpy.qos import LivelinessPolicy, QoSCompatibility, QoSProfile, qos_check_compatible

from gatepilot_bridge import wiring
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.topics.interfaces import COMMAND_TYPES, readings, rule_sources
from gatepilot_bringup.preflight.finding import Finding
from gatepilot_core.ros import qos

CAMERA_TYPES = {"camera/image_raw": "sensor_msgs/Image", "camera/image_raw/compressed": "sensor_msgs/CompressedImage"}


class Need(NamedTuple):
    subject: str
    name: str
    type: str
    role: str = "publishes"  # what the drone's side does: publishes, subscribes to, or serves
    qos: QoSProfile | None = None  # ours, where it is not the usual


def check_graph(node: Node, profile: Profile) -> Iterator[Finding]:
    for need in dict.fromkeys(_needs(node, profile)):
        name = node.resolve_topic_name(need.name)
        problem = _service_problem(node, name, need) if need.role == "serves" else _topic_problem(node, name, need)
        yield Finding(need.subject, not problem, problem or f"{name} ({_short(need.type)})")


def _needs(node: Node, profile: Profile) -> Iterator[Need]:
    if not wiring.owns_camera(profile):
        cameras = [Need("camera", name, kind) for name, kind in CAMERA_TYPES.items()]
        remapped = [need for need in cameras if need.name in wiring.remappings(profile)]
        yield (
            remapped
            or [need for need in cameras if node.count_publishers(node.resolve_topic_name(need.name))]
            or cameras
        )[0]
    if profile.odometry:
        yield Need("odometry", profile.odometry.topic, "nav_msgs/Odometry")
    if profile.kind == "external":
        yield Need("odometry", "odom", "nav_msgs/Odometry")
        yield Need("commands", "cmd_vel", "geometry_msgs/TwistStamped", "subscribes to")
        if node.count_publishers(node.resolve_topic_name("airframe/state")):
            yield Need("state", "airframe/state", "std_msgs/String", qos=qos.LATCHED)
    if topics := profile.topics:
        yield Need("commands", topics.command.topic, COMMAND_TYPES[topics.command.type], "subscribes to")
        yield from (Need(name, reading.topic, reading.type) for name, reading in readings(topics).items())
        yield from (Need("state", topic, kind) for topic, kind, _ in rule_sources(topics))
        for part in ("takeoff", "land", "cut_motors"):
            for action in getattr(topics, part):
                role = "serves" if action.service else "subscribes to"
                yield Need(part, action.name, action.type, role)


def _short(kind: str) -> str:
    return kind.replace("/msg/", "/").replace("/srv/", "/")


def _topic_problem(node: Node, name: str, need: Need) -> str:
    incoming = need.role == "publishes"
    ends = node.get_publishers_info_by_topic if incoming else node.get_subscriptions_info_by_topic
    fitting = [end for end in ends(name) if _short(end.topic_type) == _short(need.type)]
    if not fitting:
        if others := ends(name):
            return f"{name} carries {_short(others[0].topic_type)}, not {_short(need.type)}: mend the profile's type"
        alike = [
            topic
            for topic, kinds in node.get_topic_names_and_types()
            if _short(need.type) in map(_short, kinds) and ends(topic) and f"/{node.get_name()}/" not in topic
        ]
        return _absent(name, need, alike)
    for end in fitting:
        ours = copy.copy(need.qos or (qos.NEWEST if incoming else qos.STREAM))
        # As DDS fills in what is left unsaid.
        ours.deadline = ours.liveliness_lease_duration = Infinite
        ours.liveliness = LivelinessPolicy.AUTOMATIC
        pair = (end.qos_profile, ours) if incoming else (ours, end.qos_profile)
        verdict, reason = qos_check_compatible(*pair)
        if verdict == QoSCompatibility.ERROR:
            cause = reason.removeprefix("ERROR: ").partition(";")[0]
            return f"QoS mismatch on {name} ({cause}): change it in {end.node_name}"
    return ""


def _service_problem(node: Node, name: str, need: Need) -> str:
    served = {
        service: [_short(kind) for kind in kinds]
        for other in node.get_node_names_and_namespaces()
        for service, kinds in node.get_service_names_and_types_by_node(*other)
    }
    if name not in served:
        return _absent(name, need, [service for service, kinds in served.items() if _short(need.type) in kinds])
    fits = _short(need.type) in served[name]
    return "" if fits else f"{name} is a {served[name][0]}, not a {_short(need.type)}: mend the profile's type"


def _absent(name: str, need: Need, alike: list[str]) -> str:
    if alike:
        return f"nothing {need.role} {name}: did you mean {' or '.join(alike[:3])}?"
    return f"nothing {need.role} {name}: start its driver; on another machine, that needs GATEPILOT_NETWORK=open here"
