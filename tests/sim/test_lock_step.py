import time

import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo

from gatepilot_core.clock import stamp_of
from gatepilot_core.ros import qos
from gatepilot_core.ros.executor import FlightExecutor
from gatepilot_core.ros.messages import command_message
from gatepilot_core.state import HOVER
from gatepilot_sim import node as sim_node
from gatepilot_sim.simulation import SimSettings


def test_it_waits_for_a_stack_that_has_never_answered_in_time(ros, monkeypatch):
    monkeypatch.setattr(sim_node, "ANSWER_WAIT_S", 600)
    sim = sim_node.SimNode(SimSettings(), parameter_overrides=[Parameter("use_sim_time", value=True)])
    stack, executor, stamps = rclpy.create_node("stack"), FlightExecutor(), []
    stack.create_subscription(CameraInfo, "camera/camera_info", lambda info: stamps.append(stamp_of(info)), 100)
    commands = stack.create_publisher(TwistStamped, "cmd_vel", qos.STREAM)
    executor.add_node(sim)
    executor.add_node(stack)

    def spin(seconds, until=lambda: False):
        end = time.monotonic() + seconds
        while time.monotonic() < end and not until():
            executor.spin_once(0.02)

    spin(30, lambda: len(stamps) > 3 and commands.get_subscription_count())
    commands.publish(command_message(stamps[-2], HOVER))
    spin(1)
    waiting_at = len(stamps)
    spin(0.3)
    assert len(stamps) == waiting_at
    commands.publish(command_message(stamps[-1], HOVER))
    spin(30, lambda: len(stamps) > waiting_at)
    assert len(stamps) == waiting_at + 1
    sim.destroy_node()
    stack.destroy_node()
