"""The processes of test_network.py. Usage: peer.py ROLE [ARGUMENT...]"""

import array
import sys
import time

import rclpy
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import Image
from std_srvs.srv import SetBool

from gatepilot_core.ros.context import ros_context
from gatepilot_safety.limits import Limits
from gatepilot_safety.node import SafetyNode

PATIENCE_S = 60
DISCOVERY_S = 3.5  # ordinary nodes announce themselves every 3 s


def drone(name):
    """Prints each state that it enters."""
    with ros_context():
        node, state = SafetyNode(Limits(), namespace=name), ""
        while True:
            if state != (state := node.filter.state):
                print(name, state, flush=True)
            rclpy.spin_once(node)


def stranger(*names):
    """An ordinary node that orders every drone about, until well after the first has answered."""
    rclpy.init()
    node = rclpy.create_node("stranger")
    sticks = {name: node.create_publisher(TwistStamped, f"{name}/teleop/cmd_vel", 1) for name in names}
    clients = {name: node.create_client(SetBool, f"{name}/engage") for name in names}
    calls = {name: [] for name in names}  # all are kept, so that a slow answer counts too

    def answered(name):
        return any(call.done() for call in calls[name])

    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        for name in names:
            sticks[name].publish(TwistStamped())
            if not answered(name):
                calls[name].append(clients[name].call_async(SetBool.Request(data=True)))
            elif sticks[name].get_subscription_count():
                deadline = min(deadline, time.monotonic() + DISCOVERY_S)
        pause = time.monotonic() + 0.2
        while time.monotonic() < pause:
            rclpy.spin_once(node, timeout_sec=0.05)
    print("answered:", *filter(answered, names), flush=True)


def camera(frames):
    """An ordinary node that sends 720p frames, each once the one before has been acknowledged or given up on."""
    rclpy.init()
    node, acknowledged = rclpy.create_node("camera"), []
    publisher = node.create_publisher(Image, "camera/image_raw", 1)
    subscription = node.create_subscription(TwistStamped, "seen", acknowledged.append, 10)
    while not (publisher.get_subscription_count() and subscription.get_publisher_count()):
        time.sleep(0.05)
    while not acknowledged:  # a small one, until the other side has found us too
        publisher.publish(Image())
        rclpy.spin_once(node, timeout_sec=0.2)
    for _ in range(int(frames)):
        publisher.publish(Image(data=array.array("B", bytes(1280 * 720 * 3))))
        rclpy.spin_once(node, timeout_sec=2)


if __name__ == "__main__":
    {"drone": drone, "stranger": stranger, "camera": camera}[sys.argv[1]](*sys.argv[2:])
