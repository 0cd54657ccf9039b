"""What a flight's topics are called, and how they are found in a bag that calls them something else."""

from collections.abc import Iterable

from gatepilot_core.errors import GatepilotError

RAW_FRAMES = "camera/image_raw"
COMPRESSED_FRAMES = "camera/image_raw/compressed"
CAMERA_INFO = "camera/camera_info"
CAMERA_MOUNT = "camera/mount"  # in bags only: the profile's CameraSettings, as JSON
ODOM = "odom"
COMMANDS = "cmd_vel"
AIRFRAME_STATE = "airframe/state"
SAFETY_STATE = "safety/state"
POLICY_COMMANDS = "policy/cmd_vel"
POLICY_GATE = "policy/gate"
TRUE_GATE = "truth/gate"  # policy/gate is a network's guess, which is no label unless the user says so


def choose(names: Iterable[str], wanted: str | None, role: str, flag: str) -> str | None:
    """The topic that the user named, or else the only candidate. None if there is no candidate."""
    candidates = sorted(names)
    if wanted is not None:
        if (name := "/" + wanted.lstrip("/")) in candidates:
            return name
        others = f"these do: {', '.join(candidates)}" if candidates else "no topic does"
        raise GatepilotError(f"{name} holds no {role} messages; {others}")
    if len(candidates) > 1:
        raise GatepilotError(f"there are several {role} topics; choose one with {flag}: {', '.join(candidates)}")
    return candidates[0] if candidates else None


def namespace_of(camera: str) -> str:
    """With its last slash: /drone/ for /drone/camera/image_raw/compressed, and /bebop/ for /bebop/image_raw."""
    return camera.removesuffix("/compressed").rpartition("/")[0].removesuffix("/camera") + "/"
