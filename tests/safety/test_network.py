import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import rclpy
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import Image

from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros import network, qos
from support.stack import running

PEER = str(Path(__file__).with_name("peer.py"))
UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
# Two network namespaces of the test's own, joined by one cable. The drones' environment invites the stranger in.
TWO_MACHINES = """
set -e
mount -t tmpfs tmpfs /dev/shm
unshare --net sleep infinity & far=$!
until [ "$(readlink /proc/$far/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.01; done
ip link add near type veth peer name far netns $far
ip link set lo up; ip address add 10.9.0.1/24 dev near; ip link set near up
nsenter -t $far -n sh -c 'ip link set lo up; ip address add 10.9.0.2/24 dev far; ip link set far up'
export ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET
ROS_STATIC_PEERS=10.9.0.2 FASTDDS_BUILTIN_TRANSPORTS=UDPv4 "$@" drone closed > closed.log &
until [ -s closed.log ]; do sleep 0.05; done
ss -H --udp --tcp --all --numeric > sockets.log
GATEPILOT_NETWORK=open "$@" drone open > open.log &
ROS_STATIC_PEERS=10.9.0.1 nsenter -t $far -n unshare --mount \
    sh -c 'mount -t tmpfs tmpfs /dev/shm; exec "$@" stranger closed open' sh "$@"
"""


def ordinary_environment(**extra):
    ours = (PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "ROS_AUTOMATIC_DISCOVERY_RANGE", network.SETTING)
    return {name: value for name, value in os.environ.items() if name not in ours} | extra


def can_make_namespaces():
    probe = [*UNSHARE, "ip", "link", "add", "near", "type", "veth", "peer", "name", "far"]
    return shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0


@pytest.mark.skipif(not can_make_namespaces(), reason="needs iproute2 and the right to make network namespaces")
def test_another_machine_is_shut_out_by_default_and_let_in_by_the_setting(tmp_path):
    command = [*UNSHARE, "bash", "-c", TWO_MACHINES, "bash", sys.executable, PEER]
    result = subprocess.run(
        command, cwd=tmp_path, env=ordinary_environment(), capture_output=True, text=True, timeout=120
    )
    assert result.stdout == "answered: open\n", result.stderr
    assert "open manual" in (tmp_path / "open.log").read_text()
    assert (tmp_path / "closed.log").read_text() == "closed idle: not engaged yet\n"
    assert {line.split()[4].split(":")[0] for line in (tmp_path / "sockets.log").read_text().splitlines()} == {
        "127.0.0.1"
    }


@pytest.mark.skipif(network._largest_socket_buffer() < 3 << 20, reason="net.core.rmem_max is too small for 720p")
def test_every_large_frame_from_an_ordinary_local_publisher_arrives(ros):
    node, sizes = rclpy.create_node("inference"), []
    seen = node.create_publisher(TwistStamped, "seen", 10)
    node.create_subscription(
        Image,
        "camera/image_raw",
        lambda data: sizes.append(len(data)) or seen.publish(TwistStamped()),
        qos.NEWEST,
        raw=True,
    )
    environment = ordinary_environment(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    with running(PEER, "camera", 20, program=sys.executable, env=environment) as camera:
        for _ in range(1000):
            rclpy.spin_once(node, timeout_sec=0.1)
            if camera.poll() is not None:
                break
    node.destroy_node()
    assert sum(size > 1280 * 720 * 3 for size in sizes) == 20


@pytest.fixture
def environment(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {"ROS_HOME": str(tmp_path), PROFILE: "/mine.xml", "ROS_DISCOVERY_SERVER": "x"})
    return os.environ


def test_closed_sets_aside_whatever_could_open_it(environment):
    environment["RMW_IMPLEMENTATION"] = "rmw_cyclonedds_cpp"
    network.configure_network()
    assert "ROS_DISCOVERY_SERVER" not in environment
    assert environment["RMW_IMPLEMENTATION"] == "rmw_fastrtps_cpp"
    assert "<segment_size>33554432<" in Path(environment[PROFILE]).read_text()


def test_open_keeps_the_user_s_own_profile_but_not_our_closed_one(environment):
    environment[network.SETTING] = "open"
    network.configure_network()
    assert (environment[PROFILE], environment["ROS_DISCOVERY_SERVER"]) == ("/mine.xml", "x")
    for environment[network.SETTING] in ("closed", "open"):
        network.configure_network()
    assert "127.0.0.1" not in Path(environment[PROFILE]).read_text()


@pytest.mark.parametrize(("name", "value"), [(network.SETTING, "yes"), ("ROS_HOME", "/dev/null")])
def test_it_refuses_to_start_rather_than_guess(environment, name, value):
    environment[name] = value
    with pytest.raises(GatepilotError, match=name):
        network.configure_network()
