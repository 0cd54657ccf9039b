"""The `airframe` node of a drone that has a ROS driver."""

import contextlib
from functools import partial
from typing import Any

from gatepilot_bridge.airframe import Airframe
from gatepilot_bridge.node import AirframeNode
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.topics.airframe import TopicAirframe
from gatepilot_bridge.topics.driver import RosDriver
from gatepilot_bridge.topics.fields import MissingPackage, load_type
from gatepilot_bridge.topics.interfaces import readings, rule_sources
from gatepilot_bridge.topics.settings import Reading
from gatepilot_core.ros import qos


class TopicNode(AirframeNode):
    airframe: TopicAirframe

    def _connect(self, profile: Profile, address: str, passive: bool) -> Airframe:
        settings = profile.topics
        assert settings is not None
        self._simulated = self.get_parameter("use_sim_time").value
        self.driver = RosDriver(self, settings, silent=passive)
        for lack in () if passive else self.driver.lacking:
            self.get_logger().warning(f"flying without the driver's {lack}")
        for name, reading in readings(settings).items():
            with contextlib.suppress(MissingPackage):
                on_reading = partial(self._on_reading, name, reading)
                self.create_subscription(load_type(reading.type), reading.topic, on_reading, qos.NEWEST)
        if self.driver.has_state:
            for topic, kind in {(topic, kind) for topic, kind, _ in rule_sources(settings)}:
                self.create_subscription(load_type(kind), topic, partial(self._on_status, topic), qos.NEWEST)
        return TopicAirframe(profile, settings, self.driver)

    def _disconnect(self) -> None:
        if self.context.ok():
            super()._disconnect()
            self.driver.flush()

    def _now(self) -> int:
        """Only a drone behind topics can be a simulated one, so only here does the link follow /clock."""
        return self.get_clock().now().nanoseconds if self._simulated else super()._now()

    def _to_ros_time(self) -> int:
        return 0 if self._simulated else super()._to_ros_time()

    def _on_reading(self, name: str, reading: Reading, message: Any) -> None:
        with self._lock:
            self.airframe.on_reading(self._now(), name, reading, message)
            self._publish()

    def _on_status(self, topic: str, message: Any) -> None:
        with self._lock:
            self.airframe.on_status(topic, message)
