"""The `airframe` node. Its link runs on a thread of its own, so the drone hovers even if the executor hangs."""

import math
import select
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from gatepilot_bridge.airframe import Airframe, within
from gatepilot_bridge.clocks import ahead_of_monotonic
from gatepilot_bridge.odometry import body_state
from gatepilot_bridge.profile import OdometrySettings, Profile
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds, stamp_of
from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros import qos
from gatepilot_core.ros.diagnostics import Report, publish_diagnostics
from gatepilot_core.ros.messages import BODY_FRAME, odometry_message, set_header
from gatepilot_core.state import Command

_FASTEST_ODOMETRY = nanoseconds(0.004)
_LONGEST_TRANSIT = nanoseconds(0.3)  # a stamp that is older, or ahead, is taken to be from another clock


class AirframeNode(Node, ABC):
    """A `passive` one, for the check before a flight, takes no commands or requests."""

    def __init__(self, profile: Profile, address: str, passive: bool = False, **options: Any) -> None:
        super().__init__("airframe", **options)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._odometry = self.create_publisher(Odometry, "odom", qos.STREAM)
        self._battery = self.create_publisher(BatteryState, "battery", qos.STREAM)
        self._state = self.create_publisher(String, "airframe/state", qos.LATCHED)
        self._said: AirframeState | None = None
        self._battery_at: int | None = None
        self._outside_stamp = 0
        self.airframe = self._connect(profile, address, passive)
        if profile.odometry is not None:
            on_odometry = partial(self._on_outside_odometry, profile.odometry)
            self.create_subscription(Odometry, profile.odometry.topic, on_odometry, qos.NEWEST)
        if not passive:
            self.create_subscription(TwistStamped, "cmd_vel", self._on_command, qos.NEWEST)
            for name in ("takeoff", "land", "cut_motors", "take_control"):
                self.create_service(Trigger, f"airframe/{name}", partial(self._serve, getattr(self.airframe, name)))
        publish_diagnostics(self, self.report)
        self._thread = threading.Thread(target=self._run_link, name="link", daemon=True)
        self._thread.start()

    def report(self) -> Report:
        with self._lock:
            problem, details = self.airframe.problem(self._now()), self.airframe.details()
        return Report(problem or self.airframe.state, details, healthy=not problem)

    def destroy_node(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            self._disconnect()
        super().destroy_node()

    @abstractmethod
    def _connect(self, profile: Profile, address: str, passive: bool) -> Airframe: ...

    def _disconnect(self) -> None:
        self.airframe.close(self._now())

    def _now(self) -> int:
        return time.monotonic_ns()

    def _to_ros_time(self) -> int:
        return ahead_of_monotonic(lambda: self.get_clock().now().nanoseconds)

    def _on_command(self, message: TwistStamped) -> None:
        with self._lock:
            self.airframe.command(self._now(), Command.from_twist(message.twist))

    def _on_outside_odometry(self, settings: OdometrySettings, message: Odometry) -> None:
        stamp = stamp_of(message)
        if stamp and within(stamp, self._outside_stamp, _FASTEST_ODOMETRY):
            return  # some drivers go on repeating their last sample after the link has gone
        self._outside_stamp = stamp
        if (measured := body_state(message, settings)) is None:
            return
        age = self.get_clock().now().nanoseconds - stamp
        with self._lock:
            taken_at = self._now() - (age if 0 <= age < _LONGEST_TRANSIT else 0)
            measured = self.airframe.observe(replace(measured, stamp_ns=taken_at))
        self._odometry.publish(odometry_message(replace(measured, stamp_ns=stamp)))

    def _serve(self, request: Callable[[int], None], _: Any, response: Trigger.Response) -> Trigger.Response:
        try:
            with self._lock:
                request(self._now())
                self._publish()
            response.success, response.message = True, "sent"
        except GatepilotError as error:
            response.success, response.message = False, str(error)
        return response

    def _run_link(self) -> None:
        while not self._closing.is_set():
            try:
                with self._lock:
                    wait = self.airframe.step(self._now())
                    descriptors = self.airframe.descriptors()
                    self._publish()
                select.select(descriptors, [], [], max(wait / SECOND, 0.001))
            except Exception:  # the drone is in the air: whatever went wrong, the next step must come
                if self.context.ok():
                    self.get_logger().error(traceback.format_exc(), throttle_duration_sec=5)
                self._closing.wait(0.01)

    def _publish(self) -> None:
        airframe, now = self.airframe, self._now()
        measurements, airframe.odometry = airframe.odometry, []
        for measured in measurements:
            stamp = max(0, measured.stamp_ns + self._to_ros_time())
            self._odometry.publish(odometry_message(replace(measured, stamp_ns=stamp)))
        if airframe.state != AirframeState.DISCONNECTED and not within(now, self._battery_at, SECOND):
            self._battery_at = now
            unknown = dict.fromkeys(("voltage", "temperature", "current", "charge", "capacity"), math.nan)
            message = BatteryState(percentage=airframe.battery, present=True, design_capacity=math.nan, **unknown)
            set_header(message.header, now + self._to_ros_time(), BODY_FRAME)
            self._battery.publish(message)
        if airframe.state != self._said:
            self._said = airframe.state
            self._state.publish(String(data=airframe.state.value))
