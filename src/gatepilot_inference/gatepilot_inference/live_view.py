"""What the network believes, on standard topics. Nothing is drawn or decoded unless someone subscribes."""

import math
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, TransformStamped, Vector3
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from gatepilot_core.camera import Calibration
from gatepilot_core.clock import nanoseconds
from gatepilot_core.geometry import (
    BODY_FRAME,
    BODY_TO_OPTICAL,
    CAMERA_FRAME,
    COMMAND_FRAME,
    WORLD_FRAME,
    Attitude,
    yaw_matrix,
)
from gatepilot_core.images import Picture
from gatepilot_core.overlay import COMMAND, GATE, Annotation, annotated
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import image_message, set_header, set_pose
from gatepilot_core.state import DroneState
from gatepilot_inference.pilot import Decision, Pilot

LEAST_INTERVAL_NS = nanoseconds(0.045)  # enough for the eye, and it leaves most frames alone
TRAIL, TRAIL_STEP = 150, 0.3  # points, and metres between them
DRONE = (80, 160, 255)
ARROW_S = 0.5  # the command's arrow reaches as far as it would fly in this time


class LiveView:
    def __init__(self, node: Node, pilot: Pilot) -> None:
        self._pilot, self._shown_ns = pilot, -LEAST_INTERVAL_NS
        self._trail: deque[np.ndarray] = deque(maxlen=TRAIL)
        self._images = node.create_publisher(Image, "view/image", qos.STREAM)
        self._markers = node.create_publisher(MarkerArray, "view/markers", qos.STREAM)
        decodes = pilot.model.card.decodes
        self._decoded = node.create_publisher(Image, "policy/decoded", qos.STREAM) if decodes else None
        self._transforms: Any = None
        with suppress(ImportError):  # every ROS install has it, and no wheel does; the markers need no transform
            from tf2_msgs.msg import TFMessage

            self._transforms = node.create_publisher(TFMessage, "tf", 100)

    def wants_odometry(self) -> bool:
        return bool(self._images.get_subscription_count() or self._markers.get_subscription_count())

    def show(self, stamp_ns: int, picture: Picture, lens: Calibration | None, decision: Decision, state: str) -> None:
        if 0 < stamp_ns - self._shown_ns < LEAST_INTERVAL_NS:
            return
        self._shown_ns, pilot, drone = stamp_ns, self._pilot, decision.state
        if self._images.get_subscription_count():
            attitude = drone.attitude if drone else Attitude()
            notes = Annotation(decision.gate, pilot.gate_opening, attitude, decision.command, state)
            self._images.publish(image_message(stamp_ns, annotated(picture, lens, pilot.settings.camera, notes)))
        if self._decoded and self._decoded.get_subscription_count():
            self._decoded.publish(image_message(stamp_ns, pilot.model.decode(decision.view)))
        if drone and self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=self._scene(stamp_ns, drone, decision)))
            if self._transforms:
                frames = transforms(stamp_ns, drone, pilot.settings.camera.pitch_deg)
                self._transforms.publish(self._transforms.msg_type(transforms=frames))

    def _scene(self, stamp_ns: int, drone: DroneState, decision: Decision) -> list[Marker]:
        here, body = drone.position, drone.attitude.matrix()
        if not self._trail or math.dist(self._trail[-1], here) > TRAIL_STEP:
            self._trail.append(here)
        gate = np.zeros((0, 3))
        if decision.gate:
            gate = here + decision.gate.outline(self._pilot.gate_opening, drone.attitude)[[0, 1, 2, 3, 0]] @ body.T
        ahead = ARROW_S * yaw_matrix(drone.attitude.yaw) @ np.nan_to_num(decision.command[:3], posinf=0, neginf=0)
        dart = np.array([[0.3, 0, 0], [-0.2, 0.2, 0], [-0.1, 0, 0], [-0.2, -0.2, 0], [0.3, 0, 0]])
        return [
            _line(stamp_ns, "gate", gate, GATE, 0.08),
            _line(stamp_ns, "command", np.array([here, here + ahead]), COMMAND, 0.05),
            _line(stamp_ns, "drone", here + dart @ body.T, DRONE, 0.05),
            _line(stamp_ns, "path", np.array([*self._trail, here]), DRONE, 0.02),
        ]


def _line(stamp_ns: int, name: str, points: np.ndarray, colour: tuple[int, int, int], width: float) -> Marker:
    red, green, blue = (channel / 255 for channel in colour)
    marker = Marker(ns=name, type=Marker.LINE_STRIP, action=Marker.ADD if len(points) else Marker.DELETE)
    set_header(marker.header, stamp_ns, WORLD_FRAME)
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in points.tolist()]
    marker.scale.x, marker.color = width, ColorRGBA(r=red, g=green, b=blue, a=1.0)
    return marker


def transforms(stamp_ns: int, drone: DroneState, camera_pitch_deg: float) -> list[TransformStamped]:
    """Every frame that the stack's messages name."""
    optical = Attitude.from_matrix(Attitude(pitch=math.radians(camera_pitch_deg)).matrix() @ BODY_TO_OPTICAL.T)
    links = [
        (WORLD_FRAME, BODY_FRAME, drone.position, drone.attitude),
        (WORLD_FRAME, COMMAND_FRAME, drone.position, Attitude(yaw=drone.attitude.yaw)),
        (BODY_FRAME, CAMERA_FRAME, np.zeros(3), optical),
    ]
    messages = []
    for parent, child, position, attitude in links:
        set_pose(pose := Pose(), position, attitude)
        messages.append(message := TransformStamped(child_frame_id=child))
        set_header(message.header, stamp_ns, parent)
        message.transform.translation = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
        message.transform.rotation = pose.orientation
    return messages
