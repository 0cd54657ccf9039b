"""Who may talk to the stack. DDS has no passwords, so by default only this machine can."""

import os
import socket
import tempfile
import zlib
from pathlib import Path

from gatepilot_core.errors import GatepilotError

SETTING = "GATEPILOT_NETWORK"
BUFFER_BYTES = 32 << 20  # Fast DDS's own shared-memory segment, of 512 kB, is smaller than one camera frame
ROOMY_SOCKET_BYTES = 2 << 20

_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_NEWER_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"  # from Fast DDS 3 on
# Each could add a transport or a peer beside those of the profile, or set the profile aside.
_OPENINGS = (
    _PROFILE,
    _NEWER_PROFILE,
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)
_LOOPBACK = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
_BOUND_TO_LOOPBACK = "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
# No multicast, whose socket would hear every interface. A local node that only multicasts hears our announcements.
_LOCAL_DISCOVERY = f"""
    <builtin>
      <metatrafficUnicastLocatorList>{_LOOPBACK}</metatrafficUnicastLocatorList>
      <initialPeersList>{_LOOPBACK}</initialPeersList>
      <discovery_config>
        <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
      </discovery_config>
    </builtin>"""


def configure_network() -> None:
    """Call it before `rclpy.init`. It sets this process's environment, which its children inherit."""
    choice = os.environ.get(SETTING) or "closed"
    if choice not in ("closed", "open"):
        raise GatepilotError(f"{SETTING} should be 'closed' or 'open', not '{choice}'")
    os.environ.pop("ROS_LOCALHOST_ONLY", None)
    if choice == "closed":
        for name in _OPENINGS:
            os.environ.pop(name, None)
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"  # no other reads the profile
        os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working directory
    # LOCALHOST would not close it: that listens on every interface, and answers a peer that names this machine.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT" if choice == "closed" else "SUBNET"
    folder = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser().absolute() / "gatepilot"
    given = os.environ.get(_PROFILE) or os.environ.get(_NEWER_PROFILE)
    if not given or Path(given).parent == folder:  # when open, the user's own profile stands
        path = _save(_profile(choice == "closed", _largest_socket_buffer()), folder)
        os.environ[_PROFILE] = os.environ[_NEWER_PROFILE] = str(path)


def _save(profile: str, folder: Path) -> Path:
    """Named by its content and replaced whole: Fast DDS opens every interface if it cannot read its profile."""
    path = folder / f"fastdds_{zlib.crc32(profile.encode()):08x}.xml"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            draft.write(profile)
        return Path(draft.name).replace(path)
    except OSError as error:
        raise GatepilotError(f"cannot write {path}: {error.strerror}; set ROS_HOME to a folder of yours") from None


def _largest_socket_buffer() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        return probe.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2  # Linux reports twice what it granted


def _profile(closed: bool, socket_bytes: int) -> str:
    # An ordinary publisher overruns its own small segment, which we cannot enlarge, and loses up to half of its
    # large frames. So where the kernel grants a socket room for them, we ask to be sent to by socket.
    receiver = _LOOPBACK if closed else "<locator><udpv4/></locator>"
    by_socket = f"<defaultUnicastLocatorList>{receiver}</defaultUnicastLocatorList>"
    return f"""<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>memory</transport_id><type>SHM</type><segment_size>{BUFFER_BYTES}</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>socket</transport_id><type>UDPv4</type><receiveBufferSize>{socket_bytes}</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>{_BOUND_TO_LOOPBACK if closed else ""}
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="gatepilot" is_default_profile="true"><rtps>
    <useBuiltinTransports>false</useBuiltinTransports>
    <userTransports><transport_id>memory</transport_id><transport_id>socket</transport_id></userTransports>
    {by_socket if socket_bytes >= ROOMY_SOCKET_BYTES else ""}{_LOCAL_DISCOVERY if closed else ""}
  </rtps></participant>
</profiles>"""
