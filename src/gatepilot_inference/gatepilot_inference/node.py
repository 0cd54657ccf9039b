"""The inference node: one command for each frame, with that frame's stamp."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String

from gatepilot_core.camera import Calibration
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import Picture
from gatepilot_core.picture_health import PictureHealth
from gatepilot_core.ros import qos
from gatepilot_core.ros.diagnostics import Report, publish_diagnostics
from gatepilot_core.ros.messages import command_message, gate_message
from gatepilot_core.ros.parameters import declare
from gatepilot_core.state import DroneState
from gatepilot_core.view import halvings_for
from gatepilot_inference.live_view import LiveView
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import Pilot, PilotSettings
from gatepilot_inference.wire import read_compressed_image, read_image

MOST_WARNINGS = 50
ENGAGED = ("flying", "holding")
RAW_OUTRANKS_S = 0.1  # a camera on both topics sends each frame twice


class InferenceNode(Node):
    def __init__(
        self,
        model: Model,
        settings: PilotSettings,
        *,
        lens: Calibration | None = None,
        subscribe_to_camera: bool = True,
        **options: Any,
    ) -> None:
        """A `lens` given here outranks camera_info."""
        super().__init__("inference", **options)
        self.pilot = Pilot(model, declare(self, settings))
        self._lens, self._lens_fault = lens, ""
        self._safety_state = ""
        self._health = PictureHealth.OK
        self._frames = self._bad_frames = 0
        self._costs: list[float] = []
        self._problem = ""
        self._warned: set[str] = set()
        self._reported_at, self._raw_at = time.monotonic(), -RAW_OUTRANKS_S
        self._commands = self.create_publisher(TwistStamped, "policy/cmd_vel", qos.STREAM)
        self._gates = self.create_publisher(PoseStamped, "policy/gate", qos.STREAM)
        self._healths = self.create_publisher(String, "camera/health", qos.LATCHED)
        self._healths.publish(String(data=self._health.value))
        # Callbacks that are ready together run in this order, so a frame finds its odometry and its lens.
        self.create_subscription(String, "safety/state", self._on_safety_state, qos.LATCHED)
        self._view = LiveView(self, self.pilot)
        self._odometry: Subscription | None = None
        self._listen_to_odometry_if_needed()
        if subscribe_to_camera:
            if lens is None:
                self.create_subscription(CameraInfo, "camera/camera_info", self._on_camera_info, qos.NEWEST)
            self.create_subscription(Image, "camera/image_raw", self._on_image, qos.NEWEST, raw=True)
            self.create_subscription(
                CompressedImage, "camera/image_raw/compressed", self._on_compressed, qos.NEWEST, raw=True
            )
        publish_diagnostics(self, self._report)

    def _listen_to_odometry_if_needed(self) -> None:
        needed = self.pilot.model.card.needs_odometry or self._view.wants_odometry()
        if needed and not self._odometry:
            self._odometry = self.create_subscription(Odometry, "odom", self._on_odometry, qos.NEWEST)
        elif self._odometry and not needed:
            self.destroy_subscription(self._odometry)
            self._odometry = None

    def on_picture(self, stamp_ns: int, picture: Picture, lens: Calibration | None) -> None:
        """For a camera in this process, whose frames need not cross DDS."""
        self._lens = lens
        self._answer(lambda: (stamp_ns, picture))

    def _on_image(self, raw: Any) -> None:
        if self._answer(partial(read_image, raw)):
            self._raw_at = time.monotonic()

    def _on_compressed(self, raw: Any) -> None:
        if time.monotonic() - self._raw_at > RAW_OUTRANKS_S:
            halvings = halvings_for(self.pilot.model.card.view, self._lens, self.pilot.settings.camera)
            self._answer(partial(read_compressed_image, raw, halvings))

    def _answer(self, read: Callable[[], tuple[int, Picture]]) -> bool:
        began = time.perf_counter()
        try:
            if self._lens_fault:  # flying on a guessed lens would misjudge every distance
                raise GatepilotError(self._lens_fault)
            stamp_ns, picture = read()
            self.pilot.set_lens(self._lens)
            decision = self.pilot.step(stamp_ns, picture)
        except GatepilotError as error:
            self._bad_frames += 1
            self._warn(f"skipping frames: {error}")
            return False
        if decision.health is not self._health:
            self._health = decision.health
            self._healths.publish(String(data=self._health.value))
        self._commands.publish(command_message(stamp_ns, decision.command))
        self._costs.append(time.perf_counter() - began)
        if decision.gate:
            self._gates.publish(gate_message(stamp_ns, decision.gate))
        self._view.show(stamp_ns, picture, self._lens, decision, self._safety_state)
        return True

    def _on_odometry(self, message: Odometry) -> None:
        self.pilot.add_odometry(DroneState.from_odometry(message))

    def _on_camera_info(self, message: CameraInfo) -> None:
        try:
            self._lens, self._lens_fault = Calibration.from_camera_info(message), ""
        except GatepilotError as error:
            self._lens_fault = str(error)

    def _on_safety_state(self, message: String) -> None:
        if message.data.startswith(ENGAGED) and not self._safety_state.startswith(ENGAGED):
            self.pilot.reset()
        self._safety_state = message.data

    def _warn(self, problem: str) -> None:
        self._problem = problem
        if problem not in self._warned and len(self._warned) < MOST_WARNINGS:
            self._warned.add(problem)
            self.get_logger().warning(problem)

    def _report(self) -> Report:
        self._listen_to_odometry_if_needed()
        now, costs = time.monotonic(), self._costs
        if len(costs) > 1 and self.pilot.lacks_odometry:
            self._warn(f"the {self.pilot.model.card.name} model needs odometry and has none, so it commands a hover")
        self._frames += len(costs)
        values = {
            "model": self.pilot.model.card.name,
            "rate (Hz)": round(len(costs) / (now - self._reported_at), 1),
            "median time for a frame (ms)": round(1e3 * statistics.median(costs or [0]), 2),
            "longest time for a frame (ms)": round(1e3 * max(costs, default=0), 2),
            "frames": self._frames,
            "bad frames": self._bad_frames,
        }
        problem = self._problem or ("" if costs else "no frames are arriving")
        self._reported_at, self._costs, self._problem = now, [], ""
        return Report(problem or "ok", values, healthy=not problem)
