"""A node that listens where the stack would, and judges what arrives."""

import math
import statistics
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, CameraInfo, CompressedImage, Image

from gatepilot_bridge import wiring
from gatepilot_bridge.profile import Profile
from gatepilot_bringup.preflight.finding import Finding
from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND, stamp_of
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import Picture, decode_frame
from gatepilot_core.ros import qos
from gatepilot_core.state import DroneState
from gatepilot_safety.limits import Faults

WINDOW_S = 2.0
LEAST_ODOMETRY_HZ = 4.0
LEAST_FRAME_HZ = 12.0
_OTHER_CLOCK_S = 60.0


class Arrivals:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._recent: deque[tuple[float, float]] = deque(maxlen=1000)

    def add(self, stamp_ns: int) -> None:
        self._recent.append((time.monotonic(), (self._node.get_clock().now().nanoseconds - stamp_ns) / SECOND))

    def judge(self, subject: str, least_hz: float, oldest_s: float, remedy: str) -> Finding:
        ages = [age for arrival, age in self._recent if time.monotonic() - arrival < WINDOW_S]
        if not ages:
            return Finding(subject, False, f"none is arriving: {remedy}")
        rate, age = len(ages) / WINDOW_S, statistics.median(ages)
        if rate < least_hz:
            return Finding(
                subject, False, f"{rate:.0f} Hz is under {least_hz:.0f}: raise the rate, or lighten the link"
            )
        if abs(age) > _OTHER_CLOCK_S:
            return Finding(subject, True, f"{rate:.0f} Hz, of unknown age: its stamps are from another clock")
        if age > oldest_s:
            advice = "switch the source's buffering off, or synchronise its clock"
            return Finding(subject, False, f"{age * 1e3:.0f} ms old on arrival, over {oldest_s * 1e3:.0f}: {advice}")
        return Finding(subject, True, f"{rate:.0f} Hz, {age * 1e3:.0f} ms old on arrival")


class Probe(Node):
    def __init__(self, name: str, profile: Profile, faults: Faults, **options: Any) -> None:
        super().__init__(name, **options)
        self._profile, self._faults = profile, faults
        self._frames, self._poses = Arrivals(self), Arrivals(self)
        self._size: tuple[int, int] | None = None
        self._lens = profile.video.lens()
        self._frame_fault = self._lens_fault = ""
        self._odometry_is_finite = True
        self._charge = math.nan
        self.create_subscription(Odometry, "odom", self._on_odometry, qos.NEWEST)
        self.create_subscription(BatteryState, "battery", self._on_battery, qos.NEWEST)
        if not wiring.owns_camera(profile):
            self.create_subscription(Image, "camera/image_raw", self._on_image, qos.NEWEST)
            self.create_subscription(CompressedImage, "camera/image_raw/compressed", self._on_image, qos.NEWEST)
            if self._lens is None:
                self.create_subscription(CameraInfo, "camera/camera_info", self._on_camera_info, qos.NEWEST)
        self._last_stamp = 0

    def on_picture(self, stamp_ns: int, picture: Picture, _: Calibration | None = None) -> None:
        self._frames.add(stamp_ns)
        self._size = picture.pixels.shape[1], picture.pixels.shape[0]

    def findings(self, camera_failure: str) -> Iterator[Finding]:
        faults = self._faults
        if self._odometry_is_finite:
            yield self._poses.judge("odometry", LEAST_ODOMETRY_HZ, faults.max_delay, "mend what is listed above")
        else:
            yield Finding("odometry", False, "it holds NaN or an empty quaternion: let the driver's estimator settle")
        remedy = self._frame_fault or camera_failure or "check the camera and the profile's video group"
        yield self._frames.judge("frames", LEAST_FRAME_HZ, faults.max_delay, remedy)
        if self._size is not None:
            yield self._judge_lens(*self._size)
        if math.isnan(self._charge):
            yield Finding("battery", True, "not reported, so a low one will not land the drone")
        elif self._charge > 1.001:
            yield Finding("battery", False, f"its percentage is {self._charge:.0f}: the driver should scale it to 0..1")
        else:
            low = self._charge <= faults.battery_low
            yield Finding("battery", not low, f"{self._charge:.0%}" + (": charge it" if low else ""))

    def _judge_lens(self, width: int, height: int) -> Finding:
        try:
            if self._lens_fault:
                raise GatepilotError(self._lens_fault)
            lens = self._profile.camera.calibration(width, height, self._lens)
        except GatepilotError as error:
            return Finding("calibration", False, f"{error}: calibrate the camera at this size")
        seen = f"{width}x{height}, {math.degrees(2 * math.atan(width / 2 / lens.fx)):.0f}° wide"
        return Finding("calibration", True, seen if self._lens else f"none, so the profile's is assumed: {seen}")

    def _on_image(self, message: Any) -> None:
        stamp = stamp_of(message)
        if stamp and stamp == self._last_stamp:  # the same frame, raw and compressed, or a driver that repeats itself
            return
        self._last_stamp = stamp
        try:
            self.on_picture(stamp, decode_frame(message))
        except GatepilotError as error:
            self._frame_fault = str(error)

    def _on_camera_info(self, message: CameraInfo) -> None:
        try:
            self._lens, self._lens_fault = Calibration.from_camera_info(message), ""
        except GatepilotError as error:
            self._lens_fault = str(error)

    def _on_odometry(self, message: Odometry) -> None:
        self._poses.add(stamp_of(message))
        self._odometry_is_finite = DroneState.from_odometry(message).is_finite()

    def _on_battery(self, message: BatteryState) -> None:
        self._charge = message.percentage
