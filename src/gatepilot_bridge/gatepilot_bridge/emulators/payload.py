"""What an M100 carries and its serial link does not: a camera and a tracking camera, as their drivers publish them."""

import math
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from gatepilot_bridge.emulators.vehicle import Ticker, Vehicle
from gatepilot_bridge.profile import OdometrySettings, Profile
from gatepilot_bridge.wiring import remappings
from gatepilot_core.camera import Calibration
from gatepilot_core.geometry import Attitude
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import camera_info_message, image_message, odometry_message
from gatepilot_core.state import DroneState


def sensor_odometry(body: DroneState, mount: OdometrySettings) -> Odometry:
    matrix = body.attitude.matrix()
    attitude = Attitude.from_matrix(matrix @ Attitude(pitch=math.radians(mount.pitch_deg)).matrix())
    arm = matrix @ mount.offset_m
    swing = -body.yaw_rate * arm[1], body.yaw_rate * arm[0], 0.0
    position = body.position + arm - mount.offset_m  # its origin is where it started
    return odometry_message(DroneState(body.stamp_ns, position, attitude, body.velocity + swing, body.yaw_rate))


class PayloadNode(Node):
    def __init__(self, vehicle: Vehicle, lens: Calibration, profile: Profile, **options: Any) -> None:
        super().__init__("emulated_payload", **options)
        self._vehicle, self._lens, self._mount = vehicle, lens, profile.odometry
        image, info = (remappings(profile).get(name, name) for name in ("camera/image_raw", "camera/camera_info"))
        self._image = self.create_publisher(Image, image, qos.STREAM)
        self._info = self.create_publisher(CameraInfo, info, qos.STREAM)
        if self._mount is not None:
            self._odometry = self.create_publisher(Odometry, self._mount.topic, qos.NEWEST)
        self._frames, self._poses = Ticker(30), Ticker(60)

    def step(self, now: int) -> None:
        stamp = self.get_clock().now().nanoseconds
        if self._mount is not None and self._poses.is_due(now):
            self._odometry.publish(sensor_odometry(self._vehicle.odometry(stamp), self._mount))
        if self._frames.is_due(now):
            self._info.publish(camera_info_message(stamp, self._lens))
            self._image.publish(image_message(stamp, self._vehicle.frame()))
