"""Who may talk to the stack. DDS has no passwords, so by default only this machine can."""

import os
from pathlib import Path

from gatepilot_core.errors import GatepilotError

SETTING = "GATEPILOT_NETWORK"

# Each could add a transport or a peer beside those of the profile, or set the profile aside.
_OPENINGS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS_LOCALHOST_ONLY",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
)


def configure_network() -> None:
    """Call it before `rclpy.init`. It sets this process's environment, which its children inherit."""
    choice = os.environ.get(SETTING) or "closed"
    if choice not in ("closed", "open"):
        raise GatepilotError(f"{SETTING} should be 'closed' or 'open', not '{choice}'")
    if choice == "closed":
        for name in _OPENINGS:
            os.environ.pop(name, None)
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"  # no other reads the profile
        # LOCALHOST would not do: it listens on every interface, and answers any peer that names this machine.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # one in the working directory
    else:
        os.environ.pop("ROS_LOCALHOST_ONLY", None)
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    profile = os.environ.get("FASTRTPS_DEFAULT_PROFILES_FILE")
    if not profile or Path(profile).parent == Path(__file__).parent:
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).with_name(f"network_{choice}.xml"))
