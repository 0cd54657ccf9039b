"""The baseline: what a competent engineer writes first. `python plain_pipeline.py infer MODEL`, and `clamp`."""

import sys
from contextlib import suppress

import cv2
import numpy as np
import onnxruntime
import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image


def infer(node: Node, model: str) -> None:
    session = onnxruntime.InferenceSession(model)
    types = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8, "tensor(bool)": bool}
    inputs = {given.name: np.zeros(given.shape, types[given.type]) for given in session.get_inputs()}
    inputs |= {"look": np.array(True)} if "look" in inputs else {}
    height, width, _ = inputs["image"].shape
    publisher = node.create_publisher(TwistStamped, "policy/cmd_vel", 10)

    def answer(message: Image | CompressedImage, rgb: np.ndarray) -> None:
        command = session.run(None, inputs | {"image": cv2.resize(rgb, (width, height))})[0].tolist()
        out = TwistStamped(header=message.header)
        out.twist.linear.x, out.twist.linear.y, out.twist.linear.z, out.twist.angular.z = command
        publisher.publish(out)

    def on_image(message: Image) -> None:
        answer(message, np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3))

    def on_compressed(message: CompressedImage) -> None:
        bgr = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_COLOR)
        answer(message, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))

    node.create_subscription(Image, "camera/image_raw", on_image, qos_profile_sensor_data)
    node.create_subscription(CompressedImage, "camera/image_raw/compressed", on_compressed, qos_profile_sensor_data)


def clamp(node: Node) -> None:
    publisher = node.create_publisher(TwistStamped, "cmd_vel", 10)

    def on_command(message: TwistStamped) -> None:
        linear, angular = message.twist.linear, message.twist.angular
        linear.x, linear.y, linear.z, angular.z = (
            max(-5.0, min(5.0, value)) for value in (linear.x, linear.y, linear.z, angular.z)
        )
        publisher.publish(message)

    node.create_subscription(TwistStamped, "policy/cmd_vel", on_command, 10)


if __name__ == "__main__":
    role, *arguments = sys.argv[1:]
    rclpy.init()
    node = Node(role)
    infer(node, *arguments) if role == "infer" else clamp(node)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
