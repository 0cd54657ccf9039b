"""What the command line and the launch files ask of a profile: a check, nodes and remappings."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatepilot_bridge.profile import Profile
from gatepilot_bridge.topics.settings import TOPIC_PATTERN
from gatepilot_core.camera import Calibration
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import Picture

if TYPE_CHECKING:
    from rclpy.node import Node

OnPicture = Callable[[int, Picture, Calibration | None], None]

_ADDRESSES = {"bebop2": "the drone's IP address", "m100": "its serial port"}
_OUR_NAMES = (
    *("cmd_vel", "odom", "battery", "takeoff", "land", "stop", "engage", "joy", "teleop/cmd_vel", "policy/cmd_vel"),
    *(f"airframe/{name}" for name in ("state", "takeoff", "land", "cut_motors", "take_control")),
)


def check_namespace(namespace: str) -> None:
    if namespace.strip("/") and not re.fullmatch(TOPIC_PATTERN, namespace.strip("/"), re.ASCII):
        raise GatepilotError(f"a namespace is words of letters, digits and underscores, which {namespace!r} is not")


def check_profile(profile: Profile, address: str | None, namespace: str = "") -> None:
    """Refuses whatever can be found wrong without opening a link."""
    if profile.kind in _ADDRESSES and not address:
        raise GatepilotError(f"the {profile.kind} airframe needs --address: {_ADDRESSES[profile.kind]}")
    if profile.kind not in _ADDRESSES and address:
        raise GatepilotError(f"--address has no use with an airframe of kind {profile.kind}")
    check_namespace(namespace)
    profile.video.lens()
    source = profile.video.source
    if source and "://" not in source and not Path(source).exists():
        raise GatepilotError(f"video.source: there is no {source}")
    ours = {_resolved(name, namespace) for name in _OUR_NAMES}
    for name in _driver_names(profile):
        if _resolved(name, namespace) in ours:
            raise GatepilotError(f"the profile's '{name}' is one of gatepilot's own names: give the driver a namespace")
    if profile.kind == "bebop2":
        from gatepilot_bridge.bebop.connection import parse_address

        parse_address(address or "")
    elif profile.kind == "m100":
        from gatepilot_bridge.m100.credentials import read_credentials

        if not Path(address or "").is_char_device():
            raise GatepilotError(f"--address should be the M100's serial port, and {address} is none")
        read_credentials(profile.m100)
    elif profile.topics is not None:
        from gatepilot_bridge.topics.interfaces import check_interfaces

        check_interfaces(profile.topics)


def control_nodes(profile: Profile, address: str | None, **options: Any) -> "list[Node]":
    """The nodes to run beside the safety node. Destroy them before rclpy shuts down: they send a last hover."""
    if profile.kind == "bebop2":
        from gatepilot_bridge.bebop.node import BebopNode

        return [BebopNode(profile, address or "", **options)]
    if profile.kind == "m100":
        from gatepilot_bridge.m100.node import M100Node

        return [M100Node(profile, address or "", **options)]
    if profile.kind == "topics":
        from gatepilot_bridge.topics.node import TopicNode

        return [TopicNode(profile, "", **options)]
    return []


def perception_nodes(profile: Profile, on_picture: OnPicture, **options: Any) -> "list[Node]":
    """The nodes to run beside the inference node."""
    if owns_camera(profile):
        from gatepilot_bridge.camera.node import CameraNode

        return [CameraNode(profile, on_picture, **options)]
    if lens := profile.video.lens():
        from gatepilot_bridge.camera.node import CalibrationNode

        return [CalibrationNode(lens, **options)]
    return []


def owns_camera(profile: Profile) -> bool:
    """Whether frames come through `on_picture`, and not on a topic."""
    return profile.video.source is not None or (profile.kind == "bebop2" and profile.video.topic is None)


def remappings(profile: Profile) -> dict[str, str]:
    """Our names for the camera's topics, and the names that they have on this drone."""
    video = profile.video
    if video.topic is None:
        return {}
    raw = video.topic.removesuffix("/compressed")
    # Only one of the two, or image_transport would encode and send every frame twice.
    ours = "camera/image_raw/compressed" if video.compressed or raw != video.topic else "camera/image_raw"
    names = {ours: video.topic}
    if video.calibration is None:
        names["camera/camera_info"] = video.info_topic or "".join(raw.rpartition("/")[:2]) + "camera_info"
    return names


def _resolved(name: str, namespace: str) -> str:
    return (name if name.startswith("/") else f"{namespace.strip('/')}/{name}").strip("/")


def _driver_names(profile: Profile) -> Iterator[str]:
    def walk(values: Any) -> Iterator[str]:
        for key, value in values.items() if isinstance(values, dict) else enumerate(values):
            if key in ("topic", "service") and isinstance(value, str):
                yield value
            elif isinstance(value, dict | tuple) and key not in ("values", "when"):
                yield from walk(value)

    return walk(profile.model_dump())
