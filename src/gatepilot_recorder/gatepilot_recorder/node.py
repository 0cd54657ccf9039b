"""Records a flight's topics as an MCAP rosbag2. Messages are stored as they arrive, and never decoded."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import BatteryState, CameraInfo, CompressedImage, Image, Joy
from std_msgs.msg import String

from gatepilot_core.camera import CameraSettings
from gatepilot_core.ros.diagnostics import Report, publish_diagnostics
from gatepilot_core.ros.parameters import declare
from gatepilot_recorder import flight_bag, topics
from gatepilot_recorder.bags.messages import STRING
from gatepilot_recorder.recording import Message, RecorderSettings, Recording

__all__ = ["RecorderNode", "RecorderSettings"]

# Best effort, so that a publisher never waits for the recorder, with a queue that rides out a busy moment.
_FRAMES = QoSProfile(depth=30, reliability=ReliabilityPolicy.BEST_EFFORT)
_STREAM = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
_STATE = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)

RECORDED: tuple[tuple[str, Any, QoSProfile], ...] = (
    (topics.RAW_FRAMES, Image, _FRAMES),
    (topics.COMPRESSED_FRAMES, CompressedImage, _FRAMES),
    (topics.CAMERA_INFO, CameraInfo, _STREAM),
    ("camera/health", String, _STATE),
    (topics.ODOM, Odometry, _STREAM),
    ("battery", BatteryState, _STREAM),
    (topics.AIRFRAME_STATE, String, _STATE),
    ("policy/gate", PoseStamped, _STREAM),
    ("policy/cmd_vel", TwistStamped, _STREAM),
    ("teleop/cmd_vel", TwistStamped, _STREAM),
    ("joy", Joy, _STREAM),
    (topics.COMMANDS, TwistStamped, _STREAM),
    ("safety/state", String, _STATE),
    (topics.TRUE_GATE, PoseStamped, _STREAM),
    ("/diagnostics", DiagnosticArray, _STREAM),
)


class RecorderNode(Node):
    """Topics are stored under their standard names, however they are remapped."""

    def __init__(self, settings: RecorderSettings, camera: CameraSettings | None = None, **options: Any) -> None:
        super().__init__("recorder", **options)
        self.recording = Recording(declare(self, settings))
        self._mount = camera
        self._complained = False
        subscriptions = {topic: self._subscribe(topic, kind, qos) for topic, kind, qos in RECORDED}
        self._raw_frames: Subscription | None = subscriptions[topics.RAW_FRAMES]
        publish_diagnostics(self, self._report)
        self.get_logger().info(f"recording to {self.recording.path}")

    def destroy_node(self) -> None:
        self.recording.close()
        super().destroy_node()

    def _subscribe(self, topic: str, kind: Any, qos: QoSProfile) -> Subscription:
        name, type_name = self._stored_name(topic), f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"

        def record(cdr: bytes) -> None:
            now = self.get_clock().now().nanoseconds
            self.recording.add(Message(name, type_name, now, cdr, qos is _STATE))
            if qos is _FRAMES:
                self._on_frame(now, compressed=kind is CompressedImage)

        return self.create_subscription(kind, topic, record, qos, raw=True)

    def _on_frame(self, now_ns: int, compressed: bool) -> None:
        if self._mount is not None:
            cdr = bytes(flight_bag.serialize(flight_bag.string(self._mount.model_dump_json())))
            self.recording.add(Message(self._stored_name(topics.CAMERA_MOUNT), STRING, now_ns, cdr, latched=True))
            self._mount = None
        if compressed and self._raw_frames is not None:  # a camera that sends both need not send both here
            self.destroy_subscription(self._raw_frames)
            self._raw_frames = None

    def _stored_name(self, topic: str) -> str:
        return str(self.resolve_topic_name(topic, only_expand=True))

    def _report(self) -> Report:
        recording = self.recording
        values = {"bag": recording.path, "written": recording.written, "dropped": recording.dropped}
        if not recording.stopped:
            return Report("the disk is too slow" if recording.dropped else "recording", values, not recording.dropped)
        summary = f"recording stopped, because {recording.stopped}"
        if not self._complained:
            self.get_logger().error(f"{summary}; the flight goes on")
            self._complained = True
        return Report(summary, values, healthy=False)
