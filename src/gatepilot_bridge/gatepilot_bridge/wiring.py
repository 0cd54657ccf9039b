"""What the command line and the launch files ask of a profile: a check, nodes and remappings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gatepilot_bridge.profile import Profile
from gatepilot_core.camera import Calibration
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import Picture

if TYPE_CHECKING:
    from rclpy.node import Node

OnPicture = Callable[[int, Picture, Calibration | None], None]


def check_profile(profile: Profile, address: str | None, namespace: str = "") -> None:
    profile.video.lens()
    if profile.kind in ("bebop2", "m100") and not address:
        raise GatepilotError(f"{profile.kind} needs --address")


def control_nodes(profile: Profile, address: str | None, **options: Any) -> "list[Node]":
    if profile.kind in ("sim", "external"):
        return []
    raise NotImplementedError(profile.kind)


def perception_nodes(profile: Profile, on_picture: OnPicture, **options: Any) -> "list[Node]":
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
    names = {
        "camera/image_raw/compressed" if video.compressed or raw != video.topic else "camera/image_raw": video.topic
    }
    if video.calibration is None:
        names["camera/camera_info"] = video.info_topic or "".join(raw.rpartition("/")[:2]) + "camera_info"
    return names
